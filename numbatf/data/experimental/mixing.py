"""Endless datasets, and random mixtures of datasets."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.data import structure, tracing
from numbatf.data.dataset import Dataset, Function, Named, checked
from numbatf.data.experimental.transformations import Transformation, scan
from numbatf.data.running import ordering, shuffling
from numbatf.graph import dtypes
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Tensor
from numbatf.ops.sampling.stateless import stateless_multinomial

__all__ = [
    "Counter",
    "RandomDataset",
    "choose_from_datasets",
    "rejection_resample",
    "sample_from_datasets",
]

_INDEX = TensorSpec([], dtypes.int64)
_PRIOR_COUNT = 10  # for each class, while their shares are being estimated


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """The numbers from `start` on, `step` apart."""
    with ops.name_scope("counter"):
        start = ops.convert_to_tensor(start, dtype, "start")
        step = ops.convert_to_tensor(step, dtype, "step")
        return Dataset.from_tensors(0).repeat().apply(scan(start, lambda x, _: (x + step, x)))


class RandomDataset(Named):
    """Random int64 scalars of 32 bits, without end."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(Dataset._made(shuffling.RANDOM, _INDEX, *tracing.seed_tensors(seed)))


def choose_from_datasets(datasets: Sequence[Dataset], choice_dataset: Dataset) -> Dataset:
    """For each index in `choice_dataset`, the next element of that dataset, if it has one."""
    if checked(choice_dataset, "choice_dataset").element_spec != _INDEX:
        raise TypeError(
            f"choice_dataset must have int64 scalars, not {choice_dataset.element_spec}"
        )
    if not datasets:
        raise ValueError("There must be at least one dataset to choose from")
    spec = checked(datasets[0], "Each of datasets").element_spec
    for other in datasets[1:]:
        spec = structure.relaxed(spec, checked(other, "Each of datasets").element_spec, "datasets")
    return choice_dataset._then(ordering.CHOOSE, [x._variant_tensor for x in datasets], spec=spec)


def sample_from_datasets(
    datasets: Sequence[Dataset], weights: Any = None, seed: Any = None
) -> Dataset:
    """Elements of datasets that are picked at random. `weights` may be a dataset of vectors."""

    def pick(chances: Tensor, seeds: Tensor) -> Tensor:
        return stateless_multinomial(ops.log(chances)[None], 1, seeds)[0, 0]

    seeds = RandomDataset(seed).batch(2)
    if isinstance(weights, Dataset):
        return choose_from_datasets(datasets, Dataset.zip((weights, seeds)).map(pick))
    chances = ops.convert_to_tensor([1.0] * len(datasets) if weights is None else weights)
    if not chances.dtype.is_floating:
        raise TypeError(f"weights must be floats, not {chances.dtype.name}")
    if not chances.shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"There are {len(datasets)} datasets, but {chances.shape} weights")
    if len(datasets) == 1:
        return datasets[0]
    return choose_from_datasets(datasets, seeds.map(lambda pair: pick(chances, pair)))


def rejection_resample(
    class_func: Function, target_dist: Any, initial_dist: Any = None, seed: Any = None
) -> Transformation:
    """Pairs of a class and an element, dropped at random so that the classes have `target_dist`.

    Without `initial_dist`, the classes' shares are estimated as the elements pass.
    """

    def apply(dataset: Dataset) -> Dataset:
        target = ops.convert_to_tensor(target_dist, dtypes.float32, "target_dist")
        is_tuple = type(dataset.element_spec) is tuple

        def judge(counts: Tensor, item: Any) -> Any:
            element, word = item
            kind = class_func(*element) if is_tuple else class_func(element)
            if initial_dist is None:
                counts += ops.one_hot(kind, ops.size(target), dtype=counts.dtype)
            ratios = ops.div_no_nan(ops.cast(target, counts.dtype), counts)
            chance = ratios[kind] / ops.reduce_max(ratios)
            return counts, (ops.cast(word, chance.dtype) < chance * 2.0**32, kind, element)

        given = ops.ones_like(target) * _PRIOR_COUNT if initial_dist is None else initial_dist
        pairs = Dataset.zip((dataset, RandomDataset(seed)))
        judged = pairs.apply(scan(ops.cast(given, dtypes.float64), judge))
        return judged.filter(lambda is_kept, *_: is_kept).map(lambda _, *pair: pair)

    return apply
