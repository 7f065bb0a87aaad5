"""A dataset's options. All are hints: elements always come in order."""

from __future__ import annotations

import copy
import enum
from typing import Any, ClassVar

from numbatf.graph import behaviour


class AutoShardPolicy(enum.IntEnum):
    """How a dataset is shared among workers."""

    OFF, AUTO, FILE, DATA, HINT = range(-1, 4)


class ExternalStatePolicy(enum.Enum):
    """What saving an iterator does about state that it cannot save."""

    WARN, IGNORE, FAIL = range(3)


class _Group:
    """Has the attributes in `_NAMES`, which are None until they are set, and the `_GROUPS`."""

    _NAMES: ClassVar[str] = ""
    _GROUPS: ClassVar[dict[str, type]] = {}

    def __init__(self) -> None:
        vars(self).update(dict.fromkeys(self._NAMES.split()))
        vars(self).update((name, kind()) for name, kind in self._GROUPS.items())

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self):
            raise AttributeError(f"{type(self).__name__} has no option {name!r}")
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def _merged(self, other: _Group) -> Any:
        merged = copy.copy(self)
        for name, new in vars(other).items():
            old = vars(self)[name]
            if name in self._GROUPS:
                new = old._merged(new)
            elif None not in (old, new) and old != new and not behaviour.resource_variables:
                raise ValueError(f"Cannot merge incompatible values ({old} and {new}) of {name}")
            setattr(merged, name, old if new is None else new)
        return merged


class MapVectorizationOptions(_Group):
    """Whether maps take many elements at once. They do whenever they can."""

    _NAMES = "enabled use_choose_fastest"


class OptimizationOptions(_Group):
    """TensorFlow's rewrites of a pipeline."""

    _NAMES = """
        apply_default_optimizations autotune autotune_algorithm autotune_buffers autotune_cpu_budget
        filter_fusion filter_with_random_uniform_fusion hoist_random_uniform map_and_batch_fusion
        map_and_filter_fusion map_fusion map_parallelization noop_elimination parallel_batch
        shuffle_and_repeat_fusion filter_parallelization inject_prefetch seq_interleave_prefetch
    """
    _GROUPS: ClassVar = {"map_vectorization": MapVectorizationOptions}


class ThreadingOptions(_Group):
    """The sizes of TensorFlow's pools of threads."""

    _NAMES = "max_intra_op_parallelism private_threadpool_size"


class DistributeOptions(_Group):
    """How a dataset is shared among workers."""

    _NAMES = "auto_shard auto_shard_policy num_devices"


class AutotuneOptions(_Group):
    """How TensorFlow tunes its threads and buffers."""

    _NAMES = "autotune_algorithm cpu_budget enabled initial_parallelism min_parallelism ram_budget"


class Options(_Group):
    """Hints for `Dataset.with_options`."""

    _NAMES = """
        dataset_name experimental_deterministic experimental_external_state_policy
        experimental_slack experimental_stateful_whitelist experimental_symbolic_checkpoint
        experimental_warm_start
    """
    _NEW_NAMES: ClassVar = {"deterministic", "threading"}
    _GROUPS: ClassVar = {
        "autotune": AutotuneOptions,
        "experimental_distribute": DistributeOptions,
        "experimental_optimization": OptimizationOptions,
        "experimental_threading": ThreadingOptions,
    }

    def __getattr__(self, name: str) -> Any:
        if name not in self._NEW_NAMES:
            raise AttributeError(f"Options has no option {name!r}")
        return getattr(self, f"experimental_{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(f"experimental_{name}" if name in self._NEW_NAMES else name, value)

    def merge(self, options: Options) -> Options:
        """New options, with what either has set. In TensorFlow 1 they must not disagree."""
        if not isinstance(options, Options):
            raise TypeError(f"Expected tf.data.Options, not {options!r}")
        return self._merged(options)
