"""Queues, their runners, the readers, and the pipelines that are made of them."""

import gzip
import threading
import time

import numpy as np

from tests.oracle.cases.parsers import example
from tests.oracle.folders import in_folder
from tests.oracle.harness import fails, flatten, program, raised


def described(nest):
    return [(x.name, x.dtype.name, x.shape.as_list() if x.shape else None) for x in flatten(nest)]


def drained(tf, fetches):
    """All that a pipeline gives until its end."""
    seen, coordinator = [], tf.train.Coordinator()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        threads = tf.train.start_queue_runners(session, coordinator)
        while not raised(lambda: seen.append(flatten(session.run(fetches)))):
            pass
        end = raised(lambda: session.run(fetches))
        coordinator.request_stop()
        return seen, end, raised(lambda: coordinator.join(threads))


def write(name, content):
    with open(name, "wb") as file:
        file.write(content)
    return name


@program
def first_in_first_out(tf):
    queue = tf.FIFOQueue(5, [tf.float32, tf.string], [[2], []])
    fill = queue.enqueue_many([np.arange(8.0).reshape(4, 2), ["a", "b\0", "c", "d"]])
    add, close = queue.enqueue(([9, 9], "e")), queue.close()
    one, two, three = queue.dequeue(), queue.dequeue_many(2), queue.dequeue_many(3)
    rest, none = queue.dequeue_up_to(3), queue.dequeue_many(0)
    state = queue.size(), queue.is_closed()
    with tf.Session() as session:
        seen = [session.run(x) for x in (fill, add, state, one, two, none, close, state)]
        seen += [raised(lambda: session.run(x)) for x in (add, three)]  # noqa: B023
        seen += [session.run(rest), raised(lambda: session.run(rest)), raised(close.run)]
    return seen, described([one, two, rest, state]), [x.name for x in (queue, fill, add, close)]


@program
def counter_in_a_queue(tf):
    queue = tf.FIFOQueue(2, "int32")
    x = queue.dequeue()
    again = queue.enqueue([x + 1])
    with tf.Session() as session:
        queue.enqueue_many(([0, 10],)).run()
        seen = [session.run([x, again])[0] for _ in range(5)]
        return seen, described(x), raised(lambda: queue.dequeue_many(1).eval())


@program
def other_queues(tf):
    padded = tf.PaddingFIFOQueue(9, [tf.int32, tf.string], [[None, 2], [None]], ["x", "words"])
    ranked = tf.PriorityQueue(9, [tf.string], [[]])
    mixed = tf.RandomShuffleQueue(30, 5, tf.int32, [()], seed=7)
    with tf.Session() as session:
        padded.enqueue({"x": [[1, 2]], "words": ["a", "b"]}).run()
        padded.enqueue({"x": [[3, 4], [5, 6]], "words": ["c"]}).run()
        ranked.enqueue_many([[5, -1, 3], ["five", "least", "three"]]).run()
        mixed.enqueue_many([np.arange(20)]).run()
        fetches = [padded.dequeue_many(0), padded.dequeue_many(2), ranked.dequeue_many(2)]
        fetches += [mixed.dequeue(), mixed.dequeue_many(14)]
        seen = [session.run(fetch) for fetch in fetches]
        mixed.close().run()
        return seen, mixed.dequeue_up_to(9).eval(), described(fetches)


@program
def chosen_and_shared_queues(tf):
    queues = [tf.FIFOQueue(3, tf.int32, [[]], shared_name=name) for name in "aba"]
    index = tf.placeholder(tf.int32, [])
    chosen = tf.QueueBase.from_list(index, queues)
    with tf.Session() as session:
        for at in 0, 1, 2:
            chosen.enqueue(index * 10).run({index: at})
        return session.run([queue.size() for queue in queues]), chosen.dequeue().eval({index: 1})


@program
def queue_in_a_loop(tf):
    queue = tf.FIFOQueue(9, tf.int32, [[]])
    total = tf.while_loop(lambda x: x < 6, lambda x: x + queue.dequeue(), [0])
    with tf.Session() as session:
        queue.enqueue_many([[1, 2, 3, 4]]).run()
        return session.run(total), queue.size().eval()


@program
def blocked_ops_are_woken(tf):
    empty, full = tf.FIFOQueue(1, tf.int32, [[]]), tf.FIFOQueue(1, tf.int32, [[]])
    take, give = empty.dequeue(), full.enqueue_many([[1, 2]])
    seen = []
    for op, end in (take, empty.close()), (give, full.close(True)), (take, None), (give, None):
        session = tf.Session()
        thread = threading.Thread(target=lambda: seen.append(raised(lambda: session.run(op))))  # noqa: B023
        thread.start()
        while not (op is take or session.run(full.size())):
            pass
        time.sleep(0.2)
        session.close() if end is None else session.run(end)
        thread.join()
    return seen


@program
def timeouts(tf):
    take = tf.FIFOQueue(1, tf.int32).dequeue()
    limited = tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=20))
    options = tf.RunOptions(timeout_in_ms=20)
    return raised(lambda: limited.run(take)), raised(lambda: tf.Session().run(take, None, options))


def fed_to(queue, value):
    def run(tf):
        x = tf.placeholder(tf.int32)
        tf.Session().run(queue(tf).enqueue(x), {x: value})

    return run


fails("fed_shape", fed_to(lambda tf: tf.FIFOQueue(1, tf.int32, [[2]]), [1, 2, 3]))
fails("too_few_components", fed_to(lambda tf: tf.FIFOQueue(1, [tf.int32] * 2), 1))
fails("kept_above_capacity", fed_to(lambda tf: tf.RandomShuffleQueue(2, 2, tf.int32), 1))
fails("static_shape", lambda tf: tf.FIFOQueue(1, tf.int32, [[2]]).enqueue([[1]]))
fails("uneven_rows", lambda tf: tf.FIFOQueue(1, [tf.int32] * 2).enqueue_many([[1], [1, 2]]))
fails("unknown_shape", lambda tf: tf.FIFOQueue(1, tf.int32, [[None]]))
fails("list_for_names", lambda tf: tf.FIFOQueue(1, tf.int32, names="a").enqueue([1]))
fails("no_files", lambda tf: tf.train.string_input_producer([]))
fails("no_epochs", lambda tf: tf.train.range_input_producer(3, 0))
fails("batch_of_unknown", lambda tf: tf.train.batch([tf.placeholder(tf.int32, [None])], 2))
fails("batch_of_nothing", lambda tf: tf.train.batch([], 2))
fails("small_shuffle", lambda tf: tf.train.shuffle_batch([1], 2, 5, 5))
fails("keep_vector", lambda tf: tf.train.maybe_batch([1], [True], 2))
fails("join_types", lambda tf: tf.train.batch_join([[1], [1.0]], 2))


@program
def slices_in_batches(tf):
    rows = tf.train.slice_input_producer(
        [np.arange(14.0).reshape(7, 2), list("abcdefg")], 2, seed=3
    )
    batch = tf.train.batch([rows[0] * 2, rows[1]], 4, capacity=3, allow_smaller_final_batch=True)
    summaries = [x.name for x in tf.get_collection("summaries")]
    names = [x.name for x in tf.local_variables() + tf.get_collection("queue_runners")]
    return described(batch), summaries, names, drained(tf, batch)


@program
def padded_dicts(tf):
    n = tf.train.range_input_producer(5, 1, shuffle=False).dequeue()
    batch = tf.train.batch({"n": n, "upto": tf.range(n)}, 2, dynamic_pad=True)
    return described(batch), drained(tf, batch)


@program
def kept_elements(tf):
    n = tf.train.range_input_producer(9, 1, shuffle=False).dequeue()
    rows = tf.train.limit_epochs(tf.range(5), 2)
    odd = tf.train.maybe_batch([n], tf.equal(n % 2, 1), 2)
    large = tf.train.maybe_batch_join([[rows]], rows > 1, 3, enqueue_many=True)
    return described([odd, large]), drained(tf, [odd, large])


@program
def shuffled_by_several_threads(tf):
    def source():
        return [tf.train.range_input_producer(6, 1).dequeue()]

    batches = [
        tf.train.shuffle_batch(source() * 2, 3, 8, 2, num_threads=3)[0],
        tf.train.shuffle_batch_join([source(), source()], 6, 8, 2),
        tf.train.batch_join([source(), source()], 6),
        tf.train.maybe_shuffle_batch(source(), 3, 8, 2, True),
        tf.train.maybe_shuffle_batch_join([source()], 3, 8, 2, True),
    ]
    seen, *ends = drained(tf, batches)
    summaries = [x.name for x in tf.get_collection("summaries")]
    return described(batches), summaries, [np.sort(np.concatenate(x)) for x in zip(*seen)], ends


@program
@in_folder
def records_to_sparse_batches(tf):
    with tf.python_io.TFRecordWriter("data", "GZIP") as writer:
        for n in range(5):
            writer.write(example(n=[n], ids=list(range(n)) or None, raw=[bytes([n, 1, 2, 3])]))
    reader = tf.TFRecordReader(options=tf.python_io.TFRecordOptions("GZIP"))
    key, text = reader.read(tf.train.string_input_producer(["data"], 2))
    wanted = {"ids": tf.VarLenFeature(tf.int64), "raw": tf.FixedLenFeature([], tf.string)}
    found = tf.parse_single_example(text, wanted)
    image = tf.reshape(tf.decode_raw(found["raw"], tf.uint8), [2, 2])
    batch = tf.train.batch([key, found["ids"], tf.cast(image, tf.float32) / 255], 3)
    return [x[1:] for x in described(batch)], drained(tf, batch)


@program
@in_folder
def table_to_batches(tf):
    write("a.csv", 'x,y,name\r\n1,0.5,café\r\n2,,"b, c"\r\n3,1e2,'.encode())
    write("b%d.csv", b"x,y,name\n4,4,d\n")
    names = tf.train.string_input_producer(["a.csv", "b%d.csv"], 1, shuffle=False)
    key, line = tf.TextLineReader(skip_header_lines=1).read(names)
    x, y, name = tf.decode_csv(line, [[0.0], [-1.0], ["?"]])
    return drained(tf, tf.train.batch([key, tf.stack([x, y]), name], 2))


def reading(make, contents, count=None):
    @in_folder
    def run(tf):
        reader, queue = make(tf), tf.FIFOQueue(9, tf.string, [[]])
        read = reader.read(queue) if count is None else reader.read_up_to(queue, count)
        counts = reader.num_records_produced(), reader.num_work_units_completed()
        names = [write(f"file{at}", content) for at, content in enumerate(contents)]
        with tf.Session() as session:
            queue.enqueue_many([names]).run()
            queue.close().run()
            seen = []
            while not raised(lambda: seen.append([list(session.run(read)), session.run(counts)])):
                pass
            seen += [session.run(counts), raised(lambda: session.run(reader.serialize_state()))]
            reader.reset().run()
            return seen, session.run(counts), described(read), reader.supports_serialize

    return run


TEXTS = [b"one\r\n\ntw\ro\nthree", b"", b"\xff4\n5\n"]
FIXED = [b"HH0123456789FFF", b"H", b"HHabcFFF"]
for name, function in {
    "identities": reading(lambda tf: tf.IdentityReader(), TEXTS),
    "whole": reading(lambda tf: tf.WholeFileReader(), TEXTS, 2),
    "lines": reading(lambda tf: tf.TextLineReader(), TEXTS),
    "some_lines": reading(lambda tf: tf.TextLineReader(1), TEXTS, 2),
    "fixed": reading(lambda tf: tf.FixedLengthRecordReader(3, 2, 3), FIXED[::2]),
    "overlapping": reading(lambda tf: tf.FixedLengthRecordReader(3, 2, 3, 2), FIXED[::2], 3),
    "spaced": reading(
        lambda tf: tf.FixedLengthRecordReader(2, hop_bytes=5, encoding="GZIP"),
        [gzip.compress(text) for text in FIXED],
    ),
}.items():
    function.__name__ = "reading_" + name
    program(function)


@program
def reader_state(tf):
    reader, queue = tf.IdentityReader(), tf.FIFOQueue(9, tf.string)
    with tf.Session() as session:
        queue.enqueue_many([["a", "b"]]).run()
        read = reader.read(queue)
        session.run(read)
        state = reader.serialize_state().eval()
        session.run(read)
        reader.restore_state(state).run()
        produced = reader.num_records_produced().eval()
        return state, produced, raised(lambda: reader.restore_state(b"\xff").run())


@program
def failures_reach_the_coordinator(tf):
    text = tf.WholeFileReader().read(tf.train.string_input_producer(["no such file"]))[1]
    return drained(tf, tf.train.batch([text], 2))


@program
@in_folder
def monitored_and_reimported(tf):
    n = tf.train.range_input_producer(6, 1, shuffle=False).dequeue()
    total = tf.Variable(0).assign_add(tf.reduce_sum(tf.train.batch([n], 2)))
    meta, seen = tf.train.export_meta_graph(), []
    with tf.train.MonitoredSession() as session:
        while not session.should_stop():
            seen.append(session.run(total))
    with tf.Graph().as_default():
        tf.train.import_meta_graph(meta, import_scope="in")
        runners = [str(x.to_proto("in").queue_name) for x in tf.get_collection("queue_runners")]
        return seen, runners, drained(tf, "in/" + total.name)
