"""tf.keras.mixed_precision."""

from numbatf.keras.engine.policies import Policy, global_policy, set_global_policy
from numbatf.keras.optimizers.scaling import LossScaleOptimizer

__all__ = ["LossScaleOptimizer", "Policy", "global_policy", "set_global_policy"]
