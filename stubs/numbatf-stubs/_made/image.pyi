# Written by `python -m tools.stubs`.
def resize_bicubic(images, size, align_corners=False, name=None, half_pixel_centers=False):
    """A batch of images at `size`, a height and a width, as float32, by cubic interpolation.

    `align_corners` keeps the corner pixels' values, and `half_pixel_centers` the outer edges."""
def resize_bilinear(images, size, align_corners=False, name=None, half_pixel_centers=False):
    """A batch of images at `size`, a height and a width, as float32, by linear interpolation.

    `align_corners` keeps the corner pixels' values, and `half_pixel_centers` the outer edges."""
def resize_nearest_neighbor(images, size, align_corners=False, name=None, half_pixel_centers=False):
    """A batch of images at `size`, a height and a width, with each pixel copied from the nearest.

    `align_corners` keeps the corner pixels' values, and `half_pixel_centers` the outer edges."""
