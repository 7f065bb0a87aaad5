"""Saver, the readers, MetaGraphs and tf.gfile."""

import functools
import os

import numpy as np

from tests.oracle.folders import in_folder
from tests.oracle.harness import program, raised


def _started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def _text(path):
    with open(path) as file:
        return file.read()


@program
@in_folder
def keeping_the_latest(tf):
    step = tf.Variable(7, name="step")
    saver, session = tf.train.Saver(max_to_keep=2), _started(tf)
    paths = [saver.save(session, "run/m", at) for at in (1, np.int64(2), step, "step:0", None)]
    state = tf.train.get_checkpoint_state("run")
    seen = [paths, sorted(os.listdir("run")), _text("run/checkpoint"), saver.last_checkpoints]
    seen += [state.model_checkpoint_path, list(state.all_model_checkpoint_paths)]
    seen += [tf.train.latest_checkpoint(name) for name in ("run", "./run/", ".", "none")]
    seen += [tf.train.checkpoint_exists(path) for path in paths]
    later = tf.train.Saver(max_to_keep=2, pad_step_number=True)
    later.recover_last_checkpoints(paths[:3])
    seen += [later.save(session, "run/n", at, "other", "graph") for at in (3, 4)]
    tf.train.remove_checkpoint("run/m")
    return seen + [sorted(os.listdir("run")), _text("run/other"), tf.train.latest_checkpoint("run")]


@program
@in_folder
def keeping_all(tf):
    tf.Variable(1.0)
    session, seen = _started(tf), []
    options = {"max_to_keep": None}, {"max_to_keep": 1, "keep_checkpoint_every_n_hours": 1e-9}
    for folder, chosen in zip("ab", options):
        saver = tf.train.Saver(save_relative_paths=True, **chosen)
        for at in range(3):
            saver.save(session, os.path.abspath(folder + "/m"), at, write_meta_graph=False)
        seen += [
            sorted(os.listdir(folder)),
            _text(folder + "/checkpoint"),
            len(saver.last_checkpoints),
        ]
    return seen + [saver.save(session, "here"), _text("checkpoint")]


@program
def a_savers_ops(tf):
    tf.Variable([1.0], name="b")
    tf.get_variable("a", [4, 2], partitioner=tf.fixed_size_partitioner(2))
    graph = tf.get_default_graph()
    count = len(graph.get_operations())
    savers = [tf.train.Saver(), tf.train.Saver(name="own", max_to_keep=None)]
    added = sorted((op.name, op.type) for op in graph.get_operations()[count:])
    specs = tf.Session().run(["save/SaveV2/tensor_names:0", "save/SaveV2/shape_and_slices:0"])
    return added, specs, [str(saver.as_saver_def()) for saver in savers]


@program
@in_folder
def bad_savers(tf):
    seen = [raised(tf.train.Saver), tf.train.Saver(allow_empty=True).save(tf.Session(), "e")]
    a, b = tf.Variable(1.0, name="a"), tf.Variable(2.0, name="b")
    lists = [], [a + 1], {"a": a, "b": a}, {"a": [a, b]}, {1: a}, {"a": a + 1}, {a, b}
    seen += [raised(lambda: tf.train.Saver(var_list)) for var_list in lists]  # noqa: B023
    saver, session = tf.train.Saver(), tf.Session()
    seen.append(raised(lambda: saver.save(session, "./m")))
    session.run(tf.global_variables_initializer())
    return seen + [
        raised(lambda: saver.save(session, "two/levels/m")),
        raised(lambda: saver.save(session, "checkpoint")),
        raised(lambda: saver.save(session, "m", latest_filename="a/b")),
        raised(lambda: saver.save(None, "m")),
        raised(lambda: saver.restore(session, None)),
        raised(lambda: saver.restore(session, "none")),
        raised(lambda: tf.train.Saver(defer_build=True).save(session, "m")),
        raised(lambda: tf.train.NewCheckpointReader("none")),
        raised(lambda: tf.train.load_checkpoint(".")),
        raised(lambda: tf.train.import_meta_graph("none.meta")),
    ]


@program
@in_folder
def restoring_and_reading(tf):
    tf.Variable(np.arange(6.0).reshape(2, 3), name="w")
    tf.Variable(b"text", name="s")
    session = _started(tf)
    path = tf.train.Saver().save(session, "./m")

    def restored(name, value, validate_shape=True, **options):
        variable = tf.Variable(value, validate_shape=validate_shape)
        saver = tf.train.Saver({name: variable}, **options)
        return raised(lambda: saver.restore(session, path)) or session.run(variable)

    reader = tf.train.NewCheckpointReader(path)
    return [
        restored("w", np.zeros((2, 3))),
        restored("w", np.zeros((3, 2))),
        restored("w", np.zeros((3, 2)), reshape=True),
        restored("w", np.zeros((3, 3)), reshape=True),
        restored("w", np.zeros(1), validate_shape=False),
        restored("w", np.zeros((2, 3), np.float32)),
        restored("v", 1.0),
        restored("s", b""),
        [reader.has_tensor(name) for name in ("w", b"s", "v")],
        reader.get_tensor("s"),
        raised(lambda: reader.get_tensor("v")),
        reader.debug_string(),
        {name: dtype.name for name, dtype in reader.get_variable_to_dtype_map().items()},
        tf.train.list_variables("."),
        tf.train.load_variable(path, "w:0"),
        raised(lambda: tf.train.NewCheckpointReader(path + ".meta")),
    ]


@program
@in_folder
def starting_from_a_checkpoint(tf):
    with tf.Graph().as_default():
        for at, name in enumerate(["old/a", "old/in/b", "c"]):
            tf.Variable(np.arange(4, dtype=np.float32) + 10 * at, name=name)
        tf.train.Saver().save(_started(tf), "run/m")

    def started(start):
        with tf.Graph().as_default():
            zeros, halves = tf.zeros_initializer(), tf.fixed_size_partitioner(2)
            a = tf.get_variable("new/a", [4], initializer=zeros)
            b = tf.get_variable("new/in/b", [4], initializer=zeros, partitioner=halves)
            c = tf.get_variable("c", [4], initializer=zeros)
            short = tf.Variable([0.0], False)
            return raised(lambda: start(a, b, short)) or _started(tf).run([a, b.as_tensor(), c])

    start, warm = functools.partial(tf.train.init_from_checkpoint, "run"), tf.train.warm_start
    return [
        started(lambda a, b, short: start({"old/": "new/"})),
        started(lambda a, b, short: start({"c": a, "old/a": list(b), "old/in/b": "c"})),
        started(lambda a, b, short: start({"c": "new/in/b"})),
        started(lambda a, b, short: start({"/": "/"})),
        started(lambda a, b, short: start({"none": a})),
        started(lambda a, b, short: start({"c": short})),
        started(lambda a, b, short: start({"old": "new/"})),
        started(lambda a, b, short: warm("run", "c")),
        started(lambda a, b, short: warm("run", [a], None, {"new/a": "old/in/b"})),
        started(lambda a, b, short: warm("run")),
    ]


@program
@in_folder
def meta_graphs(tf):
    with tf.Graph().as_default():
        with tf.variable_scope("net"), tf.device("/cpu:0"):
            w = tf.get_variable("w", initializer=[1.0, 2.0])
            tf.Variable(0, False, [tf.GraphKeys.LOCAL_VARIABLES], name="seen")
            tf.add_to_collection("outputs", tf.multiply(w, 2, "y"))
        tf.add_to_collection("mine", w)
        tf.add_to_collection("rate", 0.5)
        tf.add_to_collection("objects", {})
        tf.train.Saver(name="unused")
        saver = tf.train.Saver()
        tf.add_to_collection(tf.GraphKeys.SAVERS, saver)
        path = saver.save(_started(tf), "./m")
        saver.export_meta_graph("a/b/m.txt", as_text=True, clear_extraneous_savers=True)
        part = tf.train.export_meta_graph(export_scope="net", collection_list=["variables"])

    def imported(source, **options):
        with tf.Graph().as_default() as graph, tf.Session() as session:
            saver = tf.train.import_meta_graph(source, **options)
            if source is not part:
                saver.restore(session, path)
            else:
                session.run(tf.global_variables_initializer())
            keys = [
                key for key in graph.get_all_collection_keys() if key not in ("objects", "savers")
            ]
            held = {key: [getattr(x, "name", x) for x in tf.get_collection(key)] for key in keys}
            (variable,) = tf.global_variables()
            is_shared = tf.trainable_variables() in ([], [variable])
            unused = any("unused" in op.name for op in graph.get_operations())
            return held, session.run(variable), variable.device, is_shared, unused

    return [
        imported(path + ".meta"),
        imported("a/b/m.txt", import_scope="copy", clear_devices=True),
        imported(part, import_scope="other"),
    ]


@program
@in_folder
def importing_over_the_same_model(tf):
    w = tf.Variable(1.0, name="w")
    session = _started(tf)
    w.load(5, session)
    path = tf.train.Saver().save(session, "./m")
    session = tf.Session()
    tf.train.import_meta_graph(path + ".meta").restore(session, path)
    twin = tf.Variable(variable_def=w.to_proto())
    return session.run([w, twin * 2]), [variable.name for variable in tf.global_variables()]


@program
@in_folder
def freezing(tf):
    x = tf.placeholder(tf.float32, [2], "x")
    w, b = tf.Variable([1.0, 2.0], name="w"), tf.Variable(3.0, name="b")
    y = tf.add(tf.identity(x * w, "checked"), b, "y")
    tf.train.GradientDescentOptimizer(0.1).minimize(y)
    session, util = _started(tf), tf.graph_util
    whole = session.graph.as_graph_def()

    def nodes(graph_def):
        return sorted((node.name, node.op, list(node.input)) for node in graph_def.node)

    frozen = util.convert_variables_to_constants(session, whole, ["y"])
    lean = util.remove_training_nodes(frozen)
    (twin,) = tf.import_graph_def(lean, {"x": tf.constant([5.0, 6.0])}, ["y:0"])
    return [
        nodes(frozen),
        nodes(lean),
        session.run(twin),
        nodes(util.convert_variables_to_constants(session, whole, ["y"], None, ["b"])),
        nodes(util.extract_sub_graph(whole, ["checked"])),
        raised(lambda: util.extract_sub_graph(whole, ["y:0"])),
        raised(lambda: util.extract_sub_graph(whole, "y")),
        util.tensor_shape_from_node_def_name(session.graph, "y").as_list(),
        [util.must_run_on_cpu(t.op, pin) for t in (w, y, tf.constant(1)) for pin in (False, True)],
        _text(tf.train.write_graph(util.extract_sub_graph(whole, ["x"]).node[0], "a/b", "x.pbtxt")),
    ]


@program
@in_folder
def file_objects(tf):
    with tf.gfile.GFile("f", "w") as file:
        file.write("één\r\n\n")
        file.write(b"two")
        seen = [file.tell(), file.name, file.mode, raised(file.read)]
    with tf.gfile.Open("f", "ab") as file:
        file.write(" more")
    for mode in "r", "rb":
        with tf.gfile.FastGFile("f", mode) as file:
            seen += [
                file.size(),
                file.read(2),
                file.tell(),
                file.readline(),
                list(file),
                file.read(),
            ]
            file.seek(-4, 2)
            seen += [file.readlines(), raised(lambda: file.write("x"))]
        seen.append(tf.io.gfile.GFile("f", mode).read())
    missing = tf.gfile.GFile("none")
    return seen + [
        raised(missing.read),
        raised(lambda: tf.gfile.GFile("f", "x")),
        raised(lambda: tf.gfile.GFile("no/f", "w").write("x")),
        raised(lambda: tf.gfile.GFile(".").read()),
    ]


@program
@in_folder
def folders(tf):
    old, new = tf.gfile, tf.io.gfile
    old.MakeDirs("a/b"), new.makedirs("a/b"), old.MkDir("a/c"), new.mkdir("a/c")
    for name in "a/f", "a/.g":
        with old.Open(name, "w") as file:
            file.write("123")
    old.Copy("a/f", "a/b/f"), new.copy("a/.g", "a/f", True), old.Rename("a/b/f", "a/b/h")
    seen = [
        sorted((top, sorted(dirs), sorted(names)) for top, dirs, names in old.Walk("a")),
        [top for top, _, _ in new.walk("a", False)][-1],
        list(old.Walk("none")),
        [sorted(old.Glob(pattern)) for pattern in ("a/*", "a/?/[gh]", ["a/f", "a/b"], "a/none*")],
        sorted(old.ListDirectory("a")),
        [old.Exists("a/f"), old.Exists(b"a"), new.exists("none")],
        [old.IsDirectory("a"), new.isdir("a/f"), new.isdir("none")],
        [old.Stat("a/f").length, new.stat("a").is_directory],
    ]
    failures = [
        (old.Copy, "a/f", "a/.g"),
        (old.Copy, "none", "x"),
        (old.Rename, "a/f", "a/.g"),
        (old.Rename, "none", "x"),
        (old.MkDir, "x/y"),
        (old.Remove, "none"),
        (old.Remove, "a"),
        (old.DeleteRecursively, "none"),
        (old.ListDirectory, "none"),
        (old.ListDirectory, "a/f"),
        (old.Stat, "none"),
        (old.Exists, "unknown://a"),
    ]
    seen += [raised(functools.partial(*call)) for call in failures]
    old.Remove("a/f"), old.DeleteRecursively("a")
    return seen + [os.listdir(".")]
