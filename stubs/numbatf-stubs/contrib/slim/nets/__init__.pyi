# Written by `python -m tools.stubs`.
"""slim.nets: the classic image networks, with the variable names of their published checkpoints."""
from numbatf.contrib.slim.nets import alexnet as alexnet
from numbatf.contrib.slim.nets import inception as inception
from numbatf.contrib.slim.nets import inception_plans as inception_plans
from numbatf.contrib.slim.nets import overfeat as overfeat
from numbatf.contrib.slim.nets import parts as parts
from numbatf.contrib.slim.nets import resnet_utils as resnet_utils
from numbatf.contrib.slim.nets import resnet_v1 as resnet_v1
from numbatf.contrib.slim.nets import resnet_v2 as resnet_v2
from numbatf.contrib.slim.nets import vgg as vgg
