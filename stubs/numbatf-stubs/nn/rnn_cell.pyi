# Written by `python -m tools.stubs`.
"""tf.nn.rnn_cell"""
from numbatf.recurrent.base import LSTMStateTuple as LSTMStateTuple
from numbatf.recurrent.base import RNNCell as RNNCell
from numbatf.recurrent.cells import BasicLSTMCell as BasicLSTMCell
from numbatf.recurrent.cells import BasicRNNCell as BasicRNNCell
from numbatf.recurrent.cells import GRUCell as GRUCell
from numbatf.recurrent.cells import LSTMCell as LSTMCell
from numbatf.recurrent.cells import MultiRNNCell as MultiRNNCell
from numbatf.recurrent.wrappers import DeviceWrapper as DeviceWrapper
from numbatf.recurrent.wrappers import DropoutWrapper as DropoutWrapper
from numbatf.recurrent.wrappers import ResidualWrapper as ResidualWrapper
