"""tf.audio"""

from numbatf.ops.sound.files import decode_wav, encode_wav
