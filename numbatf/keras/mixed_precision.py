"""tf.keras.mixed_precision."""

from numbatf.keras.engine.policies import Policy, global_policy, set_global_policy

__all__ = ["Policy", "global_policy", "set_global_policy"]
from numbatf.keras.optimizers.scaling import *
