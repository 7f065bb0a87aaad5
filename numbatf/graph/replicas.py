"""Which distribution strategy, and which of its replicas, a thread is building or running for."""

import threading
from typing import Any


class _Current(threading.local):
    strategy: Any = None
    replica: Any = None
    """The ReplicaContext, inside `strategy.run`."""


current = _Current()


def count() -> int:
    """How many replicas take each step together."""
    return 1 if current.strategy is None else current.strategy.num_replicas_in_sync


def has_peers() -> bool:
    """Whether this is one of several replicas, so that a trace made elsewhere does not suit it."""
    return current.replica is not None and current.replica.num_replicas_in_sync > 1
