"""tf.gfile"""

from numbatf.support.files import GFile
from numbatf.support.files import GFile as FastGFile
from numbatf.support.files import GFile as Open
from numbatf.support.older_files import *
