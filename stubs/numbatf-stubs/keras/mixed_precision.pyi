# Written by `python -m tools.stubs`.
"""tf.keras.mixed_precision."""
from numbatf.keras.engine.policies import Policy as Policy
from numbatf.keras.engine.policies import global_policy as global_policy
from numbatf.keras.engine.policies import set_global_policy as set_global_policy
from numbatf.keras.optimizers.scaling import LossScaleOptimizer as LossScaleOptimizer
