"""tf.keras.estimator"""

from numbatf.estimator.from_keras import model_to_estimator

__all__ = ["model_to_estimator"]
