"""The cost of a `Session.run` that has next to nothing to do."""

from benchmarks.workloads import Workload, draw_inputs, fed


def _twin(torch):
    (x,) = draw_inputs([(4,)], "float32")
    return lambda: (torch.from_numpy(x) + 1).numpy()


_RUN = fed("add one to a feed", lambda tf, x: x + 1, [(4,)])
WORKLOADS = [Workload(_RUN.name, _RUN.build, _twin)]
