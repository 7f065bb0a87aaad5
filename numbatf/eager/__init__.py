"""Gradient tapes and tf.function."""

from numbatf.eager.concrete_functions import ConcreteFunction
from numbatf.eager.functions import (
    Function,
    function,
    functions_run_eagerly,
    inside_function,
    run_functions_eagerly,
    wrap_function,
)
from numbatf.eager.tape import GradientTape
from numbatf.graph.functions import FuncGraph
