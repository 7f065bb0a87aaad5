"""Random graphs, each built beside its values and gradients in float64 NumPy."""

import math
from collections import defaultdict

import numpy as np

import numbatf as tf

LENGTHS = [1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 15, 16, 17, 33, 64, 130]
MOST_ELEMENTS = 20_000


class Node:
    """A tensor, its true value, and for each operand how a gradient passes back to that."""

    def __init__(self, tensor, value, *edges):
        self.tensor, self.value, self.edges = tensor, np.asarray(value, float), edges
        self.shape, self.rank = self.value.shape, self.value.ndim


class Unsuitable(Exception):
    """This op does not fit these operands."""


def need(condition):
    if not condition:
        raise Unsuitable


def moved(tensor, move, *nodes):
    """An op that only moves elements. Moving their numbers shows where each one goes."""
    ends = np.cumsum([1] + [node.value.size for node in nodes])  # number 0 is padding
    spans = [
        np.arange(a, b).reshape(n.shape) for n, a, b in zip(nodes, ends, ends[1:], strict=False)
    ]
    sources = np.asarray(move(*spans))
    flat = np.concatenate([[0], *(node.value.ravel() for node in nodes)])

    def back(span):
        return lambda dy: np.bincount(sources.ravel(), np.ravel(dy), ends[-1])[span]

    return Node(tensor, flat[sources], *zip(nodes, map(back, spans), strict=True))


def spread(node, shape):
    return moved(None, lambda x: np.broadcast_to(x, shape), node)


def mapped(tensor, value, *slopes):
    """An elementwise op, from (operand, partial derivative) pairs."""
    edges = [(spread(node, np.shape(value)), lambda dy, k=k: dy * k) for node, k in slopes]
    return Node(tensor, value, *edges)


class RandomGraph:
    def __init__(self, seed, steps, dtype):
        self.random, self.dtype = np.random.default_rng(seed), dtype
        self.nodes, self.leaves, self.feeds = [], [], {}
        self.variables, self.writes = {}, {}  # each variable's node, and its last write
        self.depth = 0  # of branches
        self.leaf(self.lengths(self.pick([1, 2, 2, 3, 3, 4])))
        self.grow(steps)

    def grow(self, steps):
        kinds = [self.unary, self.binary, self.binary, self.binary, self.select, self.reduce]
        kinds += [self.reduce, self.transpose, self.reshape, self.slice, self.concat, self.gather]
        kinds += [self.rearrange, self.matmul, self.along, self.write, self.write]
        kinds += [self.cond, self.loop]
        while steps:
            try:
                node = self.pick(kinds)(self.operand())
            except Unsuitable:
                continue
            if node.value.size <= MOST_ELEMENTS:
                self.nodes.append(self.bounded(node))
                steps -= 1

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def chance(self, share=0.5):
        return bool(self.random.random() < share)

    def lengths(self, rank):
        shape = [0 if self.chance(0.01) else self.pick(LENGTHS) for _ in range(rank)]
        return shape if math.prod(shape) <= MOST_ELEMENTS // 2 else self.lengths(rank)

    def axis(self, x):
        need(x.rank)
        return int(self.random.integers(x.rank))

    def operand(self):
        return self.pick(self.nodes[-self.pick([1, 1, 3, 100]) :])

    def leaf(self, shape):
        need(math.prod(shape) <= MOST_ELEMENTS and not self.depth)
        value = np.asarray(self.random.uniform(-1, 1, shape), self.dtype)
        kind = self.pick(["fed", "fed", "variable", "variable", "constant"])
        if kind == "fed":
            tensor = tf.placeholder(self.dtype, [n if self.chance() else None for n in shape])
            self.feeds[tensor] = value
        elif kind == "variable":
            variable = tf.Variable(value, use_resource=self.chance(0.3))
            tensor = tf.identity(variable)
        else:
            tensor = tf.constant(value)
        node = Node(tensor, value)
        if kind == "variable":
            self.variables[variable] = node
        self.leaves.append(node)
        self.nodes.append(node)
        return node

    def find(self, fits, shape):
        """An earlier node that fits, or else a new leaf."""
        found = [node for node in self.nodes if fits(node.shape)]
        return self.pick(found) if found and self.chance(0.7) else self.leaf(shape)

    def like(self, shape):
        return self.find(lambda other: other == tuple(shape), shape)

    def broadcasting_with(self, x):
        def fits(shape):
            pairs = zip(shape[::-1], x.shape[::-1], strict=False)
            return all(a == b or 1 in (a, b) for a, b in pairs) and (
                math.prod(np.broadcast_shapes(shape, x.shape)) <= MOST_ELEMENTS
            )

        shape = [self.pick([n, n, 1] if n != 1 else [1, 3]) for n in x.shape]
        return self.find(fits, shape[self.pick([0, 0, 1, 2]) :])

    def bounded(self, x):
        """Keeps values near 1, so that one tolerance suits them all."""
        largest = np.abs(x.value).max(initial=0)
        scale = 2.0 ** -math.ceil(math.log2(largest)) if largest > 4 else None
        return mapped(x.tensor * scale, x.value * scale, (x, scale)) if scale else x

    def clear_of(self, gaps):
        """Rounding must not be able to change a comparison."""
        need(np.abs(gaps).min(initial=1) > {"float32": 1e-4, "float64": 1e-10}[self.dtype])

    def unary(self, x, name=None):
        t, v = x.tensor, x.value
        other = "float64" if self.dtype == "float32" else self.dtype
        name = name or self.pick(
            ["tanh", "exp", "square", "negative", "relu", "abs", "rsqrt", "cast"]
        )
        if name in ("relu", "abs"):
            self.clear_of(v)
        build, value, slope = {
            "tanh": (tf.tanh, np.tanh(v), np.cosh(v) ** -2),
            "exp": (tf.exp, np.exp(v), np.exp(v)),
            "square": (tf.square, v * v, 2 * v),
            "negative": (tf.negative, -v, -1),
            "relu": (tf.nn.relu, v * (v > 0), v > 0),
            "abs": (tf.abs, abs(v), np.sign(v)),
            "rsqrt": (lambda t: tf.rsqrt(t * t + 1), (v * v + 1) ** -0.5, -v * (v * v + 1) ** -1.5),
            "cast": (lambda t: tf.cast(tf.cast(t, other) + 0.5, self.dtype), v + 0.5, 1),
        }[name]
        return mapped(build(t), value, (x, slope))

    def binary(self, x):
        x, y = [x, self.broadcasting_with(x)][:: self.pick([1, -1])]
        name = self.pick(["add", "add", "subtract", "multiply", "multiply", "divide", "maximum"])
        return self.combine(name, x, y)

    def combine(self, name, x, y):
        a, b = x.value, y.value
        if name == "maximum":
            self.clear_of(a - b)
        build, value, da, db = {
            "add": (tf.add, a + b, 1, 1),
            "subtract": (tf.subtract, a - b, 1, -1),
            "multiply": (tf.multiply, a * b, b, a),
            "divide": (lambda p, q: p / (q + 5), a / (b + 5), 1 / (b + 5), -a / (b + 5) ** 2),
            "maximum": (tf.maximum, np.maximum(a, b), a > b, a < b),
        }[name]
        return mapped(build(x.tensor, y.tensor), value, (x, da), (y, db))

    def select(self, x):
        y, test = self.like(x.shape), self.like(x.shape)
        self.clear_of(test.value)
        chosen = test.value > 0
        tensor = tf.where(test.tensor > 0, x.tensor, y.tensor)
        return mapped(tensor, np.where(chosen, x.value, y.value), (x, chosen), (y, ~chosen))

    def reduce(self, x):
        axes = tuple(axis for axis in range(x.rank) if self.chance())
        name, keep = self.pick(["sum", "sum", "mean", "max"]), self.chance()
        need(axes and (x.value.size or name == "sum"))
        kept = getattr(np, name)(x.value, axes, keepdims=True)
        slope = np.ones(x.shape) * (kept.size / x.value.size if name == "mean" else 1)
        if name == "max":
            slope = x.value == kept
            need(slope.sum() == kept.size)
            self.clear_of((x.value - kept)[~slope])
        tensor = getattr(tf, f"reduce_{name}")(x.tensor, axes, keep)
        value = kept if keep else kept.squeeze(axes)
        return Node(tensor, value, (x, lambda dy: np.reshape(dy, kept.shape) * slope))

    def along(self, x):
        axis = self.axis(x)
        need(x.value.size)
        if self.chance():
            edge = x, lambda dy: np.flip(np.flip(dy, axis).cumsum(axis), axis)
            return Node(tf.cumsum(x.tensor, axis), x.value.cumsum(axis), edge)
        y = np.exp(x.value) / np.exp(x.value).sum(axis, keepdims=True)
        edge = x, lambda dy: y * (dy - (dy * y).sum(axis, keepdims=True))
        return Node(tf.nn.softmax(x.tensor, axis), y, edge)

    def transpose(self, x):
        need(x.rank > 1)
        order = self.random.permutation(x.rank).tolist()
        return moved(tf.transpose(x.tensor, order), lambda v: v.transpose(order), x)

    def reshape(self, x):
        need(x.value.size)
        shape, rest = [], x.value.size
        for _ in range(self.pick([0, 1, 1, 2, 3])):
            shape.append(self.pick([n for n in range(1, 131) if rest % n == 0]))
            rest //= shape[-1]
        shape.insert(self.random.integers(len(shape) + 1), -1)
        return moved(tf.reshape(x.tensor, shape), lambda v: v.reshape(shape), x)

    def slice(self, x):
        def part(n):
            if n and self.chance(0.2):
                return int(self.random.integers(-n, n))
            start, stop = (self.pick([None, int(self.random.integers(n + 1))]) for _ in "ab")
            found = slice(start, stop, self.pick([1, 1, 1, 2, 3, -1, -2]))
            return found if range(n)[found] or self.chance(0.05) else slice(None)

        need(x.rank)
        key = [part(n) for n in x.shape]
        if x.rank < 4 and self.chance(0.2):
            key.insert(self.axis(x), None)
        return moved(x.tensor[tuple(key)], lambda v: v[tuple(key)], x)

    def concat(self, x):
        axis = self.axis(x)

        def around(shape):
            return len(shape), shape[:axis], shape[axis + 1 :]

        parts = [x]
        for _ in range(self.pick([1, 1, 2])):
            shape = *x.shape[:axis], self.pick(LENGTHS[:9]), *x.shape[axis + 1 :]
            other = self.find(lambda shape: around(shape) == around(x.shape), shape)
            parts.insert(self.pick([0, 1]), other)
        tensor = tf.concat([part.tensor for part in parts], axis)
        return moved(tensor, lambda *values: np.concatenate(values, axis), *parts)

    def indices(self, limit, rank):
        need(limit)
        shape = [self.pick(LENGTHS[:13]) for _ in range(rank)]
        values = np.asarray(self.random.integers(0, limit, shape, self.pick(["int32", "int64"])))
        return self.given(values), values

    def given(self, array):
        if self.depth or self.chance(0.3):
            return tf.constant(array)
        tensor = tf.placeholder(array.dtype, array.shape)
        self.feeds[tensor] = array
        return tensor

    def gather(self, x):
        axis = self.axis(x)
        tensor, values = self.indices(x.shape[axis], self.pick([0, 1, 1, 2 if x.rank < 4 else 1]))
        return moved(tf.gather(x.tensor, tensor, axis=axis), lambda v: v.take(values, axis), x)

    def rearrange(self, x):
        axis, (pads, counts) = self.axis(x), self.random.integers(0, 3, (2, x.rank, 2))
        counts = np.maximum(counts[:, 0], 1)
        need(x.value.size <= MOST_ELEMENTS // 4 and x.rank < 5)
        build, move = self.pick(
            [
                (lambda t: tf.pad(t, pads), lambda v: np.pad(v, pads)),
                (lambda t: tf.tile(t, counts), lambda v: np.tile(v, counts)),
                (lambda t: tf.reverse(t, [axis]), lambda v: np.flip(v, axis)),
                (lambda t: tf.stack([t, t], axis), lambda v: np.stack([v, v], axis)),
            ]
        )
        return moved(build(x.tensor), move, x)

    def matmul(self, x):
        need(x.rank > 1)
        flip_x, flip_y = self.chance(), self.chance()

        def flipped(node, flip):
            return moved(None, lambda v: v.mT, node) if flip else node

        a = flipped(x, flip_x)
        batch, depth = a.shape[:-2], a.shape[-1]
        y = self.find(
            lambda s: len(s) == x.rank and s[:-2] == batch and s[flip_y - 2] == depth,
            (*batch, *[depth, self.pick(LENGTHS)][:: -1 if flip_y else 1]),
        )
        b = flipped(y, flip_y)
        edges = (a, lambda dy: dy @ b.value.mT), (b, lambda dy: a.value.mT @ dy)
        return Node(tf.matmul(x.tensor, y.tensor, flip_x, flip_y), a.value @ b.value, *edges)

    def write(self, _):
        """Each write follows the last to its variable, and other reads see the first value."""
        need(self.variables and not self.depth)
        variable = self.pick(list(self.variables))
        old = self.writes.get(variable, self.variables[variable])
        kind = self.pick(["assign", "assign_sub", "scatter_add"])
        if kind == "scatter_add":
            need(old.rank and old.value.size)
            rows, values = self.indices(len(old.value), 1)
            x, value = self.like((len(values), *old.shape[1:])), old.value.copy()
            np.add.at(value, values, x.value)
        else:
            x = self.like(old.shape)
            value = x.value if kind == "assign" else old.value - x.value
        with tf.control_dependencies([old.tensor]):
            operands = (rows, x.tensor) if kind == "scatter_add" else (x.tensor,)
            tensor = tf.stop_gradient(getattr(tf, kind)(variable, *operands))
        self.writes[variable] = Node(tensor, value)
        return self.writes[variable]

    def cond(self, x):
        need(self.depth < 2)
        truth, results = self.chance(), []

        def branch():
            outside, self.nodes, self.depth = self.nodes, [*self.nodes], self.depth + 1
            self.grow(self.pick([0, 1, 3]))
            y = self.nodes[-1]
            if y.shape != x.shape:
                share = 1 / max(y.value.size, 1)
                edge = y, lambda dy, shape=y.shape: np.full(shape, dy * share)
                y = Node(tf.reduce_sum(y.tensor) * share, y.value.sum() * share, edge)
                y = self.combine("add", x, y)
            self.nodes, self.depth = outside, self.depth - 1
            results.append(y)
            return y.tensor

        tensor = tf.cond(self.given(np.array(truth)), branch, branch)
        return mapped(tensor, results[not truth].value, (results[not truth], 1))

    def loop(self, x):
        """Two values, which trade places on each turn."""
        y, outer, axis = self.like(x.shape), self.like(x.shape), self.axis(x)
        names = [self.pick(["add", "subtract", "multiply"]) for _ in range(2)]
        turns, flips = self.pick([0, 1, 2, 3]), self.chance()

        def turn(a, b):
            c = moved(tf.reverse(a.tensor, [axis]), lambda v: np.flip(v, axis), a) if flips else a
            c = self.combine(names[0], c, self.combine(names[1], b, outer))
            return self.unary(c, "tanh"), a

        def tensors(*nodes):
            return [tf.reshape(node.tensor, x.shape) for node in nodes]

        def body(at, a, b):
            return [at + 1, *tensors(*turn(Node(a, x.value), Node(b, y.value)))]

        limit = self.given(np.array(turns, "int32"))
        _, *found = tf.while_loop(lambda at, a, b: at < limit, body, [0, *tensors(x, y)])
        unrolled, which = (x, y), self.pick([0, 1])
        for _ in range(turns):
            unrolled = turn(*unrolled)
        return mapped(found[which], unrolled[which].value, (unrolled[which], 1))

    def gradients(self):
        """Nodes for the gradients at the leaves, of the last node and one other."""
        outputs = [self.nodes[-1], self.pick(self.nodes)]
        seeds = [np.asarray(self.random.uniform(-1, 1, y.shape), self.dtype) for y in outputs]
        totals = defaultdict(float)
        for node, seed in zip(outputs, seeds, strict=True):
            totals[node] += seed.astype(float)
        order = {}

        def visit(node):
            if node not in order:
                for operand, _ in node.edges:
                    visit(operand)
                order[node] = None

        for node in outputs:
            visit(node)
        for node in reversed(order):
            for operand, back in node.edges:
                totals[operand] = totals[operand] + back(totals[node])
        leaves = [leaf for leaf in self.leaves if leaf in totals]
        found = tf.gradients([y.tensor for y in outputs], [x.tensor for x in leaves], seeds)
        pairs = zip(found, leaves, strict=True)
        return [Node(tf.convert_to_tensor(tensor), totals[leaf]) for tensor, leaf in pairs]
