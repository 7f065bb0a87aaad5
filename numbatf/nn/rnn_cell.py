"""tf.nn.rnn_cell"""

from numbatf.recurrent.base import LSTMStateTuple, RNNCell
from numbatf.recurrent.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell, MultiRNNCell
from numbatf.recurrent.wrappers import DeviceWrapper, DropoutWrapper, ResidualWrapper
