"""The families with the ops that came with TensorFlow 2, which its saved graphs may hold."""

from numbatf.ops.linear import general as general
from numbatf.ops.maths import rare as rare
from numbatf.ops.sampling import keyed as keyed
from numbatf.ops.sound import files as files
from numbatf.ops.text import scripts as scripts
