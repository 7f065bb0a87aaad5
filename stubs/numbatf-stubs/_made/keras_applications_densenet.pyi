# Written by `python -m tools.stubs`.
def preprocess_input(x, data_format=None):
    """RGB images in [0, 255], as the nets of this family expect them."""
