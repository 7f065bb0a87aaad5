"""tf.contrib.rnn"""

from numbatf.recurrent.base import LayerRNNCell, LSTMStateTuple, RNNCell
from numbatf.recurrent.batches import best_effort_input_batch_size, transpose_batch_time
from numbatf.recurrent.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell, MultiRNNCell
from numbatf.recurrent.fused import (
    FusedRNNCell,
    FusedRNNCellAdaptor,
    GRUBlockCell,
    GRUBlockCellV2,
    LSTMBlockCell,
    LSTMBlockFusedCell,
    LSTMBlockWrapper,
    TimeReversedFusedRNN,
)
from numbatf.recurrent.grids import BidirectionalGridLSTMCell, GridLSTMCell, TimeFreqLSTMCell
from numbatf.recurrent.lstms import (
    Conv1DLSTMCell,
    Conv2DLSTMCell,
    Conv3DLSTMCell,
    ConvLSTMCell,
    CoupledInputForgetGateLSTMCell,
    GLSTMCell,
    LayerNormBasicLSTMCell,
    PhasedLSTMCell,
)
from numbatf.recurrent.stacks import stack_bidirectional_dynamic_rnn, stack_bidirectional_rnn
from numbatf.recurrent.unrolled import static_bidirectional_rnn, static_rnn, static_state_saving_rnn
from numbatf.recurrent.variants import (
    IndRNNCell,
    IndyGRUCell,
    IndyLSTMCell,
    IntersectionRNNCell,
    NASCell,
    SRUCell,
    UGRNNCell,
)
from numbatf.recurrent.wrappers import (
    AttentionCellWrapper,
    CompiledWrapper,
    DeviceWrapper,
    DropoutWrapper,
    EmbeddingWrapper,
    HighwayWrapper,
    InputProjectionWrapper,
    OutputProjectionWrapper,
    ResidualWrapper,
)
