"""SyncReplicasOptimizer: workers that take each step together, through parameter servers."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from numbatf import ops
from numbatf.graph import errors
from numbatf.graph.graph import get_default_graph
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Operation
from numbatf.pipelines.accumulators import ConditionalAccumulator, SparseConditionalAccumulator
from numbatf.pipelines.queues import FIFOQueue
from numbatf.supervision.hooks import SessionRunHook
from numbatf.train.optimizer import Optimizer
from numbatf.train.wrapping import WrappingOptimizer

__all__ = ["SyncReplicasOptimizer"]

_ENDINGS = errors.CancelledError, errors.AbortedError, errors.UnavailableError


class _ChiefRunner:
    """Applies the mean gradient again and again, as a QueueRunner would.

    Its thread ends with the Session. No Coordinator joins it, since the gradients that it waits
    for at the end never come.
    """

    name = "sync_replicas"

    def __init__(self, step: Operation) -> None:
        self.enqueue_ops = [step]

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        thread = threading.Thread(target=self._run, args=(sess, coord), daemon=True)
        if start:
            thread.start()
        return [] if start else [thread]

    def _run(self, session: Any, coord: Any) -> None:
        try:
            while coord is None or not coord.should_stop():
                session.run(self.enqueue_ops)
        except _ENDINGS:
            return  # the training loop meets the same fault, and can recover from it
        except Exception as error:
            if session._closed:
                return
            if coord is None:
                raise
            coord.request_stop(error)


class SyncReplicasOptimizer(WrappingOptimizer):
    """Applies the mean of `replicas_to_aggregate` gradients at each step, and drops stale ones.

    A worker's training op hands its gradients in, and waits for a token. The chief applies them
    and gives out the tokens: see `make_session_run_hook`.
    """

    def __init__(
        self,
        opt: Optimizer,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        super().__init__(opt, name)
        self._required = replicas_to_aggregate
        self._tokens_per_step = max(total_num_replicas or 0, replicas_to_aggregate)
        self._averages, self._averaged = variable_averages, variables_to_average
        self._runner: _ChiefRunner | None = None

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        """A worker's training op."""
        pairs, graph = list(grads_and_vars), get_default_graph()
        if not pairs:
            raise ValueError("Must supply at least one variable")
        if global_step is None:
            raise ValueError("Global step is required to check staleness")
        with graph.colocate_with(ops.no_op()):
            keys, dtype = [GraphKeys.LOCAL_VARIABLES], global_step.dtype.base_dtype
            own_step = ops.Variable(0, False, keys, name="sync_rep_local_step", dtype=dtype)
        self.local_step_init_op = ops.assign(own_step, global_step)
        self.ready_for_local_init_op = ops.report_uninitialized_variables(ops.global_variables())
        given, means, starts = [], [], [self.local_step_init_op]
        with ops.name_scope(None, self._name):
            for gradient, variable in (pair for pair in pairs if pair[0] is not None):
                with graph.colocate_with(variable):
                    accumulator, give, mean = self._accumulated(gradient, variable, own_step)
                    starts.append(accumulator.set_global_step(global_step))
                given.append(give)
                means.append((mean, variable))
            with graph.device(global_step.device), ops.name_scope(""):
                update = self._opt.apply_gradients(means, global_step)
            with graph.colocate_with(global_step):
                self._step = global_step
                self._tokens = FIFOQueue(-1, dtype, (), shared_name="sync_token_q")
                with ops.control_dependencies([update]):
                    step = self._enqueue(self._tokens_per_step)
                with ops.control_dependencies(given):
                    token = self._tokens.dequeue()
            if self._averages is not None:
                with ops.control_dependencies([step]), ops.name_scope(""):
                    step = self._averages.apply(self._averaged)
        self.chief_init_op, self._runner = ops.group(*starts), _ChiefRunner(step)
        return ops.assign(own_step, token, name=name)

    def _accumulated(self, gradient: Any, variable: Any, step: Any) -> tuple[Any, Operation, Any]:
        described = gradient.dtype, variable.shape, f"{variable.name}/grad_accum"
        if isinstance(gradient, ops.IndexedSlices):
            rows = SparseConditionalAccumulator(*described)
            give = rows.apply_indexed_slices_grad(gradient, step)
            return rows, give, rows.take_indexed_slices_grad(self._required)
        whole = ConditionalAccumulator(*described)
        return whole, whole.apply_grad(gradient, step), whole.take_grad(self._required)

    def _enqueue(self, count: int) -> Operation:
        with get_default_graph().colocate_with(self._step):
            return self._tokens.enqueue_many([ops.fill([count], self._step.read_value())])

    def get_chief_queue_runner(self) -> Any:
        """What the chief must start, to apply the gradients."""
        if self._runner is None:
            raise ValueError("Call apply_gradients or minimize first.")
        return self._runner

    def get_init_tokens_op(self, num_tokens: int = -1) -> Operation:
        """An op that gives out the first tokens, by default `replicas_to_aggregate` of them."""
        self.get_chief_queue_runner()
        return self._enqueue(self._required if num_tokens == -1 else num_tokens)

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        """The hook that does the chief's or another worker's part in a MonitoredSession."""
        return _Hook(self, is_chief, num_tokens)


class _Hook(SessionRunHook):
    def __init__(self, optimizer: SyncReplicasOptimizer, is_chief: bool, tokens: int) -> None:
        self._optimizer, self._is_chief, self._tokens = optimizer, is_chief, tokens

    def begin(self) -> None:
        self._runner = self._optimizer.get_chief_queue_runner()
        if self._is_chief:
            self._first_tokens = self._optimizer.get_init_tokens_op(self._tokens)
            self._last_tokens = self._optimizer._enqueue(2 * self._optimizer._tokens_per_step)

    def after_create_session(self, session: Any, coord: Any) -> None:
        if not self._is_chief:
            session.run(self._optimizer.local_step_init_op)
            return
        session.run(self._optimizer.chief_init_op)
        session.run(self._first_tokens)
        self._runner.create_threads(session, coord, start=True)

    def end(self, session: Any) -> None:
        """Frees the workers that wait for a step which will not be taken."""
        if self._is_chief:
            with suppress(*_ENDINGS):
                session.run(self._last_tokens)
