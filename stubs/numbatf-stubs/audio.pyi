# Written by `python -m tools.stubs`.
"""tf.audio"""
from numbatf.ops.sound.files import decode_wav as decode_wav
from numbatf.ops.sound.files import encode_wav as encode_wav
