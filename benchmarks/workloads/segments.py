"""Segment reductions, top_k and sorting, edit distance, and conv3d."""

import numpy as np

from benchmarks.workloads import sweep


def _ids(rows, segments, in_order=False):
    def make(random, dtype):
        ids = random.randint(0, segments, rows).astype("int32")
        return np.sort(ids) if in_order else ids

    return make


def _distinct(*shape):
    """No ties, which PyTorch orders in its own way."""
    return lambda random, dtype: random.permutation(np.prod(shape)).reshape(shape).astype(dtype)


def _twinned(name, function, twin, small, large, **options):
    """A sweep, in which `twin(torch, *inputs)` gets the arrays that `function` is fed."""
    workloads = sweep(name, function, small, large, **options)
    per_size = len(workloads) // 2
    for number, workload in enumerate(workloads):
        inputs, dtype = (small, large)[number // per_size], workload.name.split()[-1]

        def build(torch, inputs=inputs, dtype=dtype):
            tensors = [torch.from_numpy(array) for array in draw_inputs(inputs, dtype)]
            return lambda: twin(torch, *tensors)

        workload.twin = build
    return workloads
