# Written by `python -m tools.stubs`.
"""tf.contrib.image"""
from numbatf.ops.pictures.warps import angles_to_projective_transforms as angles_to_projective_transforms
from numbatf.ops.pictures.warps import compose_transforms as compose_transforms
from numbatf.ops.pictures.warps import dense_image_warp as dense_image_warp
from numbatf.ops.pictures.warps import flat_transforms_to_matrices as flat_transforms_to_matrices
from numbatf.ops.pictures.warps import matrices_to_flat_transforms as matrices_to_flat_transforms
from numbatf.ops.pictures.warps import rotate as rotate
from numbatf.ops.pictures.warps import transform as transform
from numbatf.ops.pictures.warps import translate as translate
from numbatf.ops.pictures.warps import translations_to_projective_transforms as translations_to_projective_transforms
