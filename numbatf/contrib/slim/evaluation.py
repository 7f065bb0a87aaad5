"""slim.evaluation: running metrics on checkpoints, and writing their summaries."""

from collections.abc import Callable
from typing import Any

from numbatf import summary
from numbatf.checkpoints.saver import Saver
from numbatf.checkpoints.state import checkpoints_iterator, wait_for_new_checkpoint
from numbatf.supervision import Scaffold, SessionRunHook, evaluating
from numbatf.supervision.supervisor import USE_DEFAULT, is_default

__all__ = ["checkpoints_iterator", "evaluate_once", "evaluation_loop", "wait_for_new_checkpoint"]


def _hooks(num_evals: Any, logdir: Any, summary_op: Any, feeds: Any) -> list[SessionRunHook]:
    hooks: list[SessionRunHook] = [evaluating.StopAfterNEvalsHook(num_evals)]
    summary_op = summary.merge_all() if is_default(summary_op) else summary_op
    if summary_op is not None:
        hooks.append(evaluating.SummaryAtEndHook(logdir, None, summary_op, feeds))
    return hooks


def _saver(variables: Any) -> Saver | None:
    return None if variables is None else Saver(variables)


def evaluate_once(
    master: str,
    checkpoint_path: Any,
    logdir: Any,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Any = None,
) -> Any:
    """Restores a checkpoint, runs `eval_op` `num_evals` times, and returns `final_op`'s value.

    The summaries go to `logdir`. `initial_op` runs only if `checkpoint_path` is None.
    """
    return evaluating.evaluate_once(
        checkpoint_path,
        master,
        Scaffold(initial_op, initial_op_feed_dict, saver=_saver(variables_to_restore)),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        [*_hooks(num_evals, logdir, summary_op, summary_op_feed_dict), *(hooks or ())],
        session_config,
    )


def evaluation_loop(
    master: str,
    checkpoint_dir: Any,
    logdir: Any,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Callable[..., Any] | None = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    hooks: Any = None,
) -> Any:
    """`evaluate_once` for each new checkpoint in a folder. Returns the last result.

    It ends after `max_number_of_evaluations`, or when none comes for `timeout` seconds.
    """
    return evaluating.evaluate_repeatedly(
        checkpoint_dir,
        master,
        Scaffold(initial_op, initial_op_feed_dict, init_fn, saver=_saver(variables_to_restore)),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        eval_interval_secs,
        [*_hooks(num_evals, logdir, summary_op, summary_op_feed_dict), *(hooks or ())],
        session_config,
        max_number_of_evaluations,
        timeout,
        timeout_fn,
    )
