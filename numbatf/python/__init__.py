"""The paths under `tensorflow.python` that programs import from."""
