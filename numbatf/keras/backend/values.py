"""The backend's variables, placeholders, random numbers and choices."""

import sys
from collections.abc import Callable
from typing import Any

from numbatf import keras, ops
from numbatf.autodiff import backprop
from numbatf.graph import nest
from numbatf.graph.tensor import Tensor
from numbatf.keras.backend.arrays import aligned, to_dense
from numbatf.keras.defaults import floatx
from numbatf.keras.engine import state
from numbatf.layers.core import choose
from numbatf.ops.checks.printing import print as print_op
from numbatf.runtime.modes import executing_eagerly
from numbatf.train.averages import assign_moving_average

__all__ = [
    "backend",
    "constant",
    "eval",
    "eye",
    "foldl",
    "foldr",
    "function",
    "gradients",
    "in_test_phase",
    "in_train_phase",
    "map_fn",
    "moving_average_update",
    "name_scope",
    "ones",
    "placeholder",
    "print_tensor",
    "random_bernoulli",
    "random_binomial",
    "random_normal",
    "random_normal_variable",
    "random_uniform",
    "random_uniform_variable",
    "stop_gradient",
    "switch",
    "truncated_normal",
    "update",
    "update_add",
    "update_sub",
    "variable",
    "zeros",
]


def backend() -> str:
    """The name of the API that Keras runs on."""
    return "tensorflow"


def name_scope(name: str) -> Any:
    """A scope for the names of new ops and variables."""
    return ops.name_scope(name)


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    """A new variable, of the default float type unless told otherwise."""
    made = ops.Variable(
        value, name=name, dtype=dtype or floatx(), constraint=constraint, use_resource=True
    )
    state.track_variable(made)
    return made


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Tensor:
    """A constant, of the default float type unless told otherwise."""
    return ops.constant(value, dtype or floatx(), shape, name or "Const")


def placeholder(
    shape: Any = None,
    ndim: int | None = None,
    dtype: Any = None,
    sparse: bool = False,
    name: str | None = None,
    ragged: bool = False,
) -> Any:
    """An input for `function`."""
    shape, dtype = shape or (ndim and (None,) * ndim) or shape, dtype or floatx()
    if ragged or not state.in_graph_mode():
        return keras.Input(
            batch_shape=shape or (), dtype=dtype, sparse=sparse, name=name, ragged=ragged
        )
    return (ops.sparse_placeholder if sparse else ops.placeholder)(dtype, shape, name)


def _filled(make: Callable[..., Tensor], shape: Any, dtype: Any, name: str | None) -> Any:
    """A variable if the shape is known, and otherwise a tensor."""
    if any(map(ops.is_tensor, nest.flatten(shape))) and not executing_eagerly():
        return make(shape, dtype or floatx(), name)
    with ops.init_scope():
        return variable(make(shape, dtype or floatx()), dtype, name)


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A variable of zeros."""
    return _filled(ops.zeros, shape, dtype, name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A variable of ones."""
    return _filled(ops.ones, shape, dtype, name)


def eye(size: int, dtype: Any = None, name: str | None = None) -> Any:
    """A variable that holds the identity matrix."""
    return variable(ops.eye(size, dtype=dtype or floatx()), dtype, name)


def eval(x: Any) -> Any:
    """The value, as a NumPy array."""
    return state.get_value(to_dense(x))


def update(x: Any, new_x: Any) -> Any:
    """Assigns to a variable."""
    return x.assign(new_x)


def update_add(x: Any, increment: Any) -> Any:
    """Adds to a variable."""
    return x.assign_add(increment)


def update_sub(x: Any, decrement: Any) -> Any:
    """Subtracts from a variable."""
    return x.assign_sub(decrement)


def moving_average_update(x: Any, value: Any, momentum: Any) -> Any:
    """Moves a variable towards `value`, by the fraction 1 - momentum of the way."""
    return assign_moving_average(x, ops.cast(value, x.dtype.base_dtype), momentum, False)


def random_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Normally distributed numbers."""
    return ops.random_normal(shape, mean, stddev, dtype or floatx(), seed)


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Normally distributed numbers within two standard deviations of the mean."""
    return ops.truncated_normal(shape, mean, stddev, dtype or floatx(), seed)


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Evenly distributed numbers."""
    return ops.random_uniform(shape, minval, maxval, dtype or floatx(), seed)


def random_bernoulli(
    shape: Any, p: Any = 0.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """1 with probability p, and otherwise 0."""
    return ops.cast(ops.random_uniform(shape, seed=seed) < p, dtype or floatx())


random_binomial = random_bernoulli


def random_normal_variable(
    shape: Any, mean: Any, scale: Any, dtype: Any = None, name: Any = None, seed: Any = None
) -> Any:
    """A variable of normally distributed numbers."""
    return variable(random_normal(shape, mean, scale, dtype, seed), dtype, name)


def random_uniform_variable(
    shape: Any, low: Any, high: Any, dtype: Any = None, name: Any = None, seed: Any = None
) -> Any:
    """A variable of evenly distributed numbers."""
    return variable(random_uniform(shape, low, high, dtype, seed), dtype, name)


def _lazy(expression: Any) -> Callable[[], Any]:
    return expression if callable(expression) else lambda: expression


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    """One of two tensors, or of two functions' results: as a whole, or along the leading axes."""
    condition = ops.cast(condition, "bool")
    first, second = _lazy(then_expression), _lazy(else_expression)
    if not condition.shape.ndims:
        return choose(condition, first, second)
    chosen = ops.convert_to_tensor(first())
    if condition.shape.ndims > chosen.shape.ndims:
        raise ValueError(f"The condition {condition.shape} has more axes than {chosen.shape}")
    return ops.where_v2(aligned(condition, chosen), chosen, second())


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """x in training, and otherwise `alt`. Each may be a function."""
    training = state.in_training(state.calls.training if training is None else training)
    return switch(training, x, alt) if ops.is_tensor(training) else _lazy(x if training else alt)()


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """`alt` in training, and otherwise x. Each may be a function."""
    return in_train_phase(alt, x, training)


def gradients(loss: Any, variables: Any) -> list[Any]:
    """The gradients of the loss, in a graph."""
    return backprop.gradients(loss, variables)


def stop_gradient(variables: Any) -> Any:
    """A tensor, or a list of them, through which no gradient flows."""
    if isinstance(variables, list | tuple):
        return [ops.stop_gradient(x) for x in variables]
    return ops.stop_gradient(variables)


def print_tensor(x: Any, message: str = "", summarize: int = 3) -> Tensor:
    """x, which is printed after the message whenever it is computed."""
    printed = print_op(message, x, output_stream=sys.stdout, summarize=summarize)
    with ops.control_dependencies([] if printed is None else [printed]):
        return ops.identity(x)


def map_fn(fn: Any, elems: Any, name: str | None = None, dtype: Any = None) -> Any:
    """`fn` of each row."""
    return ops.map_fn(fn, elems, dtype, name=name)


def foldl(fn: Any, elems: Any, initializer: Any = None, name: str | None = None) -> Any:
    """The rows combined by `fn`, from the first on."""
    return ops.foldl(fn, elems, initializer, name=name)


def foldr(fn: Any, elems: Any, initializer: Any = None, name: str | None = None) -> Any:
    """The rows combined by `fn`, from the last on."""
    return ops.foldr(fn, elems, initializer, name=name)


def function(
    inputs: Any, outputs: Any, updates: Any = None, name: str | None = None, **kwargs: Any
) -> Callable[[Any], Any]:
    """A function from arrays for the symbolic `inputs` to arrays for the `outputs`.

    In graph mode it also runs `updates`, which are ops or pairs of a variable and its new value.
    """
    if not state.in_graph_mode():
        if updates or kwargs:
            raise ValueError("With eager execution, `function` takes only inputs and outputs")
        model = keras.Model(inputs, outputs)

        def call(values: Any) -> Any:
            found = nest.flatten(model(values))
            return nest.pack_sequence_as(outputs, state.batch_get_value(found))

        return call
    sources, results = nest.flatten(inputs), nest.flatten(outputs)
    with ops.control_dependencies([x for x in results[:1] if ops.is_tensor(x)]):
        steps = [update(*item) if isinstance(item, tuple) else item for item in updates or ()]
    feeds, fetches = kwargs.pop("feed_dict", None) or {}, kwargs.pop("fetches", [])

    def run(values: Any) -> Any:
        given = values if isinstance(values, list | tuple | dict) else [values]
        given = [given[key] for key in sorted(given)] if isinstance(given, dict) else given
        fed = feeds | {x: v for x, v in zip(sources, given, strict=False) if v is not None}
        found = state.get_session(sources).run([results, steps, fetches], fed, **kwargs)[0]
        return nest.pack_sequence_as(outputs, found)

    return run
