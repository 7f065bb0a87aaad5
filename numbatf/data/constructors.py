"""The functions of Dataset that start a pipeline, or join several."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numbatf import ops
from numbatf.data import structure, tracing
from numbatf.data.base import Base, Function, checked, path_tensor
from numbatf.data.generators import Generator
from numbatf.data.running import ordering, shuffling, sources
from numbatf.data.tracing import integer
from numbatf.graph import dtypes
from numbatf.graph.graph import get_default_graph
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Tensor
from numbatf.ops.sampling.stateless import stateless_multinomial
from numbatf.parsing.contents import matching_files

if TYPE_CHECKING:
    from numbatf.data.dataset import Dataset

INDEX = TensorSpec([], dtypes.int64)


class Constructors(Base):
    """The static methods of Dataset."""

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """A dataset with `tensors` as its one element."""
        element = structure.normalized(tensors)
        spec = structure.specs_of(element)
        return Base._made(sources.TENSORS, spec, structure.to_tensors(spec, element))

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """A dataset with an element for each row of `tensors`."""
        element = structure.normalized(tensors)
        whole = structure.specs_of(element)
        if not structure.leaves(whole):
            raise ValueError("from_tensor_slices needs at least one tensor")
        spec = structure.unbatched(whole)
        return Base._made(sources.SLICES, spec, structure.to_tensors(whole, element, True))

    @staticmethod
    def from_generator(
        generator: Function,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields. Each pass calls it anew, with arrays as `args`.

        Its elements are described by the specs in `output_signature`, or else by types and shapes.
        """
        if not callable(generator):
            raise TypeError("`generator` must be callable: pass the function, and not its result")
        if (output_signature is None) == (output_types is None):
            raise TypeError("Give either `output_signature` or `output_types`, and not both")
        if output_signature is None:
            spec = structure.described(output_types, output_shapes)
        elif output_shapes is not None:
            raise TypeError("`output_shapes` cannot be given along with `output_signature`")
        else:
            spec = structure.checked_spec(output_signature, "`output_signature`")
        args = [] if args is None else list(args)
        return Base._made(sources.GENERATOR, spec, args, generator=Generator(generator, spec))

    @staticmethod
    def range(*args: Any, **kwargs: Any) -> Dataset:
        """The scalars of Python's `range(*args)`, as int64 or else as `output_type`."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes one, two or three arguments, not {len(args)}")
        if strays := kwargs.keys() - {"name", "output_type"}:
            raise TypeError(f"range has no argument {strays.pop()!r}")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        inputs = builtins.map(integer, bounds, ("start", "stop", "step"))
        spec = TensorSpec([], kwargs.get("output_type", dtypes.int64))
        if not (spec.dtype.is_integer or spec.dtype.is_floating):
            raise TypeError(f"output_type must be a type of real numbers, not {spec.dtype.name}")
        return Base._made(sources.RANGE, spec, *inputs)

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """The numbers from `start` on, `step` apart."""
        with ops.name_scope("counter"):
            start = ops.convert_to_tensor(start, dtype, "start")
            step = ops.convert_to_tensor(step, dtype, "step")
            return Constructors.from_tensors(0).repeat().scan(start, lambda x, _: (x + step, x))

    @staticmethod
    def random(
        seed: Any = None, rerandomize_each_iteration: bool | None = None, name: str | None = None
    ) -> Dataset:
        """Random int64 scalars of 32 bits, without end."""
        seeds, anew = tracing.seed_tensors(seed), bool(rerandomize_each_iteration)
        return Base._made(shuffling.RANDOM, INDEX, *seeds, rerandomize_each_iteration=anew)

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Elements with the structure of the datasets, for as long as the shortest lasts."""
        if bool(args) == (datasets is not None):
            raise TypeError("Give Dataset.zip its datasets either by position or as `datasets`")
        datasets = datasets if not args else args[0] if len(args) == 1 else args
        if isinstance(datasets, list):
            raise TypeError("Dataset.zip takes a tuple or a dict of datasets, and not a list")
        inputs = [checked(x, "What is zipped") for x in structure.leaves(datasets)]
        spec = structure.each(lambda x: x.element_spec, datasets)
        return Base._made(ordering.ZIP, spec, [x._variant_tensor for x in inputs], of=inputs)

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: str | None = None
    ) -> Dataset:
        """The paths that match any of the patterns: shuffled, unless `shuffle` is False."""
        with ops.name_scope("list_files"):
            pattern = path_tensor(file_pattern, "file_pattern")
            paths = matching_files(pattern)
            count = ops.shape(paths, out_type=dtypes.int64)[0]
            found = ops.Assert(count > 0, ["No files matched pattern:", pattern], summarize=10)
            with ops.control_dependencies([found]):
                dataset = Constructors.from_tensor_slices(ops.identity(paths))
            return dataset.shuffle(count, seed) if shuffle or shuffle is None else dataset

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each index in `choice_dataset`, the next element of that dataset."""
        if (given := checked(choice_dataset, "choice_dataset").element_spec) != INDEX:
            raise TypeError(f"choice_dataset must have int64 scalars, not {given}")
        if not datasets:
            raise ValueError("There must be at least one dataset to choose from")
        spec, *others = [checked(x, "Each of datasets").element_spec for x in datasets]
        for other in others:
            spec = structure.relaxed(spec, other, "datasets")
        variants, stops = [x._variant_tensor for x in datasets], bool(stop_on_empty_dataset)
        return choice_dataset._then(
            ordering.CHOOSE, variants, spec=spec, stop_on_empty_dataset=stops
        )

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset],
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Elements of datasets that are picked at random. `weights` may be a dataset of vectors."""

        def pick(chances: Tensor, seeds: Tensor) -> Tensor:
            return stateless_multinomial(ops.log(chances)[None], 1, seeds)[0, 0]

        seeds = Constructors.random(seed, rerandomize_each_iteration).batch(2)
        if isinstance(weights, Base):
            choices = Constructors.zip(weights, seeds).map(pick)
        else:
            datasets, chances = _weighted(list(datasets), weights)
            if len(datasets) == 1:
                return datasets[0]
            choices = seeds.map(lambda pair: pick(chances, pair))
        return Constructors.choose_from_datasets(datasets, choices, stop_on_empty_dataset)


def _weighted(datasets: list[Dataset], weights: Any) -> tuple[list[Dataset], Tensor]:
    """The datasets that can be picked, and their weights. One that cannot would never end."""
    chances = ops.convert_to_tensor([1.0] * len(datasets) if weights is None else weights)
    if not chances.dtype.is_floating:
        raise TypeError(f"weights must be floats, not {chances.dtype.name}")
    if not chances.shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"There are {len(datasets)} datasets, but {chances.shape} weights")
    known = ops.get_static_value(chances)
    if known is None or known.all() or not get_default_graph().orders_effects:
        return datasets, chances
    kept = known.nonzero()[0].tolist() or [0]
    return [datasets[at] for at in kept], ops.constant(known[kept])
