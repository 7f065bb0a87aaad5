"""Describing a cluster, and laying a graph out on it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numbatf.formats import messages
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.tensor import Operation

__all__ = ["ClusterSpec", "replica_device_setter"]

_HOLDS_STATE = (
    "MutableDenseHashTableV2",
    "MutableHashTableOfTensorsV2",
    "MutableHashTableV2",
    "VarHandleOp",
    "Variable",
    "VariableV2",
)


class ClusterSpec:
    """The address of each task of each job. A job is a list, or a dict by the task's index."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster.as_dict()
        elif not isinstance(cluster, Mapping):
            proto = messages.accept(cluster, "ClusterDef", "cluster, unless it is a dict,")
            cluster = {job.name: dict(job.tasks) for job in proto.job}
        self._jobs: dict[str, dict[int, str]] = {}
        for name, tasks in cluster.items():
            if not isinstance(tasks, list | tuple | Mapping):
                raise TypeError(f"The tasks of job {name!r} must be a list or a dict of addresses")
            self._jobs[name] = dict(tasks if isinstance(tasks, Mapping) else enumerate(tasks))

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClusterSpec) and self._jobs == other._jobs

    def __repr__(self) -> str:
        return f"ClusterSpec({self.as_dict()!r})"

    @property
    def jobs(self) -> list[str]:
        return list(self._jobs)

    def _tasks(self, job_name: str) -> dict[int, str]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._jobs[job_name]

    def num_tasks(self, job_name: str) -> int:
        """How many tasks a job has."""
        return len(self._tasks(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        """The indices of a job's tasks, in order."""
        return sorted(self._tasks(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        """The address of one task."""
        if task_index not in self._tasks(job_name):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return self._jobs[job_name][task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """A job's addresses by index, with None where there is no task."""
        tasks = self._tasks(job_name)
        return [tasks.get(at) for at in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        """Each job's addresses: as a list, or as a dict if its indices have gaps."""
        lists = {name: self.job_tasks(name) for name in self._jobs}
        return {name: dict(self._jobs[name]) if None in x else x for name, x in lists.items()}

    def as_cluster_def(self) -> Any:
        """The cluster as a ClusterDef."""
        jobs = [{"name": name, "tasks": tasks} for name, tasks in sorted(self._jobs.items())]
        return messages.ClusterDef(job=jobs)


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str = "/job:ps",
    worker_device: str = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Sequence[str] | None = None,
    ps_strategy: Callable[[Operation], int] | None = None,
) -> Callable[[Operation], str] | None:
    """A function for `tf.device` that deals the variables out to the parameter servers.

    All else goes to `worker_device`. Without parameter servers the result is None.
    """
    server = DeviceSpec.from_string(ps_device)
    if cluster is not None:
        ps_tasks = len(ClusterSpec(cluster).as_dict().get(server.job or "", ()))
    if not ps_tasks:
        return None
    if ps_strategy is not None and not callable(ps_strategy):
        raise TypeError("ps_strategy must be callable")
    turns = itertools.cycle(range(ps_tasks))

    def choose(op: Operation) -> str:
        if op.device and not merge_devices:
            return op.device
        asked, given = (
            DeviceSpec.from_string(op.device),
            DeviceSpec.from_string(worker_device or ""),
        )
        if op.type in (_HOLDS_STATE if ps_ops is None else ps_ops):
            given = server
            if server.job and asked.job in (None, server.job):
                given = server.replace(task=next(turns) if ps_strategy is None else ps_strategy(op))
        return given.make_merged_spec(asked).to_string()

    return choose
