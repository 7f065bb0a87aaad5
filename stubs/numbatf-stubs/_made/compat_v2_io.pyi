# Written by `python -m tools.stubs`.
def decode_base64(input, name=None):
    """The bytes that each string holds in web-safe base64, padded or not."""
def encode_base64(input, pad=False, name=None):
    """Each string in web-safe base64, which has "-" and "_" in place of "+" and "/"."""
