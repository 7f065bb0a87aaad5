# Written by `python -m tools.stubs`.
"""tf.image"""
from numbatf._made import image as _in_image
from numbatf.ops.indexing.patches import extract_image_patches as extract_image_patches
from numbatf.ops.pictures.boxes import draw_bounding_boxes as draw_bounding_boxes
from numbatf.ops.pictures.boxes import sample_distorted_bounding_box as sample_distorted_bounding_box
from numbatf.ops.pictures.codecs import decode_and_crop_jpeg as decode_and_crop_jpeg
from numbatf.ops.pictures.codecs import decode_bmp as decode_bmp
from numbatf.ops.pictures.codecs import decode_gif as decode_gif
from numbatf.ops.pictures.codecs import decode_image as decode_image
from numbatf.ops.pictures.codecs import decode_jpeg as decode_jpeg
from numbatf.ops.pictures.codecs import decode_png as decode_png
from numbatf.ops.pictures.codecs import encode_jpeg as encode_jpeg
from numbatf.ops.pictures.codecs import encode_png as encode_png
from numbatf.ops.pictures.codecs import extract_jpeg_shape as extract_jpeg_shape
from numbatf.ops.pictures.codecs import is_jpeg as is_jpeg
from numbatf.ops.pictures.colours import adjust_brightness as adjust_brightness
from numbatf.ops.pictures.colours import adjust_contrast as adjust_contrast
from numbatf.ops.pictures.colours import adjust_gamma as adjust_gamma
from numbatf.ops.pictures.colours import adjust_hue as adjust_hue
from numbatf.ops.pictures.colours import adjust_jpeg_quality as adjust_jpeg_quality
from numbatf.ops.pictures.colours import adjust_saturation as adjust_saturation
from numbatf.ops.pictures.colours import grayscale_to_rgb as grayscale_to_rgb
from numbatf.ops.pictures.colours import hsv_to_rgb as hsv_to_rgb
from numbatf.ops.pictures.colours import per_image_standardization as per_image_standardization
from numbatf.ops.pictures.colours import random_brightness as random_brightness
from numbatf.ops.pictures.colours import random_contrast as random_contrast
from numbatf.ops.pictures.colours import random_hue as random_hue
from numbatf.ops.pictures.colours import random_jpeg_quality as random_jpeg_quality
from numbatf.ops.pictures.colours import random_saturation as random_saturation
from numbatf.ops.pictures.colours import rgb_to_grayscale as rgb_to_grayscale
from numbatf.ops.pictures.colours import rgb_to_hsv as rgb_to_hsv
from numbatf.ops.pictures.colours import rgb_to_yiq as rgb_to_yiq
from numbatf.ops.pictures.colours import rgb_to_yuv as rgb_to_yuv
from numbatf.ops.pictures.colours import yiq_to_rgb as yiq_to_rgb
from numbatf.ops.pictures.colours import yuv_to_rgb as yuv_to_rgb
from numbatf.ops.pictures.depths import convert_image_dtype as convert_image_dtype
from numbatf.ops.pictures.framing import central_crop as central_crop
from numbatf.ops.pictures.framing import crop_to_bounding_box as crop_to_bounding_box
from numbatf.ops.pictures.framing import flip_left_right as flip_left_right
from numbatf.ops.pictures.framing import flip_up_down as flip_up_down
from numbatf.ops.pictures.framing import pad_to_bounding_box as pad_to_bounding_box
from numbatf.ops.pictures.framing import random_flip_left_right as random_flip_left_right
from numbatf.ops.pictures.framing import random_flip_up_down as random_flip_up_down
from numbatf.ops.pictures.framing import resize_image_with_crop_or_pad as _resize_with_crop_or_pad
from numbatf.ops.pictures.framing import resize_image_with_crop_or_pad as resize_image_with_crop_or_pad
from numbatf.ops.pictures.framing import rot90 as rot90
from numbatf.ops.pictures.framing import transpose as _transpose_image
from numbatf.ops.pictures.framing import transpose as transpose
from numbatf.ops.pictures.measures import image_gradients as image_gradients
from numbatf.ops.pictures.measures import psnr as psnr
from numbatf.ops.pictures.measures import sobel_edges as sobel_edges
from numbatf.ops.pictures.measures import ssim as ssim
from numbatf.ops.pictures.measures import ssim_multiscale as ssim_multiscale
from numbatf.ops.pictures.measures import total_variation as total_variation
from numbatf.ops.pictures.regions import crop_and_resize as crop_and_resize
from numbatf.ops.pictures.regions import extract_glimpse as extract_glimpse
from numbatf.ops.pictures.regions import extract_patches as extract_patches
from numbatf.ops.pictures.resize_ops import resize_area as resize_area
from numbatf.ops.pictures.resizing import ResizeMethod as ResizeMethod
from numbatf.ops.pictures.resizing import resize_image_with_pad as resize_image_with_pad
from numbatf.ops.pictures.resizing import resize_images as _resize
from numbatf.ops.pictures.resizing import resize_images as resize_images
from numbatf.ops.pictures.suppression import combined_non_max_suppression as combined_non_max_suppression
from numbatf.ops.pictures.suppression import non_max_suppression as non_max_suppression
from numbatf.ops.pictures.suppression import non_max_suppression_overlaps as non_max_suppression_overlaps
from numbatf.ops.pictures.suppression import non_max_suppression_padded as non_max_suppression_padded
from numbatf.ops.pictures.suppression import non_max_suppression_with_scores as non_max_suppression_with_scores
from numbatf.ops.sampling.choices import random_crop as random_crop
resize = _resize
resize_bicubic = _in_image.resize_bicubic
resize_bilinear = _in_image.resize_bilinear
resize_nearest_neighbor = _in_image.resize_nearest_neighbor
resize_with_crop_or_pad = _resize_with_crop_or_pad
transpose_image = _transpose_image
