"""Orders the values and groups them into steps: one fused loop, or one call, each."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from numbatf.ir import values as nodes
from numbatf.ir.values import Map, Put, Reduce, Shape, Take, Value, View
from numbatf.ir.views import holder, is_whole
from numbatf_kernels import debug
from numbatf_kernels.memory import c_strides, merge_axes

# Past this a loop runs out of registers, and is slow to compile and unlikely to be met again.
_MOST_MEMBERS = 64
LOOPS = Map, Take, Reduce, Put
_FIRST_IN_STEP = {Map: 0, Reduce: 0, Take: 1, Put: 1}
_NO_STEP = View, nodes.Result, nodes.Constant, nodes.Input, nodes.Empty, nodes.Counter


@dataclass(eq=False)
class Group:
    """Nodes that one loop computes together, at one flat index. Or one node of another kind.

    The members may differ in shape. `cuts` are the numbers of elements at which some walk changes
    its stride; the loop has one axis for each, so each must divide the next.
    """

    position: int
    members: list[Value]
    size: int = 0
    cuts: set[int] = field(default_factory=set)
    reduction: list[tuple[int, int]] | None = None

    @property
    def is_loop(self) -> bool:
        return isinstance(self.members[0], LOOPS)

    @property
    def shape(self) -> Shape:
        cuts = sorted({1, *self.cuts, self.size}, reverse=True)
        return tuple(outer // inner for outer, inner in itertools.pairwise(cuts))

    def absorb(self, other: "Group") -> bool:
        cuts = sorted(self.cuts | other.cuts)
        fits = (
            len(self.members) + len(other.members) <= _MOST_MEMBERS
            and not any(outer % inner for inner, outer in itertools.pairwise(cuts))
            and (None in (self.reduction, other.reduction) or self.reduction == other.reduction)
        )
        if fits:
            self.members += other.members
            self.cuts, self.reduction = set(cuts), self.reduction or other.reduction
        return fits


def reads(node: Value) -> list[tuple[Value, bool]]:
    """Each node that this one reads, and whether it reads it only at the loop's own index."""
    first, found = _FIRST_IN_STEP.get(type(node), len(node.inputs)), []
    for at, operand in enumerate(node.inputs):
        if type(operand) is View:
            found.append((operand.inputs[0], at >= first and is_whole(operand)))
        else:
            found.append((operand, at >= first))
    return found


def own_walk(node: Value) -> tuple[Shape, Shape]:
    """The shape that a node loops over, and its strides through what it takes from or fills."""
    if isinstance(node, Reduce):
        steps = c_strides(node.shape)
        return node.inputs[0].shape, tuple(
            step * (at not in node.axes) for at, step in enumerate(steps)
        )
    if isinstance(node, Take | Put):
        return node.inputs[1].shape, node.strides
    return node.shape, c_strides(node.shape)


def step_of(value: Value) -> Value:
    """The node whose step computes a value."""
    return value.inputs[0] if isinstance(value, nodes.Result) else value


def before_checks(roots: Sequence[Value]) -> set[Value]:
    """The checks among the roots, and all that they need."""
    return set(nodes.ancestry(root for root in roots if root.has_effects))


def fuse(roots: Sequence[Value], stored: Collection[Value] = ()) -> list[Group]:
    """The steps that compute `roots`, in order. `stored` values will overwrite variables."""
    # Checks go as early as they can, so that a run which fails has not yet changed a variable.
    early = before_checks(roots)
    # Writes into a buffer go as late as they can, so that they follow the reads and need no copy.
    everything = nodes.ancestry(roots)
    late: set[Value] = set()
    # Arithmetic on a loop's counter goes first, so that it holds no larger loop back.
    scalars = {node for node in everything if not node.inputs and node.size == 1}
    for node in everything:
        if isinstance(node, Map) and node not in stored and scalars.issuperset(node.inputs):
            scalars.add(node)
        if (isinstance(node, Put) and node in stored) or not late.isdisjoint(node.inputs):
            late.add(node)
    order = [node for node in everything if not isinstance(node, _NO_STEP)]
    order.sort(key=lambda node: (node not in early, node not in scalars, node in late))
    if not debug.fuses:
        return list(itertools.starmap(_alone, enumerate(order)))
    group_of = _sink(order)
    return _hoist(
        sorted(set(group_of.values()), key=lambda group: group.position), group_of, stored
    )


def _alone(position: int, node: Value) -> Group:
    group = Group(position, [node])
    if group.is_loop:
        walks = [own_walk(node)]
        views = node.inputs[1:] if isinstance(node, Put) else node.inputs
        walks += [(view.shape, view.strides) for view in views if isinstance(view, View)]
        for walk in walks:
            lengths = [length for length, _ in reversed(merge_axes(*walk))]
            group.cuts.update(itertools.accumulate(lengths, operator.mul))
        group.size = max(group.cuts, default=1)
        group.reduction = merge_axes(*walks[0]) if isinstance(node, Reduce) else None
    return group


def _sink(order: list[Value]) -> dict[Value, Group]:
    """Each elementwise node joins the loop that first needs it, if that reads it in step."""
    group_of: dict[Value, Group] = {}
    users: dict[Value, list[tuple[Group, bool]]] = defaultdict(list)
    overwritten: dict[Value, int] = {}
    for position in reversed(range(len(order))):
        node = order[position]
        group = _alone(position, node)
        if isinstance(node, Map | Take) and users[node]:
            first = min((user for user, _ in users[node]), key=lambda user: user.position)
            in_step = all(in_step for user, in_step in users[node] if user is first)
            # A `Put` can work in place only if nothing in or after its loop reads its base.
            limit = min(overwritten.get(source, len(order)) for source, _ in reads(node))
            if in_step and first.position < limit and first.absorb(group):
                group = first
        if isinstance(node, Put) and not node.inputs[0].is_constant:
            overwritten[holder(node.inputs[0])] = position
        group_of[node] = group
        for source, in_step in reads(node):
            users[source].append((group, in_step))
    return group_of


def _hoist(
    groups: list[Group], group_of: dict[Value, Group], stored: Collection[Value]
) -> list[Group]:
    """Each loop joins the last one that it depends on, if it reads that one in step."""
    kept = []
    readers: dict[Value, list[Value]] = defaultdict(list)
    for node in group_of:
        for source, _ in reads(node):
            readers[source].append(node)
    checked = max((group.position for group in groups if group.members[0].has_effects), default=-1)

    def may_write_in(node: Value, last: Group) -> bool:
        """Whether a node can run as early as `last`, without overwriting what is still needed."""
        if not isinstance(node, Put):
            return node not in stored
        others = [other for other in readers[holder(node.inputs[0])] if other is not node]
        is_free = all(group_of[other].position < last.position for other in others)
        return is_free and last.position > checked

    for group in groups:
        sources = [
            (group_of.get(step_of(source)), source, in_step)
            for node in group.members
            for source, in_step in reads(node)
        ]
        earlier = [other for other, _, _ in sources if other is not None and other is not group]
        last = max(earlier, key=lambda other: other.position, default=None)
        if (
            last is not None
            and group.is_loop
            and all(may_write_in(node, last) for node in group.members)
            and all(
                ok and isinstance(node, Map | Take) for other, node, ok in sources if other is last
            )
            and _can_share(group, last)
            and last.absorb(group)
        ):
            group_of.update(dict.fromkeys(group.members, last))
        else:
            kept.append(group)
    for group in kept:
        group.members.sort(key=lambda node: node.serial)
    return kept


def _can_share(group: Group, other: Group) -> bool:
    """A scatter makes its loop scalar, and no `Put` may share one with a reader of its base."""
    puts = [node for node in (*group.members, *other.members) if isinstance(node, Put)]
    bases = {holder(put.inputs[0]) for put in puts if not put.inputs[0].is_constant}
    read = [source for node in (*group.members, *other.members) for source, _ in reads(node)]
    is_plain = all(holder(offset).size == 1 for put in puts for offset in put.inputs[2:])
    return is_plain and sum(source in bases for source in read) <= len(bases)
