"""One task of a cluster that trains on MNIST: `task.py PS_ADDRESS FOLDER ROLE`.

A worker reads numbers from its input. It takes that many steps, and prints how things stand.
"""

import json
import sys

import numpy as np

import numbatf as tf
from numbatf.examples import mnist_files

address, folder, role = sys.argv[1:]
# No task calls a worker, so each takes any free port.
cluster = {"ps": [address], "worker": ["localhost:0"] * 2}
if role == "ps":
    server = tf.train.Server(cluster, "ps")
    print("{}", flush=True)
    sys.stdin.read()
    sys.exit()

server = tf.train.Server(cluster, "worker", int(role))
digits, test = mnist_files.load(mnist_files.SAMPLE)
worker = f"/job:worker/task:{role}"
with tf.device(tf.train.replica_device_setter(cluster=cluster, worker_device=worker)):
    images, labels = tf.placeholder(tf.float32, [None, 28, 28]), tf.placeholder(tf.int64, [None])
    logits = tf.layers.dense(tf.reshape(images / 255, [-1, 784]), 10)
    accuracy = tf.reduce_mean(tf.to_float(tf.equal(tf.argmax(logits, 1), labels)))
    step = tf.train.get_or_create_global_step()
    # Each step lowers every element by 1, so an update that was lost would show.
    tally = tf.Variable(tf.zeros([100_000]))
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits) / 4 + tf.reduce_sum(tally)
    train = tf.train.GradientDescentOptimizer(1.0).minimize(loss, step)

random = np.random.default_rng(int(role))
quiet = {"save_summaries_steps": None, "log_step_count_steps": None}
with tf.train.MonitoredTrainingSession(
    server.target, role == "0", folder, save_checkpoint_steps=10**6, **quiet
) as session:
    print("{}", flush=True)
    for line in sys.stdin:
        for rows in random.integers(len(digits.labels), size=(int(line), 100)):
            session.run(train, {images: digits.images[rows], labels: digits.labels[rows]})
        found = session.run([step, tally, accuracy], {images: test.images, labels: test.labels})
        report = {"step": int(found[0]), "accuracy": float(found[2])}
        print(json.dumps(report | {"tallies": np.unique(-found[1]).tolist()}), flush=True)
