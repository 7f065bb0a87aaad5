"""Runs a function once for each replica of this process, stopping all at each `merge_call`.

Each replica has a thread, only so that it can be suspended: one runs at a time, always in the same
order. Inside a tf.function this happens while tracing, and the result is one plan.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from numbatf import ops
from numbatf.distribute.values import part_of, regrouped
from numbatf.graph import defaults, replicas
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.scopes import name_scope
from numbatf.ops.variable_options import creators


@contextmanager
def acting_as(strategy: Any, replica: Any) -> Iterator[None]:
    """Sets this thread's strategy and replica, for a block."""
    current = replicas.current
    outer = current.strategy, current.replica
    current.strategy, current.replica = strategy, replica
    try:
        yield
    finally:
        current.strategy, current.replica = outer


class _Abandoned(BaseException):
    """Unwinds a replica when another has failed."""


class Turn(threading.Thread):
    """One replica's call."""

    def __init__(self, context: Any, call: Callable[[], Any]) -> None:
        super().__init__(daemon=True)
        self.context, self._call, context._turn = context, call, self
        self.graph = get_default_graph()
        self._inherited = [
            (local, {key: x.copy() if type(x) is list else x for key, x in vars(local).items()})
            for local in (defaults.stacks, self.graph.scopes, creators)
        ]
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self.request: Any = None
        self.reply: Any = None
        self.error: BaseException | None = None
        self.controls: tuple[Any, ...] = ()
        self.is_over = False

    def run(self) -> None:
        for local, values in self._inherited:
            vars(local).update(values)
        try:
            self._await()
            with acting_as(self.context.strategy, self.context):
                self.reply = self._call()
        except BaseException as error:
            self.error = error
        self.is_over = True
        self._paused.release()

    def _await(self) -> None:
        self._go.acquire()
        if self.error is not None:
            raise self.error

    def step(self) -> None:
        """Lets the replica go on until its next merge, or its end."""
        self._go.release()
        self._paused.acquire()

    def merge(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """In the replica's thread: waits for the others, and gives its part of the result."""
        if get_default_graph() is not self.graph:
            raise RuntimeError(
                "Replicas cannot meet inside a cond or a loop of the function that strategy.run "
                "was given. Move the all_reduce or apply_gradients out of it."
            )
        self.request, self.controls = (function, (args, kwargs)), self.graph.scopes.controls
        self._paused.release()
        self._await()
        return self.reply


def _sharing_variables(turns: Sequence[Turn]) -> Callable[..., Any]:
    """A creator by which later replicas get the variables that the first one made."""
    made: dict[Any, list[Any]] = {}
    taken: dict[Any, int] = {}

    def create(make: Callable[..., Any], **arguments: Any) -> Any:
        turn, name = threading.current_thread(), arguments.get("name")
        if replicas.current.replica is None:
            return make(**arguments)
        known = made.setdefault(name, [])
        at = taken[turn, name] = taken.get((turn, name), -1) + 1
        if turn is not turns[0] and at < len(known):
            return known[at]
        known.append(make(**arguments))
        return known[-1]

    return create


def _scoped(graph: Graph, at: int, call: Callable[[], Any]) -> Callable[[], Any]:
    """In a TensorFlow 1 graph, `get_variable` finds what the first replica made."""
    if graph.orders_effects:
        return call
    scope = ops.get_variable_scope()

    def scoped() -> Any:
        with (
            ops.variable_scope(scope, reuse=bool(at) or None, auxiliary_name_scope=False),
            name_scope(f"replica_{at}") if at else nullcontext(),
        ):
            return call()

    return scoped


def take_turns(contexts: Sequence[Any], calls: Sequence[Callable[[], Any]]) -> Any:
    """Makes each replica's call. Gives their results as one nest."""
    turns: list[Turn] = []
    graph = get_default_graph()
    with ops.variable_creator_scope(_sharing_variables(turns)):
        for at, (context, call) in enumerate(zip(contexts, calls, strict=True)):
            turns.append(Turn(context, _scoped(graph, at, call)))
            turns[-1].start()
    try:
        while True:
            for turn in turns:
                turn.step()
                if turn.error is not None:
                    raise turn.error
            if all(turn.is_over for turn in turns):
                return regrouped([turn.reply for turn in turns])
            if any(turn.is_over for turn in turns):
                raise RuntimeError("Some replicas made a different number of calls of merge_call")
            args, kwargs = regrouped([turn.request[1] for turn in turns])
            with graph.scopes.setting(controls=tuple(x for turn in turns for x in turn.controls)):
                merged = turns[0].request[0](contexts[0].strategy, *args, **kwargs)
            for at, turn in enumerate(turns):
                turn.reply = part_of(merged, at)
    finally:
        for turn in turns:
            turn.error = _Abandoned()
            turn._go.release()
            turn.join()
