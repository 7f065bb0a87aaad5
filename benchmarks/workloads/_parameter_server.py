"""One task of the cluster that `python -m benchmarks.scaling servers` times."""

import importlib
import json
import sys
import time

import numpy as np


def main(library, addresses, job, index, hidden, seconds):
    tf = importlib.import_module(library)
    config = tf.ConfigProto(intra_op_parallelism_threads=1)
    server = tf.train.Server(addresses, job, index, config=config)
    if job == "ps":
        server.join()
    worker = f"/job:worker/task:{index}"
    with tf.device(tf.train.replica_device_setter(cluster=addresses, worker_device=worker)):
        images, labels = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int64, [None])
        logits = tf.layers.dense(tf.layers.dense(images, hidden, tf.nn.relu), 10)
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        step = tf.train.get_or_create_global_step()
        train = tf.train.AdamOptimizer().minimize(loss, step)
    random = np.random.RandomState(index)
    batches = [
        {images: random.rand(100, 784).astype("float32"), labels: random.randint(10, size=100)}
        for _ in range(50)
    ]
    with tf.train.MonitoredTrainingSession(server.target, index == 0, config=config) as session:
        for feeds in batches:
            session.run(train, feeds)
        print("ready", flush=True)
        sys.stdin.readline()
        steps, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            session.run(train, batches[steps % len(batches)])
            steps += 1
        print(steps / (time.perf_counter() - start), flush=True)
        sys.stdin.readline()


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
