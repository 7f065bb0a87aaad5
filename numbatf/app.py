"""tf.app"""

from numbatf import flags
from numbatf.support.command_line import run
