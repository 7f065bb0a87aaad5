"""Chooses the task on which each op runs."""

from collections.abc import Container, Sequence

from numbatf.cluster import pieces
from numbatf.cluster.tasks import Name
from numbatf.graph import dtypes, errors
from numbatf.graph.bodies import CAPTURE
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.ordering import storage_of
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime.settings import Settings

HERE = Name("", -1)
"""The client's own process, which is also any task that it serves and that is its target."""
ANYWHERE = Name("", -2)
"""For an op on scalars, which is not worth a message of its own."""
# These take little of a variable, so they go to it.
_READERS = frozenset({"Gather", "GatherNd", "GatherV2", "Identity", "Rank", "Shape", "Size"})


def is_handle(op: Operation) -> bool:
    """Whether it makes a queue or an accumulator that Sessions share."""
    return bool(op.attrs.get("shared_name")) and op.type in pieces.allowed()


def is_alias(op: Operation) -> bool:
    return "_alias" in op.attrs and not op.control_inputs and op.inputs[0].op.type == "VariableV2"


def variable_of(tensor: Tensor) -> Operation | None:
    """The variable that a tensor stands for, if it is read only where it is used."""
    op = tensor.op.inputs[0].op if is_alias(tensor.op) else tensor.op
    return op if op.type == "VariableV2" else None


class Placement:
    def __init__(
        self, tasks: Sequence[Name], target: Name, is_own: bool, settings: Settings
    ) -> None:
        self._tasks, self._settings = [target, *tasks], settings
        self._own = target if is_own else None
        self._found: dict[str, Name] = {}

    def named_by(self, op: Operation) -> Name:
        """The task of the op's device. Of a job's tasks, the target comes first."""
        if op.device not in self._found:
            asked, is_soft = DeviceSpec.from_string(op.device), self._settings.is_soft
            kinds = None, *(device.device_type for device in self._settings.devices())
            fitting = [
                task
                for task in self._tasks
                if asked.job in (None, task.job) and asked.task in (None, task.number)
                if is_soft or asked.device_type in kinds
            ]
            if not fitting and not is_soft:
                raise errors.InvalidArgumentError(
                    None,
                    op,
                    f"Cannot assign a device for operation {op.name}: it was explicitly assigned "
                    f"to {op.device}, which none of {', '.join(map(str, self._tasks[1:]))} has.",
                )
            # As in TensorFlow, state with no job goes where every client looks for it.
            task = fitting[0] if fitting and asked.job else min(fitting or self._tasks)
            self._found[op.device] = HERE if task == self._own else task
        return self._found[op.device]

    def owner(self, op: Operation) -> Name:
        """Where the state that an op makes lives."""
        is_shared = is_handle(op) or (op.type == "VariableV2" and not hasattr(op, "cell"))
        return self.named_by(op) if is_shared else HERE

    def _holders(self, op: Operation, fed: Container[Tensor]) -> dict[Name, str]:
        """The tasks whose state an op changes or waits on, each with the name of some of it."""
        found = {}
        for each in pieces.inner_ops(op):
            if each.definition.nests or each.definition is CAPTURE:
                continue
            arguments = each.definition.each_input(len(each.inputs))
            for tensor, argument in zip(each.inputs, arguments, strict=False):
                if argument.is_ref or tensor.dtype is dtypes.resource:
                    while tensor.op.definition is CAPTURE:
                        tensor = tensor.op.inputs[0]
                    source = storage_of(tensor)
                    found[HERE if tensor in fed else self.owner(source)] = source.name
        return found

    def task_for(self, op: Operation, fed: Container[Tensor]) -> Name:
        """Beside the state that it touches; else on its device if a task may run it; else HERE."""
        named, holders, obstacle = self.named_by(op), self._holders(op, fed), pieces.obstacle(op)
        if len(holders) > 1:
            raise _unsupported(
                op,
                f"changes {' and '.join(holders.values())}, which are on different tasks. Put "
                "them on one, with tf.device or tf.colocate_with",
            )
        for task, name in holders.items():
            if task != HERE and obstacle is not None:
                raise _unsupported(
                    op,
                    f"must run on {task}, which has {name}, but a task runs no {obstacle.type} "
                    "op for a client",
                )
            return task
        if op.type.startswith("Mutable") and op.device and named != HERE:
            raise _unsupported(op, f"is a table on {named}, but tasks cannot share a table")
        if obstacle is not None or any(y.dtype is dtypes.resource for y in op.outputs):
            return HERE
        read = [v for x in op.inputs if x not in fed and (v := variable_of(x)) is not None]
        if read and op.type in _READERS and variable_of(op.inputs[0]) is read[0]:
            return self.owner(read[0])
        if not op.definition.stateful and all(x.sizes == () for x in (*op.inputs, *op.outputs)):
            return self.owner(read[0]) if read else ANYWHERE
        return named if DeviceSpec.from_string(op.device).job else HERE


def _unsupported(op: Operation, text: str) -> Exception:
    return errors.UnimplementedError(None, op, f"{op.name} {text}.")
