"""tf.io, as TensorFlow 2 has it."""

from numbatf.io import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    SparseFeature,
    TFRecordOptions,
    TFRecordWriter,
    VarLenFeature,
    decode_and_crop_jpeg,
    decode_bmp,
    decode_compressed,
    decode_gif,
    decode_jpeg,
    decode_json_example,
    decode_png,
    decode_proto,
    deserialize_many_sparse,
    encode_jpeg,
    encode_png,
    encode_proto,
    extract_jpeg_shape,
    is_jpeg,
    match_filenames_once,
    matching_files,
    parse_sequence_example,
    parse_tensor,
    read_file,
    serialize_tensor,
    write_file,
    write_graph,
)
from numbatf.lazy import attach as _attach
from numbatf.version2.parsing import (
    RaggedFeature,
    decode_csv,
    decode_raw,
    parse_example,
    parse_single_example,
    parse_single_sequence_example,
    serialize_many_sparse,
    serialize_sparse,
)
from numbatf.version2.pictures import decode_image
from numbatf.version2.text import decode_base64, encode_base64

__path__: list[str] = []
__getattr__, __dir__ = _attach(__name__, gfile="numbatf.io.gfile")
