"""Dataset: a sequence of elements, described by ops and made as an iterator asks for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.data import iterators, storing, structure, tracing
from numbatf.data.base import Base, DatasetSpec, Function
from numbatf.data.composites import RaggedTensorSpec
from numbatf.data.constructors import INDEX
from numbatf.data.running import mapping
from numbatf.data.steps import Steps
from numbatf.graph import dtypes
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.static import get_static_value
from numbatf.graph.tensor import Tensor
from numbatf.ops.uneven.tensors import RaggedTensor

_PRIOR_COUNT = 10  # for each class, while their shares are being estimated


def _as_int64(function: Function) -> Function:
    return lambda *given: ops.convert_to_tensor(tracing.converted(function)(*given), dtypes.int64)


class Dataset(Steps):
    """A sequence of elements. An element is a tensor, or tuples and dicts of tensors."""

    def __init__(self, variant_tensor: Tensor) -> None:
        if type(self) is Dataset:
            raise TypeError("Make a Dataset with a function such as Dataset.from_tensor_slices")
        self._variant_tensor = variant_tensor

    def _grouped(self, op: Op, spec: Any, **parts: tracing.Traced) -> Dataset:
        captured = [x for key in op.attrs if key in parts for x in parts[key].captured]
        functions = {key: traced.function for key, traced in parts.items()}
        return self._then(op, captured, spec=spec, **functions)

    def group_by_window(
        self,
        key_func: Function,
        reduce_func: Function,
        window_size: Any = None,
        window_size_func: Function | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The elements of `reduce_func(key, window)`, for windows that have one int64 key."""
        if (window_size is None) == (window_size_func is None):
            raise ValueError("Must pass either window_size or window_size_func.")
        size_of = _as_int64(window_size_func or (lambda key: window_size))
        spec, what = self.element_spec, "group_by_window()"
        reduce = tracing.trace_dataset(reduce_func, (INDEX, DatasetSpec(spec)), what)
        return self._grouped(
            mapping.GROUP_BY_WINDOW,
            reduce.spec,
            key_func=tracing.trace_scalar(_as_int64(key_func), spec, what, dtypes.int64),
            reduce_func=reduce,
            window_size_func=tracing.trace_scalar(size_of, INDEX, what, dtypes.int64),
        )

    def bucket_by_sequence_length(
        self,
        element_length_func: Function,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Padded batches of elements whose lengths lie between the same two boundaries."""
        boundaries, batch_sizes = list(bucket_boundaries), list(bucket_batch_sizes)
        if len(batch_sizes) != len(boundaries) + 1:
            raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")

        def bucket_of(*element: Any) -> Tensor:
            length = ops.cast(tracing.converted(element_length_func)(*element), dtypes.int64)
            passed = ops.constant(boundaries, dtypes.int64) <= length
            return ops.reduce_sum(ops.cast(passed, dtypes.int64))

        def size_of(bucket: Tensor) -> Tensor:
            return ops.constant(batch_sizes, dtypes.int64)[bucket]

        def batches(bucket: Tensor, window: Dataset) -> Dataset:
            if no_padding:
                return window.batch(size_of(bucket), drop_remainder)
            shapes = window.output_shapes if padded_shapes is None else padded_shapes
            if pad_to_bucket_boundary:
                text = "With pad_to_bucket_boundary, a length must be below the last"
                with ops.control_dependencies([ops.Assert(bucket < len(boundaries), [text])]):
                    longest = ops.constant(boundaries, dtypes.int64)[bucket] - 1
                given = map(TensorShape, structure.leaves_like(window.element_spec, shapes))
                filled = [[longest if x is None else x for x in shape.as_list()] for shape in given]
                shapes = structure.arranged(window.element_spec, filled)
            return window.padded_batch(size_of(bucket), shapes, padding_values, drop_remainder)

        return self.group_by_window(bucket_of, batches, window_size_func=size_of)

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: str | None = None) -> Dataset:
        """Batches of tensors that fit in `row_shape`, as SparseTensors. -1 is the largest size."""

        def as_sparse(x: Tensor) -> Any:
            own, limit = (
                ops.shape(x, out_type=dtypes.int64),
                tracing.integer(row_shape, "row_shape"),
            )
            fits = ops.reduce_all((limit < 0) | (own <= limit))
            with ops.control_dependencies([ops.Assert(fits, [own, "is larger than", limit])]):
                indices = ops.where(ops.fill(own, True))
            shape = ops.where(limit < 0, own, limit)
            if (known := get_static_value(limit)) is not None:
                entries = [own[at] if size < 0 else size for at, size in enumerate(known.tolist())]
                shape = tracing.integer(entries, "dense_shape")
            return ops.SparseTensor(indices, ops.reshape(x, [-1]), shape)

        if not isinstance(self.element_spec, TensorSpec):
            raise TypeError(f"sparse_batch takes one tensor, not {self.element_spec}")
        return self.map(as_sparse).batch(batch_size)

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """As `batch`, but a tensor whose shape is not fully known becomes a RaggedTensor."""

        def ragged(spec: Any) -> Any:
            if not isinstance(spec, TensorSpec) or None not in (spec.shape.sizes or ()):
                return spec
            last = max(axis for axis, size in enumerate(spec.shape.as_list()) if size is None)
            return RaggedTensorSpec(spec.shape, spec.dtype, last, row_splits_dtype)

        def pack(spec: Any, x: Any) -> Any:
            if not (isinstance(spec, RaggedTensorSpec) and isinstance(x, Tensor)):
                return x
            if spec.ragged_rank:
                layout = {"ragged_rank": spec.ragged_rank, "row_splits_dtype": row_splits_dtype}
                x = RaggedTensor.from_tensor(x, **layout)
            return spec._pack(x)

        spec = structure.each(ragged, self.element_spec)
        own = structure.leaves(spec)
        rows = self.map(lambda *element: tuple(map(pack, own, structure.leaves(element))))
        return Base._of(rows._variant_tensor, spec, [self]).batch(batch_size, drop_remainder)

    def rejection_resample(
        self,
        class_func: Function,
        target_dist: Any,
        initial_dist: Any = None,
        seed: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """Pairs of a class and an element, dropped at random so that classes have `target_dist`.

        Without `initial_dist`, the classes' shares are estimated as the elements pass.
        """
        target = ops.convert_to_tensor(target_dist, dtypes.float32, "target_dist")
        is_tuple = type(self.element_spec) is tuple

        def judge(counts: Tensor, item: Any) -> Any:
            element, word = item
            kind = tracing.converted(class_func)(*(element if is_tuple else [element]))
            if initial_dist is None:
                counts += ops.one_hot(kind, ops.size(target), dtype=counts.dtype)
            ratios = ops.div_no_nan(ops.cast(target, counts.dtype), counts)
            chance = ratios[kind] / ops.reduce_max(ratios)
            return counts, (ops.cast(word, chance.dtype) < chance * 2.0**32, kind, element)

        given = ops.ones_like(target) * _PRIOR_COUNT if initial_dist is None else initial_dist
        pairs = self.zip(self, self.random(seed))
        judged = pairs.scan(ops.cast(given, dtypes.float64), judge)
        return judged.filter(lambda is_kept, *_: is_kept).map(lambda _, *pair: pair)

    def save(
        self,
        path: Any,
        compression: str | None = None,
        shard_func: Function | None = None,
        checkpoint_args: Any = None,
    ) -> None:
        """Writes the elements under `path`, each to the shard whose number `shard_func` gives."""
        storing.save(self, path, compression, shard_func, checkpoint_args)

    @staticmethod
    def load(
        path: Any,
        element_spec: Any = None,
        compression: str | None = None,
        reader_func: Function | None = None,
        wait: bool = False,
    ) -> Dataset:
        """What `save` wrote. `reader_func` makes one dataset of a dataset of the shards."""
        if wait:
            raise ValueError("numbatf has no distributed save to wait for, so wait must be False")
        return storing.load(path, element_spec, compression, reader_func)


class DatasetV1(Dataset):
    """A Dataset with TensorFlow 1's further methods."""

    def __init__(self) -> None:
        if type(self) is DatasetV1:
            raise TypeError("Make a Dataset with a function such as Dataset.from_tensor_slices")

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: Any) -> Dataset:
        """The indices, values and dense shape of each row of a SparseTensor."""
        if not isinstance(sparse_tensor, ops.SparseTensor):
            raise TypeError(f"sparse_tensor must be a SparseTensor, not {sparse_tensor!r}")
        return Dataset.from_tensor_slices(sparse_tensor).map(lambda row: row._components())

    map_with_legacy_function, filter_with_legacy_function = Dataset.map, Dataset.filter

    def make_one_shot_iterator(self) -> Any:
        """An iterator that needs no initializer, and can use no placeholder, variable or table."""
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        """An iterator that starts, or starts again, when its `initializer` is run."""
        return iterators.make_initializable_iterator(self, shared_name)


Base._made_as, DatasetSpec.value_type = DatasetV1, Dataset


class Named(DatasetV1):
    """A dataset with a class of its own, which is another dataset in all else."""

    def __init__(self, dataset: Dataset) -> None:
        vars(self).update(vars(dataset), _title=f"{type(self).__name__}V2")
