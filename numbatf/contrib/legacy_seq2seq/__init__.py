"""tf.contrib.legacy_seq2seq"""

from numbatf.recurrent.legacy import *
from numbatf.recurrent.legacy_losses import *
