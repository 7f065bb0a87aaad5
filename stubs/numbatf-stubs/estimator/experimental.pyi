# Written by `python -m tools.stubs`.
"""tf.estimator.experimental"""
from numbatf.estimator.history import make_early_stopping_hook as make_early_stopping_hook
from numbatf.estimator.history import stop_if_higher_hook as stop_if_higher_hook
from numbatf.estimator.history import stop_if_lower_hook as stop_if_lower_hook
from numbatf.estimator.history import stop_if_no_decrease_hook as stop_if_no_decrease_hook
from numbatf.estimator.history import stop_if_no_increase_hook as stop_if_no_increase_hook
