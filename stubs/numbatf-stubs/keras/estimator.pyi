# Written by `python -m tools.stubs`.
"""tf.keras.estimator"""
from numbatf.estimator.from_keras import model_to_estimator as model_to_estimator
