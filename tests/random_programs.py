"""Random programs of variable reads and writes, conds, loops, tapes and calls."""

import random

import numpy as np

REGISTERS, VARIABLES = 3, 2
_WRITES = "assign", "add", "updated", "scatter"
_SIMPLE = "read", "mix", "mix", "mix", "gather", "host", "masked", *_WRITES
_NESTING = "cond", "loop", "tape", "call"


def program(seed, length=6, depth=2):
    """A list of statements, each a kind, three numbers and two inner programs."""
    draw = random.Random(seed)

    def block(length, depth):
        statements = []
        for _ in range(draw.randint(1, length)):
            nests = depth and draw.random() < 0.35
            kind = draw.choice(_NESTING if nests else _SIMPLE)
            inner = [block(4, depth - 1) for _ in range(nests and 1 + (kind == "cond"))]
            statements.append((kind, *(draw.randrange(30) for _ in range(3)), inner))
        return statements

    return block(length, depth) + block(length, depth)


class Machine:
    """Runs programs on its own variables, eagerly or in whatever is being traced."""

    def __init__(self, tf, traces_calls):
        self.tf, self.traces_calls = tf, traces_calls
        self.variables = [tf.Variable([0.3 + at, -0.5, 0.7 * at]) for at in range(VARIABLES)]

    def run(self, statements, registers, turns):
        """`turns` is a tensor, on which each branch and each loop's length depends."""
        registers = list(registers)
        for statement in statements:
            registers = self._step(*statement, list(registers), turns)
        return registers

    def _step(self, kind, a, b, c, inner, registers, turns):
        tf, operands = self.tf, [*registers, *self.variables]
        variable, x, y = self.variables[a % VARIABLES], operands[b % 5], operands[c % 5]

        def block(at, given):
            return self.run(inner[at], given, turns)

        if kind == "cond":
            return tf.cond(turns > a % 3, lambda: block(0, registers), lambda: block(1, registers))
        if kind == "loop":
            return tf.while_loop(
                lambda turn, _: turn < turns + a % 2,
                lambda turn, given: (turn + 1, block(0, given)),
                (0, registers),
            )[1]
        if kind == "call":
            call = tf.function(block, autograph=False) if self.traces_calls else block
            return call(0, registers)
        if kind == "tape":
            registers[b % REGISTERS] = source = registers[b % REGISTERS] * 1.0
            with tf.GradientTape() as tape:
                tape.watch(source)
                registers = block(0, registers)
                loss = tf.reduce_sum(tf.sin(tf.add_n(registers)))
            result = tf.tanh(tf.add_n(self.gradients(tape, loss, [source, variable])))
        elif kind == "read":
            result = variable.read_value()
        elif kind == "updated":
            result = tf.sin(variable.assign_add([0.1, 0.2, 0.3]) * x)
        elif kind == "mix":
            result = tf.sin(x * y + 0.1 * a)
        elif kind == "gather":
            result = tf.gather(variable, [b % 3, c % 3, 0]) * x
        elif kind == "masked":  # a shape that depends on data
            result = y * tf.reduce_mean(tf.boolean_mask(x, tf.range(3) <= turns))
        elif kind == "host":
            result = tf.numpy_function(np.cos, [tf.stop_gradient(x)], tf.float32)
            result = tf.stop_gradient(tf.reshape(result, [3]))
        else:
            if kind == "scatter":
                variable.scatter_nd_update([[c % 3]], x[:1])
            else:
                (variable.assign if kind == "assign" else variable.assign_add)(0.5 * x)
            return registers
        registers[c % REGISTERS] = result
        return registers

    def gradients(self, tape, loss, sources):
        found = tape.gradient(loss, sources, unconnected_gradients="zero")
        return [self.tf.convert_to_tensor(dx) for dx in found]


def observed(tf, statements, mode, turns=(2, 0, 2)):
    """All that the program computes and leaves behind, with its gradients.

    In the mode "eager" nothing is traced, and in "mixed" only the program's own calls. In "called"
    the tape is outside a tf.function of the whole program, and in "traced" it is inside.
    """
    machine = Machine(tf, traces_calls=mode != "eager")

    def forward(registers, turns):
        return machine.run(statements, registers, turns)

    def step(registers, turns):
        with tf.GradientTape() as tape:
            tape.watch(registers)
            results = forward(registers, turns)
            loss = tf.reduce_sum(tf.sin(tf.add_n(results)))
        machine.variables[0].assign_add([0.25, 0.25, 0.25])
        return results + machine.gradients(tape, loss, registers + machine.variables)

    if mode == "called":
        forward = tf.function(forward, autograph=False)
    elif mode == "traced":
        step = tf.function(step, autograph=False)
    seen = []
    for count in turns:
        registers = [tf.constant([0.2 * at, 0.9, -0.4 - at]) for at in range(REGISTERS)]
        seen.append([x.numpy() for x in step(registers, tf.constant(count)) + machine.variables])
    return np.array(seen)
