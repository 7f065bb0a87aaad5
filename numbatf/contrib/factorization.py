"""tf.contrib.factorization: k-means as a graph."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.ops.maths.norms import l2_normalize

__all__ = ["COSINE_DISTANCE", "RANDOM_INIT", "SQUARED_EUCLIDEAN_DISTANCE", "KMeans"]

SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE, RANDOM_INIT = "squared_euclidean", "cosine", "random"


class KMeans:
    """Builds the ops that cluster the rows of `inputs`, a matrix or a list of them.

    `initial_clusters` is "random", the centres, or `function(inputs, count)`. A step moves each
    centre to the mean of its rows: with `use_mini_batch`, of all that it has had so far.
    """

    def __init__(
        self,
        inputs: Any,
        num_clusters: Any,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        use_mini_batch: bool = False,
        mini_batch_steps_per_iteration: int = 1,
        random_seed: int = 0,
        kmeans_plus_plus_num_retries: int = 2,
        kmc2_chain_length: int = 200,
    ) -> None:
        if isinstance(initial_clusters, str) and initial_clusters != RANDOM_INIT:
            raise ValueError(f"numbatf does not support initial_clusters={initial_clusters!r}")
        if distance_metric not in (SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE):
            raise ValueError(f"There is no distance metric {distance_metric!r}")
        if mini_batch_steps_per_iteration != 1:
            raise ValueError("numbatf supports only mini_batch_steps_per_iteration=1")
        self._inputs = inputs if isinstance(inputs, list) else [inputs]
        self._count, self._initial, self._seed = num_clusters, initial_clusters, random_seed
        self._is_cosine, self._remembers = distance_metric == COSINE_DISTANCE, use_mini_batch

    def _unit(self, rows: Any) -> Tensor:
        return l2_normalize(rows, 1) if self._is_cosine else ops.convert_to_tensor(rows)

    def _first_centres(self, rows: Tensor) -> Tensor:
        if isinstance(self._initial, str):
            size = ops.shape(rows, out_type=dtypes.int64)[0]
            picks = ops.random_uniform([self._count], 0, size, dtypes.int64, self._seed)
            return ops.gather(rows, picks)
        made = (
            self._initial(self._inputs, self._count) if callable(self._initial) else self._initial
        )
        return self._unit(ops.cast(made, rows.dtype))

    def _distances(self, rows: Tensor, centres: Tensor) -> Tensor:
        products = ops.matmul(rows, centres, transpose_b=True)
        if self._is_cosine:
            return 1 - products
        squares = ops.reduce_sum(ops.square(rows), 1, True) + ops.reduce_sum(ops.square(centres), 1)
        return squares - 2 * products

    def training_graph(self) -> tuple[Any, ...]:
        """For each input its distances to all centres, its nearest centres and the distances to
        those; then whether the centres are chosen, the op that chooses them, and a step.
        """
        shards = [self._unit(rows) for rows in self._inputs]
        rows = ops.concat(shards, 0)
        empty = ops.placeholder_with_default(ops.zeros([0], rows.dtype), None)
        centres = ops.Variable(empty, name="clusters", validate_shape=False)
        is_chosen = ops.Variable(False, name="initialized", trainable=False)

        def choose() -> Tensor:
            first = ops.assign(centres, self._first_centres(rows), validate_shape=False)
            with ops.control_dependencies([first]):
                return ops.assign(is_chosen, True)

        start = ops.cond(is_chosen, lambda: ops.constant(True), choose).op
        now = self._unit(centres)
        distances = [self._distances(shard, now) for shard in shards]
        nearest = tuple(ops.argmin(each, 1) for each in distances)
        scores = tuple(ops.maximum(ops.reduce_min(each, 1), 0) for each in distances)
        step = self._step(rows, ops.concat(nearest, 0), centres)
        return distances, nearest, scores, is_chosen, start, step

    def _step(self, rows: Tensor, nearest: Tensor, centres: Any) -> Any:
        sums = ops.unsorted_segment_sum(rows, nearest, self._count)
        counts = ops.unsorted_segment_sum(ops.ones_like(nearest), nearest, self._count)
        fresh = ops.cast(counts, rows.dtype)[:, None]
        if not self._remembers:
            return ops.assign(centres, self._unit(sums / (fresh + 1e-6)))
        seen = ops.Variable(ops.ones([self._count], dtypes.int64), trainable=False)
        total = ops.cast(ops.assign_add(seen, counts), rows.dtype)[:, None]
        return ops.group(ops.assign_add(centres, (sums - fresh * centres) / total))
