"""tf.contrib.framework: argument scopes, and finding and restoring variables."""

import contextlib
import io
import os
import tempfile

import numpy as np

from tests.oracle.harness import program, raised
from tests.oracle.watching import collections, draw, flag, start


@program
def arg_scopes(tf):
    slim = tf.contrib.slim

    @slim.add_arg_scope
    def show(x, a=1, b=2):
        return [x, a, b]

    seen = [show(0)]
    with slim.arg_scope([show], a=3) as saved:
        with slim.arg_scope((show, slim.conv2d), b=4):
            seen += [show(0), show(0, a=5), raised(lambda: show(0, 6))]
            with slim.arg_scope(saved):
                seen.append(show(0))
        seen.append(slim.current_arg_scope()[slim.arg_scope_func_key(show)])
    seen += [show(0), slim.has_arg_scope(show), slim.has_arg_scope(slim.repeat), show.__name__]

    def enter(*args, **kwargs):
        with slim.arg_scope(*args, **kwargs):
            pass

    return (
        seen,
        raised(lambda: enter(show)),
        raised(lambda: enter(saved, a=1)),
        raised(lambda: enter([enter])),
    )


@program
def end_points(tf):
    slim, x = tf.contrib.slim, tf.zeros([1, 4, 4, 2])
    listed = [
        slim.conv2d,
        slim.max_pool2d,
        slim.flatten,
        slim.dropout,
        slim.fully_connected,
        slim.batch_norm,
    ]
    found = []
    for reuse in None, True:
        with tf.variable_scope("net", reuse=reuse), slim.arg_scope(
            listed, outputs_collections="ends"
        ):
            y = slim.conv2d(
                x, 2, 3, normalizer_fn=slim.batch_norm, activation_fn=None, scope="conv1"
            )
            y = slim.dropout(slim.flatten(slim.max_pool2d(y, 2, scope="pool1")), is_training=False)
            slim.utils.collect_named_outputs("ends", "extra", slim.fully_connected(y, 2))
        ends = slim.utils.convert_collection_to_dict("ends", clear_collection=True)
        found.append([[alias, y.name] for alias, y in ends.items()])
    return found, collections(tf)


@program
def finding_variables(tf):
    slim = tf.contrib.slim
    with tf.variable_scope("a") as scope:
        slim.fully_connected(tf.zeros([1, 2]), 2)
        slim.variable("weights", [1], device="/cpu:0")
        slim.local_variable(0, name="count")
    with slim.arg_scope([slim.model_variable], device="/job:ps", trainable=False):
        slim.fully_connected(tf.zeros([1, 2]), 2, scope="ab")
    with slim.arg_scope([slim.variable], device=slim.VariableDeviceChooser(1)):
        slim.add_model_variable(slim.variable("weights", [2], tf.int32))
        slim.variable("second", [])
    slim.global_variable(1.0, name="plain")
    slim.get_or_create_global_step()
    lists = [
        slim.get_variables("a"),
        slim.get_variables(scope, "biases"),
        slim.get_model_variables(),
        slim.get_local_variables(),
        slim.get_trainable_variables(suffix="weights"),
        slim.get_variables_by_name("weights"),
        slim.get_variables_by_suffix("es"),
        slim.get_variables_to_restore(exclude=["a/", "global"]),
        slim.get_variables_to_restore(["ab", "plain"], ["ab/w"]),
        slim.filter_variables(tf.global_variables(), ["weights", "plain"], ["^ab"]),
        slim.filter_variables(tf.global_variables(), ["weights"], reg_search=False),
        [slim.get_unique_variable("a/weights"), slim.assert_or_get_global_step()],
    ]
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        totals = slim.model_analyzer.analyze_vars(slim.get_model_variables(), True)
    devices = [v.device for v in tf.global_variables()]
    return [[v.name for v in found] for found in lists], totals, printed.getvalue(), devices


@program
def restoring(tf):
    slim = tf.contrib.slim
    whole = slim.variable("whole", [4, 2], partitioner=tf.fixed_size_partitioner(2))
    one, two = slim.variable("one", [2]), slim.variable("one_more", [2, 1])
    saver, seen = tf.train.Saver(), []
    other, unset = slim.variable("other", [2]), tf.Variable(tf.ones([2]), False, ["unset"])
    everything = [tf.convert_to_tensor(whole), one, two, other]
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        start(tf, session)
        path = saver.save(session, os.path.join(folder, "model"), write_meta_graph=False)
        clear = [v.assign(tf.zeros_like(v)) for v in tf.global_variables()]
        for restore in [
            slim.assign_from_values_fn({"one": np.array([1, 2]), "one_more": np.array([3, 4])}),
            slim.assign_from_checkpoint_fn(path, [one, other], ignore_missing_vars=True),
            slim.assign_from_checkpoint_fn(path, {"one_more": other}, reshape_variables=True),
            lambda session: session.run(*slim.assign_from_checkpoint(path, [*whole, other], True)),
            lambda session: session.run(*slim.assign_from_checkpoint(path, {"one": other})),
        ]:
            session.run(clear)
            restore(session)
            seen.append(session.run(everything))
        return (
            seen,
            session.run(slim.zero_initializer(unset)),
            raised(lambda: session.run(slim.zero_initializer(unset))),
            slim.assign_from_checkpoint_fn(path, [other], True),
            raised(lambda: slim.assign_from_checkpoint(path, [other])),
            raised(lambda: slim.assign_from_checkpoint(path, {"whole": other})),
            raised(lambda: slim.assign_from_values({"absent": np.zeros(2)})),
            [[name, list(shape)] for name, shape in tf.contrib.framework.list_variables(path)],
        )


@program
def remapping(tf):
    framework = tf.contrib.framework
    tf.Variable(draw("table", 3, 3), name="table"), tf.Variable(draw("bias", 3, 1), name="bias")
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        session.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(session, folder + "/model", write_meta_graph=False)
        old, new, ones = folder + "/old", folder + "/new", tf.ones_initializer()
        for name, text in (old, "a\nb\nc\n"), (new, "c\nx\na\nb\n"):
            with open(name, "w") as file:
                file.write(text)
        starts = [
            (
                [5, 3],
                framework.load_embedding_initializer(path, "table", 4, 3, old, new, 2, 1, ones),
            ),
            (
                [4, 4],
                framework.load_and_remap_matrix_initializer(
                    path, "table", 4, 3, -1, old, new, old, new, 0, 1
                ),
            ),
            ([4, 1], framework.load_linear_multiclass_bias_initializer(path, "bias", 4, old, new)),
        ]
        with tf.variable_scope("new", partitioner=tf.fixed_size_partitioner(2)):
            made = [
                tf.get_variable(f"v{at}", shape, initializer=first)
                for at, (shape, first) in enumerate(starts)
            ]
        slot = framework.load_variable_slot_initializer(
            path, "table", None, 3, 2, None, None, old, new
        )
        session.run(tf.global_variables_initializer())
        return session.run([*map(tf.convert_to_tensor, made), slot([3, 2])]), raised(
            lambda: slot([3, 5])
        )


@program
def more_framework_helpers(tf):
    framework, x = tf.contrib.framework, tf.constant(draw("x", 3, 1))
    found = [
        framework.smart_case(
            [(False, lambda: 1 / 0), (flag(tf, False), lambda: x), (True, lambda: -x)],
            lambda: 1 / 0,
        ),
        framework.remove_squeezable_dimensions(x, x[:, 0]),
        framework.py_func(
            lambda pair, k: {"sum": pair[0] + pair[1] * k},
            [(x, x)],
            {"k": 2.0},
            {"sum": tf.float32},
            {"sum": [3, 1]},
        ),
        framework.convolutional_delta_orthogonal(2.0, 1)([3, 2, 2, 3]),
    ]
    names = [
        rename(name, "a/")
        for name in ("a/b", "^a/b", "loc:@a/b", "ab/a/c")
        for rename in (framework.strip_name_scope, framework.prepend_name_scope)
    ]
    with tf.Session() as session:
        return session.run(found), found[2]["sum"].shape.as_list(), names


@program
def framework_helpers(tf):
    framework, nest = tf.contrib.framework, tf.contrib.framework.nest
    x = tf.placeholder(tf.float32, [None, 2], "x")
    with tf.name_scope("inner"):
        checked = [
            framework.with_shape([3, 2], x),
            framework.with_same_shape(x * 2, x),
            framework.reduce_sum_n([x, x[0]]),
        ]
        scope = framework.get_name_scope()
    old = framework.deprecated("2030-01-01", "Use new.")(
        framework.deprecated_args(None, "Drop it.", "b")(lambda a, b=1: a + b)
    )
    with tf.Session() as session:
        return (
            session.run(checked, {x: draw("x", 3, 2)}),
            raised(lambda: session.run(checked[0], {x: draw("x", 2, 2)})),
            scope,
            [p.name for p in framework.get_placeholders(x.graph)],
            framework.smart_cond(tf.constant(True), lambda: 1, lambda: 2),
            old(1, b=2),
            raised(lambda: framework.deprecated("soon", "Use new.")),
            raised(lambda: framework.assert_scalar_int(tf.constant(1.0))),
            nest.is_sequence((1,)),
            nest.flatten_up_to([0, [0, 0]], [[1, 2], [[3], 4]]),
            nest.map_structure_up_to({"a": 0}, len, {"a": [1, 2]}),
            raised(lambda: nest.assert_shallow_structure([0, 0], [1])),
            raised(lambda: nest.assert_shallow_structure([0], 1)),
        )
