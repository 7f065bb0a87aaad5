"""The hook that starts all ranks from the same weights."""

from typing import Any

from numbatf.horovod.basics import broadcast_global_variables
from numbatf.supervision.hooks import SessionRunHook


class BroadcastGlobalVariablesHook(SessionRunHook):
    """Gives each new Session the global variables of one rank."""

    def __init__(self, root_rank: int, device: str = "") -> None:
        self.root_rank = root_rank

    def begin(self) -> None:
        self.bcast_op = broadcast_global_variables(self.root_rank)

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self.bcast_op)
