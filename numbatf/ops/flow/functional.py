"""map_fn, scan and the folds: loops over the first axis of some tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import nest, sizes
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow import buffers
from numbatf.ops.flow.arrays import TensorArray
from numbatf.ops.flow.loops import while_loop

__all__ = ["foldl", "foldr", "map_fn", "scan", "vectorized_map"]


class _Sweep:
    """A walk over the rows of `elems`, forwards or backwards."""

    def __init__(self, fn: Any, elems: Any, reverse: bool = False) -> None:
        if not callable(fn):
            raise TypeError(f"fn must be callable, but is {fn!r}")
        if any(isinstance(item, ops.SparseTensor) for item in nest.flatten(elems)):
            raise TypeError("elems cannot hold a SparseTensor; map over its `values`")
        self.elems, self.reverse = elems, reverse
        self.tensors = [ops.convert_to_tensor(item, name="elem") for item in nest.flatten(elems)]
        self.length = None
        for tensor in self.tensors:
            shape = sizes.with_rank_at_least(tensor.sizes, 1, "each of elems")
            self.length = sizes.merge_size(self.length, shape[0] if shape else None)
        self.count = ops.shape(self.tensors[0])[0] if self.length is None else self.length
        self._arrays = [TensorArray(x.dtype, self.count).unstack(x) for x in self.tensors]

    def position(self, turn: Any) -> Any:
        return self.count - 1 - turn if self.reverse else turn

    def row(self, turn: Any) -> Any:
        at = self.position(turn)
        return nest.pack_sequence_as(self.elems, [array.read(at) for array in self._arrays])

    def run(self, first: int, step: Callable[..., Any], state: Any, **options: Any) -> Any:
        """The state after `step(turn, state)` for each turn from `first` on."""
        return while_loop(
            lambda turn, _: turn < self.count,
            lambda turn, state: (turn + 1, step(turn, state)),
            (ops.constant(first), state),
            **options,
        )[1]

    def write(self, arrays: Sequence[TensorArray], turn: Any, values: Any) -> list[TensorArray]:
        at = self.position(turn)
        return [array.write(at, x) for array, x in zip(arrays, nest.flatten(values), strict=True)]

    def stacked(self, like: Any, arrays: Sequence[TensorArray]) -> Any:
        results: list[Tensor] = [array.stack() for array in arrays]
        for result in results:
            result.set_shape(result.sizes and (self.length, *result.sizes[1:]))
        return nest.pack_sequence_as(like, results)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """`fn` of each row of `elems`, stacked. `dtype` is needed if the results' differ."""
    with ops.name_scope(name, "map", nest.flatten(elems)):
        sweep = _Sweep(fn, elems)
        if dtype is None:
            dtype = nest.pack_sequence_as(elems, [tensor.dtype for tensor in sweep.tensors])

        def step(turn: Tensor, arrays: list[TensorArray]) -> list[TensorArray]:
            values = fn(sweep.row(turn))
            nest.assert_same_structure(dtype, values)
            return sweep.write(arrays, turn, values)

        arrays = [
            TensorArray(kind, sweep.count, infer_shape=infer_shape) for kind in nest.flatten(dtype)
        ]
        hint = 10 if parallel_iterations is None else parallel_iterations
        arrays = sweep.run(0, step, arrays, parallel_iterations=hint, back_prop=back_prop)
        return sweep.stacked(dtype, arrays)


def vectorized_map(fn: Callable[[Any], Any], elems: Any) -> Any:
    """`fn` of each row of `elems`, stacked, whatever structure and dtypes it returns."""
    with ops.name_scope(None, "vectorized_map", nest.flatten(elems)):
        sweep, made = _Sweep(fn, elems), []
        if sweep.tensors[0].graph.is_eager and get_default_graph().is_eager:
            rows = [fn(sweep.row(turn)) for turn in range(sweep.length or 0)]
            return nest.map_structure(lambda *own: ops.stack(own), *rows)

        def step(turn: Tensor, unused: Tensor) -> Tensor:
            made.append(nest.map_structure(ops.identity, fn(sweep.row(turn))))
            return unused

        # The dtypes are not known before the loop is built, so its histories hold the results.
        def stacked(row: Any) -> Tensor:
            history = row.graph.nest.export(row)
            # A history of no turns does not have its rows' shape.
            shape = row.shape if sizes.is_known(row.sizes) else ops.shape(history)[1:]
            result = buffers.READ(history, ops.range(sweep.count), shape)
            result.set_shape(None if row.sizes is None else (sweep.length, *row.sizes))
            return result

        sweep.run(0, step, 0)
        return nest.map_structure(stacked, made[0])


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Each `total = fn(total, row)`, stacked. It starts as `initializer` or the first row."""
    with ops.name_scope(name, "scan", nest.flatten(elems)):
        sweep = _Sweep(fn, elems, reverse)
        like = sweep.row(0) if initializer is None else initializer
        start = [ops.convert_to_tensor(item) for item in nest.flatten(like)]
        arrays = [
            TensorArray(
                x.dtype,
                sweep.count,
                infer_shape=infer_shape,
                element_shape=x.shape if infer_shape else None,
            )
            for x in start
        ]
        if initializer is None:
            arrays = sweep.write(arrays, 0, start)

        def step(turn: Tensor, state: Any) -> Any:
            total = fn(nest.pack_sequence_as(like, state[0]), sweep.row(turn))
            nest.assert_same_structure(like, total)
            return nest.flatten(total), sweep.write(state[1], turn, total)

        options = {"parallel_iterations": parallel_iterations, "back_prop": back_prop}
        _, arrays = sweep.run(int(initializer is None), step, (start, arrays), **options)
        return sweep.stacked(like, arrays)


def _fold(kind: str) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        with ops.name_scope(name, kind, nest.flatten(elems)):
            sweep = _Sweep(fn, elems, kind == "foldr")
            return sweep.run(
                int(initializer is None),
                lambda turn, total: fn(total, sweep.row(turn)),
                sweep.row(0) if initializer is None else initializer,
                parallel_iterations=parallel_iterations,
                back_prop=back_prop,
            )

    end = "last" if kind == "foldr" else "first"
    fold.__name__ = fold.__qualname__ = kind
    fold.__doc__ = f"The final `total = fn(total, row)`, from the {end} row of `elems` on."
    return fold


foldl, foldr = _fold("foldl"), _fold("foldr")
