"""tf.nn.seq2seq, the name of tf.contrib.legacy_seq2seq before TensorFlow 1.0."""

from numbatf.recurrent.legacy import *
from numbatf.recurrent.legacy_losses import *
