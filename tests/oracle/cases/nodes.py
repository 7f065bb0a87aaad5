"""Ops that come only from GraphDefs, and gradients that only other gradients need."""

import numpy as np

from tests.oracle.harness import bools, case, complexes, f32, floats, i32, ints, program, raised


def node(op_type, **attrs):
    """Imports one node. An attribute that is a number n stands for the dtype of input n."""

    def build(tf, *inputs):
        graph_def = tf.GraphDef()
        for at, x in enumerate(inputs):
            source = graph_def.node.add(name=f"x{at}", op="Placeholder")
            source.attr["dtype"].type = x.dtype.as_datatype_enum
        names = [source.name for source in graph_def.node]
        made = graph_def.node.add(name="y", op=op_type, input=names)
        for key, value in attrs.items():
            if isinstance(value, int):
                made.attr[key].type = inputs[value].dtype.as_datatype_enum
            else:
                made.attr[key].CopyFrom(tf.AttrValue(**value))
        return tf.import_graph_def(graph_def, dict(zip(names, inputs)), ["y:0"])

    return build


POSITIVE, TWO = floats(2, 3, low=0.5), {"i": 2}
for name in "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad":
    case(name, node(name, T=0), POSITIVE, floats(2, 3), gradients=1)
case("complex SqrtGrad", node("SqrtGrad", T=0), complexes(3), complexes(3), gradients=1)
for name in "Inv", "Snapshot", "OnesLike":
    case(name, node(name, T=0), POSITIVE, gradients=name != "Snapshot")
case("Div", node("Div", T=0), floats(2, 3), floats(3, low=0.5), gradients=1)
case("Div of integers", node("Div", T=0), i32([7, -7, 7, -7]), i32([2, 2, -2, -2]))
case("Mod", node("Mod", T=0), i32([7, -7, 7, -7]), i32([2, 2, -2, -2]))
case("Gather", node("Gather", Tparams=0, Tindices=1), floats(4, 2), i32([3, 0, 3]), gradients=1)
case("Reverse", lambda tf, x: node("Reverse", T=0)(tf, x, tf.constant([True, False])), ints(3, 2))
case("Reverse by a tensor", node("Reverse", T=0), floats(3, 2), bools(2), gradients=1)
case("Concat", node("Concat", T=1, N=TWO), i32(1), floats(2, 1), floats(2, 3), gradients=1)
case(
    "BatchMatMul",
    node("BatchMatMul", T=0, adj_y={"b": True}),
    floats(2, 3, 4),
    floats(2, 5, 4),
    gradients=1,
)
case(
    "AccumulateNV2",
    node("AccumulateNV2", T=0, N=TWO, shape={"shape": {"dim": [{"size": 3}]}}),
    floats(3),
    floats(3),
    gradients=1,
)
case(
    "ParallelDynamicStitch",
    node("ParallelDynamicStitch", T=2, N=TWO),
    *(i32([2, 0]), i32([1]), floats(2, 3), floats(1, 3)),
    gradients=1,
)
case("PreventGradient", node("PreventGradient", T=0), floats(3), gradients=1)

case("guarantee_const", lambda tf, x: tf.guarantee_const(x), floats(3))
case("nextafter", lambda tf, x, y: tf.math.nextafter(x, y), floats(3), floats(3), gradients=1)
case("slice, twice over", lambda tf, x: x[1:, ::-2] ** 3, floats(3, 4), gradients=3, names=False)
case(
    "bias, twice over",
    lambda tf, x, b: tf.nn.bias_add(x, b) ** 3,
    floats(2, 3),
    floats(3),
    gradients=2,
)
case(
    "image patches, twice over",
    lambda tf, x: tf.square(tf.extract_image_patches(x, [1, 2, 2, 1], [1] * 4, [1] * 4, "SAME")),
    floats(1, 3, 3, 2),
    gradients=2,
    oracle=2,
)
case(
    "volume patches",
    lambda tf, x: tf.extract_volume_patches(
        tf.reshape(x, [1, 3, 3, 3, 1]), [1, 2, 2, 2, 1], [1] * 5, "SAME"
    ),
    floats(27),
    gradients=1,
)
case(
    "accidental hits",
    lambda tf, x, y: tf.nn.compute_accidental_hits(x, y, 2),
    np.array([[0, 3], [7, 3], [19, 1]]),
    np.array([3, 5, 19, 0]),
)
case(
    "shapes of a sparse tensor",
    lambda tf, indices, values, shape: [
        function(tf.SparseTensor(indices, values, shape))
        for function in (tf.shape, tf.size, tf.rank)
    ],
    np.array([[0, 1]]),
    f32([2]),
    np.array([3, 4]),
)


@program
def timestamp(tf):
    import time

    with tf.Session() as session:
        before, stamp = time.time(), session.run(tf.timestamp())
        return type(stamp).__name__, bool(before - 1 <= stamp <= time.time() + 1)


@program
def boolean_ops_have_no_type_attribute(tf):
    x = tf.constant([True])
    built = x & x, x | x, ~x, tf.reduce_all(x), tf.reduce_any(x)
    refused = raised(lambda: tf.logical_not(tf.constant(1))), raised(lambda: tf.reduce_all([1.0]))
    return [sorted(y.op.node_def.attr) for y in built], refused
