"""tf.distribute.cluster_resolver: which cluster a process is in, and as which task."""

import json
import os
from typing import Any

from numbatf.cluster.specs import ClusterSpec


class ClusterResolver:
    """A subclass gives `cluster_spec`."""

    task_type: str | None = None
    task_id: int | None = None
    rpc_layer: str | None = None
    environment = ""

    def cluster_spec(self) -> ClusterSpec:
        """The cluster."""
        raise NotImplementedError(f"{type(self).__name__} must define cluster_spec")

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        """The address of a task, by default this one, as a Session's target."""
        job = self.task_type if task_type is None else task_type
        index = self.task_id if task_id is None else task_id
        cluster = self.cluster_spec()
        if job is None or index is None or sum(map(cluster.num_tasks, cluster.jobs)) < 2:
            return ""
        return self._target(cluster.task_address(job, index), rpc_layer)

    def _target(self, address: str, rpc_layer: str | None) -> str:
        layer = rpc_layer or self.rpc_layer
        return f"{layer}://{address}" if layer and address else address


class SimpleClusterResolver(ClusterResolver):
    """A cluster that is given."""

    def __init__(
        self,
        cluster_spec: ClusterSpec,
        master: str = "",
        task_type: str | None = None,
        task_id: int | None = None,
        environment: str = "",
        num_accelerators: Any = None,
        rpc_layer: str | None = None,
    ) -> None:
        if not isinstance(cluster_spec, ClusterSpec):
            raise TypeError("cluster_spec must be a tf.train.ClusterSpec")
        self._cluster, self._master, self._accelerators = cluster_spec, master, num_accelerators
        self.task_type, self.task_id = task_type, task_id
        self.environment, self.rpc_layer = environment, rpc_layer

    def cluster_spec(self) -> ClusterSpec:
        return self._cluster

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        if task_type is None or task_id is None:
            return self._target(self._master, rpc_layer)
        return self._target(self._cluster.task_address(task_type, task_id), rpc_layer)

    def num_accelerators(
        self, task_type: Any = None, task_id: Any = None, config_proto: Any = None
    ) -> Any:
        """What was given: a count by the type of device."""
        return self._accelerators or {}


def _tf_config() -> dict[str, Any]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"The environment variable TF_CONFIG is not JSON: {error}") from None
    if not isinstance(config, dict):
        raise ValueError(f"The environment variable TF_CONFIG must be an object, not {config!r}")
    return config


class TFConfigClusterResolver(ClusterResolver):
    """The cluster in the environment variable TF_CONFIG."""

    def __init__(
        self,
        task_type: str | None = None,
        task_id: int | None = None,
        rpc_layer: str | None = None,
        environment: str | None = None,
    ) -> None:
        config = _tf_config()
        task = config.get("task", {})
        index = task.get("index") if task_id is None else task_id
        self.task_type = task.get("type") if task_type is None else task_type
        self.task_id = None if index is None else int(index)
        self.rpc_layer, self.environment = rpc_layer or config.get("rpc_layer"), environment or ""

    def cluster_spec(self) -> ClusterSpec:
        return ClusterSpec(_tf_config().get("cluster", {}))

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        return _tf_config().get("session_master") or super().master(task_type, task_id, rpc_layer)
