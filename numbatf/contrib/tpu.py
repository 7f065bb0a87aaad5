"""tf.contrib.tpu, for programs that also run with `use_tpu=False`. Any use of a TPU is refused."""

import collections
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from numbatf import estimator, train
from numbatf.estimator import EstimatorSpec, ModeKeys
from numbatf.train.wrapping import WrappingOptimizer


def refuse(what: str) -> NoReturn:
    """Raises the error for something that needs a TPU."""
    raise ValueError(f"{what} needs a TPU, which numbatf does not run on. Set use_tpu to False")


class InputPipelineConfig:
    """The ways to feed a TPU."""

    PER_SHARD_V1, PER_HOST_V1, PER_HOST_V2, BROADCAST, SLICED = range(1, 6)


class TPUConfig(NamedTuple):
    """Settings that apply only on a TPU."""

    iterations_per_loop: Any = 2
    num_shards: int | None = None
    num_cores_per_replica: int | None = None
    per_host_input_for_training: Any = True
    tpu_job_name: str | None = None
    initial_infeed_sleep_secs: float | None = None
    input_partition_dims: Any = None
    eval_training_input_configuration: int = InputPipelineConfig.PER_HOST_V1
    experimental_host_call_every_n_steps: int = 1


class RunConfig(estimator.RunConfig):
    """An estimator's RunConfig, with a TPUConfig."""

    def __init__(
        self,
        tpu_config: TPUConfig | None = None,
        evaluation_master: str | None = None,
        master: str | None = None,
        cluster: Any = None,
        **kwargs: Any,
    ) -> None:
        if cluster is not None:
            refuse("A RunConfig with a cluster")
        super().__init__(**kwargs)
        self.tpu_config, self.cluster = tpu_config or TPUConfig(), None
        self._settings += ("tpu_config",)
        self.master = self.master if master is None else master
        self.evaluation_master = evaluation_master or master or ""


def _called(pair: tuple[Callable[..., Any], Any]) -> Any:
    function, tensors = pair
    return function(**tensors) if isinstance(tensors, Mapping) else function(*tensors)


class _Running(train.SessionRunHook):
    def __init__(self, fetches: Any) -> None:
        self._fetches = fetches

    def before_run(self, run_context: Any) -> Any:
        return train.SessionRunArgs(self._fetches)


class TPUEstimatorSpec(
    collections.namedtuple(
        "TPUEstimatorSpec",
        "mode predictions loss train_op eval_metrics export_outputs scaffold_fn host_call "
        "training_hooks evaluation_hooks prediction_hooks",
        defaults=(None, None, None, None, None, None, None, None, None, None),
    )
):
    """An EstimatorSpec whose `eval_metrics` and `host_call` are (function, its tensors)."""

    def as_estimator_spec(self) -> EstimatorSpec:
        """The same model, as a plain Estimator takes it."""
        given = self._asdict()
        metrics, make, call = map(given.pop, ("eval_metrics", "scaffold_fn", "host_call"))
        calling = [] if call is None else [_Running(_called(call))]
        for name in "training_hooks", "evaluation_hooks", "prediction_hooks":
            given[name] = [*(given[name] or ()), *calling]
        pairs = metrics and _called(metrics)
        return EstimatorSpec(eval_metric_ops=pairs, scaffold=make and make(), **given)


class TPUEstimator(estimator.Estimator):
    """An Estimator that gives each mode's batch size to the program, as `params["batch_size"]`.

    The arguments that it does not share with Estimator otherwise apply only on a TPU.
    """

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        use_tpu: bool = True,
        train_batch_size: int | None = None,
        eval_batch_size: int | None = None,
        predict_batch_size: int | None = None,
        batch_axis: Any = None,
        eval_on_tpu: bool = True,
        export_to_tpu: bool = True,
        export_to_cpu: bool = True,
        warm_start_from: Any = None,
    ) -> None:
        if use_tpu:
            refuse("A TPUEstimator with use_tpu=True")
        if not isinstance(config, RunConfig):
            raise ValueError(f"config must be a tf.contrib.tpu.RunConfig, not {config!r}")
        if params is not None and "batch_size" in params:
            raise ValueError("params cannot have a batch_size, which the TPUEstimator puts there")
        super().__init__(model_fn, model_dir, config, params, warm_start_from)
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }

    def _params_for(self, mode: str) -> Any:
        params, size = self.params, self._batch_sizes[mode]
        for key, value in ({"batch_size": size} if size else {}).items() | {("use_tpu", False)}:
            if isinstance(params, dict):
                params[key] = value
            else:
                (params.set_hparam if key in params else params.add_hparam)(key, value)
        return params

    def _as_spec(self, spec: Any, mode: str) -> EstimatorSpec:
        is_own = isinstance(spec, TPUEstimatorSpec)
        return super()._as_spec(spec.as_estimator_spec() if is_own else spec, mode)


class CrossShardOptimizer(WrappingOptimizer):
    """An optimizer that combines the gradients of a TPU's shards. Here there is one shard."""

    def __init__(
        self,
        opt: train.Optimizer,
        reduction: str = "weighted_mean",
        name: str = "CrossShardOptimizer",
        group_assignment: Any = None,
    ) -> None:
        super().__init__(opt, name)
