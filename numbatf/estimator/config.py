"""RunConfig: where and how often an estimator saves, and its part in a cluster."""

import copy
import json
import os
from typing import Any, Self

from numbatf import train
from numbatf.formats import messages

UNSET: Any = object()
_TRAINERS = "chief", "master", "worker"


class RunConfig:
    """An estimator's settings. The environment variable TF_CONFIG gives its cluster and task.

    It saves every 600 seconds, unless another interval is given, or None for both.
    """

    model_dir: Any
    tf_random_seed: int | None
    save_summary_steps: int | None
    save_checkpoints_steps: int | None
    save_checkpoints_secs: float | None
    session_config: Any
    keep_checkpoint_max: int | None
    keep_checkpoint_every_n_hours: float
    log_step_count_steps: int | None
    device_fn: Any
    protocol: str | None
    session_creation_timeout_secs: float

    def __init__(
        self,
        model_dir: Any = None,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: int | None = UNSET,
        save_checkpoints_secs: float | None = UNSET,
        session_config: Any = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        train_distribute: Any = None,
        device_fn: Any = None,
        protocol: str | None = None,
        eval_distribute: Any = None,
        experimental_distribute: Any = None,
        experimental_max_worker_delay_secs: float | None = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        given = {key: value for key, value in locals().items() if key != "self"}
        if save_checkpoints_steps is UNSET and save_checkpoints_secs is UNSET:
            given["save_checkpoints_secs"] = 600
        self._settings = tuple(given)
        self._set({key: None if value is UNSET else value for key, value in given.items()})
        self._read_environment(json.loads(os.environ.get("TF_CONFIG") or "{}"))

    def _set(self, given: dict[str, Any]) -> None:
        steps, secs = "save_checkpoints_steps", "save_checkpoints_secs"
        if given.get(steps) is not None or given.get(secs) is not None:
            given = {steps: None, secs: None} | given
            if given[steps] is not None and given[secs] is not None:
                raise ValueError(f"Give {steps} or {secs}, but not both")
        for name in given:
            if name.startswith(("save_", "keep_", "log_")) and (given[name] or 0) < 0:
                raise ValueError(f"{name} cannot be negative, as {given[name]} is")
        if given.get("session_config") is not None:
            messages.accept(given["session_config"], "ConfigProto", "session_config")
        if given.get("model_dir") is not None:
            given["model_dir"] = os.fsdecode(given["model_dir"])
        for name in "train_distribute", "eval_distribute", "experimental_distribute":
            strategy = given.get(name)
            if strategy is not None and getattr(strategy, "num_replicas_in_sync", 0) != 1:
                raise ValueError(f"An estimator runs one replica, so {name} cannot be {strategy!r}")
        vars(self).update(given)

    def _read_environment(self, given: dict[str, Any]) -> None:
        self.cluster_spec = train.ClusterSpec(given.get("cluster", {}))
        self.service, task = given.get("service"), given.get("task", {})
        self.model_dir = self.model_dir or given.get("model_dir")
        self.task_type, self.task_id = task.get("type", "worker"), int(task.get("index", 0))
        counts = {job: self.cluster_spec.num_tasks(job) for job in self.cluster_spec.jobs}
        self.master = self.evaluation_master = ""
        self.num_ps_replicas, self.num_worker_replicas = 0, 1
        self.is_chief = self.task_type in ("chief", "master") or not counts
        self.global_id_in_cluster: int | None = 0
        if not counts:
            return
        if counts.get("chief", 0) + counts.get("master", 0) != 1:
            raise ValueError(f"The cluster in TF_CONFIG needs exactly one chief: {counts}")
        if "type" not in task or "index" not in task:
            raise ValueError("With a cluster, TF_CONFIG needs a task with a type and an index")
        if self.task_type == "evaluator":
            self.cluster_spec, self.num_worker_replicas = train.ClusterSpec({}), 0
            self.global_id_in_cluster = None
            return
        self.master = f"grpc://{self.cluster_spec.task_address(self.task_type, self.task_id)}"
        self.num_ps_replicas = counts.get("ps", 0)
        self.num_worker_replicas = sum(counts.get(job, 0) for job in _TRAINERS)
        order = sorted(counts, key=lambda job: (job not in _TRAINERS[:2], job == "ps", job))
        before = order[: order.index(self.task_type)]
        self.global_id_in_cluster = sum(counts[job] for job in before) + self.task_id

    def replace(self, **kwargs: Any) -> Self:
        """A copy with some of the constructor's arguments changed."""
        if unknown := sorted(kwargs.keys() - set(self._settings)):
            raise ValueError(f"Replacing {unknown} is not supported. Allowed are {self._settings}")
        twin = copy.copy(self)
        twin._set(kwargs)
        return twin


def placement(config: RunConfig) -> Any:
    """What `tf.device` takes to put the variables on the parameter servers, if there are any."""
    if config.device_fn is not None or not config.num_ps_replicas:
        return config.device_fn
    worker = f"/job:{config.task_type}/task:{config.task_id}"
    return train.replica_device_setter(worker_device=worker, cluster=config.cluster_spec)
