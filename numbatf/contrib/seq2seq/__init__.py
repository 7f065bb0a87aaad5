"""tf.contrib.seq2seq"""

from numbatf.recurrent.decoding.attention import *
from numbatf.recurrent.decoding.beams import *
from numbatf.recurrent.decoding.decoders import *
from numbatf.recurrent.decoding.helpers import *
from numbatf.recurrent.decoding.losses import *
from numbatf.recurrent.decoding.mechanisms import *
