"""tf.io"""

from numbatf.formats.graph_files import write_graph
from numbatf.formats.record_files import *
from numbatf.formats.tensors import parse_tensor, serialize_tensor
from numbatf.io import gfile
from numbatf.ops.pictures.codecs import *
from numbatf.ops.text.conversions import decode_base64, encode_base64
from numbatf.parsing import *
from numbatf.parsing.contents import match_filenames_once
from numbatf.parsing.parsers import parse_sequence_example
from numbatf.parsing.protos import decode_proto, encode_proto
from numbatf.pipelines.queues import PaddingFIFOQueue, PriorityQueue, QueueBase, RandomShuffleQueue
