"""Dataset: a sequence of elements, described by ops and made as an iterator asks for them."""

from __future__ import annotations

import builtins
import functools
import os
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from numbatf import ops
from numbatf.data import iterators, structure, tracing
from numbatf.data.composites import TypeSpec
from numbatf.data.generators import Generator
from numbatf.data.options import Options
from numbatf.data.padding import padding
from numbatf.data.running import batching, caching, consuming, mapping, ordering, shuffling, sources
from numbatf.data.running.threads import AUTOTUNE
from numbatf.data.tracing import flag, integer
from numbatf.graph import dtypes, nest
from numbatf.graph.shapes import TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.static import get_static_value
from numbatf.graph.tensor import Tensor
from numbatf.parsing.contents import matching_files

Function = Callable[..., Any]


def path_tensor(paths: Any, name: str) -> Tensor:
    """Strings, from a tensor or from any paths."""
    if isinstance(paths, list | tuple | os.PathLike):
        paths = nest.map_structure(
            lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x, paths
        )
    return ops.convert_to_tensor(paths, dtypes.string, name)


def checked(dataset: Any, what: str) -> Dataset:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"{what} must be a tf.data.Dataset, not {dataset!r}")
    return dataset


class Dataset(iterators.Described):
    """A sequence of elements. An element is a tensor, or tuples and dicts of tensors."""

    _variant_tensor: Tensor
    _options: Options | None = None

    def __init__(self) -> None:
        raise TypeError("Make a Dataset with a function such as Dataset.from_tensor_slices")

    @staticmethod
    def _of(variant: Tensor, spec: Any, inputs: Iterable[Dataset] = ()) -> Dataset:
        dataset = object.__new__(Dataset)
        dataset._variant_tensor, dataset._element_spec = variant, spec
        if given := [other._options for other in inputs if other._options is not None]:
            dataset._options = functools.reduce(Options.merge, given)
        return dataset

    def _then(self, op: Any, *inputs: Any, spec: Any = None, **attrs: Any) -> Dataset:
        """The dataset that `op` makes of this one, which by default has the same spec."""
        spec = self.element_spec if spec is None else spec
        return Dataset._made(op, spec, self._variant_tensor, *inputs, of=[self], **attrs)

    @staticmethod
    def _made(
        op: Any, spec: Any, *inputs: Any, of: Iterable[Dataset] = (), **attrs: Any
    ) -> Dataset:
        return Dataset._of(op(*inputs, **structure.flat(spec), **attrs), spec, of)

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    def __iter__(self) -> NoReturn:
        raise RuntimeError(
            "A Dataset in a graph cannot be iterated over by Python. Use make_one_shot_iterator() "
            "and run its get_next() in a Session."
        )

    def __repr__(self) -> str:
        shapes, types = (
            str(structure.each(text, form)).replace("'", "")
            for text, form in ((str, self.output_shapes), (repr, self.output_types))
        )
        return f"<{type(self).__name__} shapes: {shapes}, types: {types}>"

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """A dataset with `tensors` as its one element."""
        element = structure.normalized(tensors)
        spec = structure.specs_of(element)
        return Dataset._made(sources.TENSORS, spec, structure.to_tensors(spec, element))

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """A dataset with an element for each row of `tensors`."""
        element = structure.normalized(tensors)
        whole = structure.specs_of(element)
        if not structure.leaves(whole):
            raise ValueError("from_tensor_slices needs at least one tensor")
        spec = structure.unbatched(whole)
        return Dataset._made(sources.SLICES, spec, structure.to_tensors(whole, element, True))

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: Any) -> Dataset:
        """The indices, values and dense shape of each row of a SparseTensor."""
        if not isinstance(sparse_tensor, ops.SparseTensor):
            raise TypeError(f"sparse_tensor must be a SparseTensor, not {sparse_tensor!r}")
        return Dataset.from_tensor_slices(sparse_tensor).map(lambda row: row._components())

    @staticmethod
    def from_generator(
        generator: Function, output_types: Any, output_shapes: Any = None, args: Any = None
    ) -> Dataset:
        """What `generator(*args)` yields. Each pass calls it anew, with arrays as `args`."""
        if not callable(generator):
            raise TypeError("`generator` must be callable: pass the function, and not its result")
        spec = structure.described(output_types, output_shapes)
        args = [] if args is None else list(args)
        return Dataset._made(sources.GENERATOR, spec, args, generator=Generator(generator, spec))

    @staticmethod
    def range(*args: Any) -> Dataset:
        """The int64 scalars of Python's `range(*args)`."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes one, two or three arguments, not {len(args)}")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        inputs = builtins.map(integer, bounds, ("start", "stop", "step"))
        return Dataset._made(sources.RANGE, TensorSpec([], dtypes.int64), *inputs)

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        """Elements with the structure of `datasets`, for as long as the shortest lasts."""
        if isinstance(datasets, list):
            raise TypeError("Dataset.zip takes a tuple or a dict of datasets, and not a list")
        inputs = [checked(x, "What is zipped") for x in structure.leaves(datasets)]
        spec = structure.each(lambda x: x.element_spec, datasets)
        return Dataset._made(ordering.ZIP, spec, [x._variant_tensor for x in inputs], of=inputs)

    @staticmethod
    def list_files(file_pattern: Any, shuffle: bool | None = None, seed: Any = None) -> Dataset:
        """The paths that match any of the patterns: shuffled, unless `shuffle` is False."""
        with ops.name_scope("list_files"):
            pattern = path_tensor(file_pattern, "file_pattern")
            paths = matching_files(pattern)
            count = ops.shape(paths, out_type=dtypes.int64)[0]
            found = ops.Assert(count > 0, ["No files matched pattern:", pattern], summarize=10)
            with ops.control_dependencies([found]):
                dataset = Dataset.from_tensor_slices(ops.identity(paths))
            return dataset.shuffle(count, seed) if shuffle or shuffle is None else dataset

    def concatenate(self, dataset: Dataset) -> Dataset:
        """These elements, and then those of `dataset`."""
        other = checked(dataset, "What is concatenated").element_spec
        spec = structure.relaxed(self.element_spec, other, "Two datasets to concatenate")
        inputs = self._variant_tensor, dataset._variant_tensor
        return Dataset._made(ordering.CONCATENATE, spec, *inputs, of=[self, dataset])

    def prefetch(self, buffer_size: Any) -> Dataset:
        """The same elements, of which a thread makes up to `buffer_size` ahead of time."""
        size = AUTOTUNE if buffer_size is None else buffer_size
        return self._then(ordering.PREFETCH, integer(size, "buffer_size"))

    def repeat(self, count: Any = None) -> Dataset:
        """`count` passes over the elements, or for None or -1 passes without end."""
        return self._then(ordering.REPEAT, integer(-1 if count is None else count, "count"))

    def enumerate(self, start: Any = 0) -> Dataset:
        """Pairs of a number, counted from `start`, and an element."""
        return Dataset.zip((Dataset.range(start, np.iinfo(np.int64).max), self))

    def shuffle(
        self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: bool | None = None
    ) -> Dataset:
        """Each element is drawn at random from the next `buffer_size`."""
        size, seeds = integer(buffer_size, "buffer_size"), tracing.seed_tensors(seed)
        return self._then(
            shuffling.SHUFFLE, size, *seeds, reshuffle_each_iteration=reshuffle_each_iteration
        )

    def cache(self, filename: Any = "") -> Dataset:
        """After one whole pass, the elements come from memory, or from files with this prefix."""
        return self._then(caching.CACHE, path_tensor(filename, "filename"))

    def take(self, count: Any) -> Dataset:
        """The first `count` elements, or all for -1."""
        return self._then(ordering.TAKE, integer(count, "count"))

    def skip(self, count: Any) -> Dataset:
        """All but the first `count` elements, or none for -1."""
        return self._then(ordering.SKIP, integer(count, "count"))

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        """Every `num_shards`-th element, starting with the one at `index`."""
        return self._then(
            ordering.SHARD, integer(num_shards, "num_shards"), integer(index, "index")
        )

    def _batched(self, op: Any, size: Any, drops: Any, spec: Any, *others: Any) -> Dataset:
        size, drops = integer(size, "batch_size"), flag(drops, "drop_remainder")
        rows = get_static_value(size) if get_static_value(drops) else None
        rows = None if rows is None or rows.ndim or rows < 1 else int(rows)
        return self._then(op, size, *others, drops, spec=structure.batched(spec, rows))

    def batch(self, batch_size: Any, drop_remainder: Any = False) -> Dataset:
        """Each `batch_size` elements stacked into one. The last may have fewer."""
        return self._batched(batching.BATCH, batch_size, drop_remainder, self.element_spec)

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any,
        padding_values: Any = None,
        drop_remainder: Any = False,
    ) -> Dataset:
        """As `batch`, with each element padded. A size of None is the largest in the batch."""
        tensors, spec = padding(self.element_spec, padded_shapes, padding_values)
        return self._batched(batching.PADDED_BATCH, batch_size, drop_remainder, spec, tensors)

    def unbatch(self) -> Dataset:
        """An element for each row of each element."""
        whole, dataset = self.element_spec, self
        spec = structure.unbatched(whole)
        if any(isinstance(x, TypeSpec) for x in structure.leaves(whole)):
            traced = tracing.trace(lambda *parts: parts, whole, "Dataset.unbatch()", rows=True)
            dataset = self._then(mapping.MAP, traced.captured, f=traced.function)
        return dataset._then(batching.UNBATCH, spec=spec)

    def window(
        self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False
    ) -> Dataset:
        """For each component, datasets of `size` elements `stride` apart, one every `shift`."""
        return self._then(
            batching.WINDOW,
            integer(size, "size"),
            integer(size if shift is None else shift, "shift"),
            integer(stride, "stride"),
            flag(drop_remainder, "drop_remainder"),
            spec=structure.each(DatasetSpec, self.element_spec),
        )

    def map(self, map_func: Function, num_parallel_calls: Any = None) -> Dataset:
        """`map_func` of each element, in order. With `num_parallel_calls`, threads work ahead."""
        traced = tracing.trace(map_func, self.element_spec, "Dataset.map()")
        given: dict[str, Any] = {"f": traced.function, "spec": traced.spec}
        if num_parallel_calls is None:
            return self._then(mapping.MAP, traced.captured, **given)
        calls = ops.convert_to_tensor(num_parallel_calls, name="num_parallel_calls")
        calls = ops.cast(calls, dtypes.int64)
        return self._then(mapping.PARALLEL_MAP, calls, traced.captured, **given)

    map_with_legacy_function = map

    def flat_map(self, map_func: Function) -> Dataset:
        """The elements of each of the datasets that `map_func` makes."""
        traced = tracing.trace_dataset(map_func, self.element_spec, "Dataset.flat_map()")
        return self._then(mapping.FLAT_MAP, traced.captured, f=traced.function, spec=traced.spec)

    def interleave(
        self,
        map_func: Function,
        cycle_length: Any = AUTOTUNE,
        block_length: Any = 1,
        num_parallel_calls: Any = None,
    ) -> Dataset:
        """Takes `block_length` elements in turn from `cycle_length` of `map_func`'s datasets."""
        traced = tracing.trace_dataset(map_func, self.element_spec, "Dataset.interleave()")
        return self._then(
            mapping.INTERLEAVE,
            integer(cycle_length, "cycle_length"),
            integer(block_length, "block_length"),
            integer(1 if num_parallel_calls is None else num_parallel_calls, "num_parallel_calls"),
            traced.captured,
            f=traced.function,
            parallel=num_parallel_calls is not None,
            spec=traced.spec,
        )

    def filter(self, predicate: Function) -> Dataset:
        """The elements for which `predicate` is true."""
        traced = tracing.trace_scalar(predicate, self.element_spec, "Dataset.filter()", dtypes.bool)
        return self._then(mapping.FILTER, traced.captured, predicate=traced.function)

    filter_with_legacy_function = filter

    def apply(self, transformation_func: Function) -> Dataset:
        """`transformation_func(self)`."""
        return checked(transformation_func(self), "What `transformation_func` returns")

    def reduce(self, initial_state: Any, reduce_func: Function) -> Any:
        """The last state, where each is `reduce_func(state, element)`."""
        initial = structure.normalized(initial_state)
        traced, spec = tracing.trace_fold(
            reduce_func, structure.specs_of(initial), self.element_spec, "Dataset.reduce()"
        )
        others = [*structure.to_tensors(spec, initial), *traced.captured]
        final = consuming.REDUCE(
            self._variant_tensor, others, f=traced.function, **structure.flat(spec)
        )
        return structure.from_tensors(spec, final)

    def options(self) -> Options:
        """The options of this dataset and of its inputs."""
        return Options().merge(self._options or Options())

    def with_options(self, options: Options) -> Dataset:
        """The same elements, with more options."""
        dataset = Dataset._of(self._variant_tensor, self.element_spec)
        dataset._options = self.options().merge(options)
        return dataset

    def make_one_shot_iterator(self) -> iterators.Iterator:
        """An iterator that needs no initializer, and can use no placeholder, variable or table."""
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        """An iterator that starts, or starts again, when its `initializer` is run."""
        return iterators.make_initializable_iterator(self, shared_name)


class Named(Dataset):
    """A dataset with a class of its own, which is another dataset in all else."""

    def __init__(self, dataset: Dataset) -> None:
        vars(self).update(vars(dataset))


class DatasetSpec(TypeSpec):
    """The spec of a dataset that is itself a component, as a window is."""

    value_type = Dataset

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self.element_spec, self._shape = element_spec, TensorShape(dataset_shape)

    def _key(self) -> tuple[Any, ...]:
        return self.element_spec, self._shape

    @staticmethod
    def from_value(value: Dataset) -> DatasetSpec:
        """The spec of a dataset."""
        return value._type_spec
