"""What is timed. Each workload is written once in the TensorFlow API, with a PyTorch twin.

Everything in this folder must run on Python 3.7, for TensorFlow 1.15, and never import numbatf.
"""

import importlib
import pkgutil

import numpy as np


class Workload:
    """`build(tf, session)` and `twin(torch)` each return the function to time.

    `answer(function)` gives the numbers on which all the libraries must agree. With `api=2`
    it gets TensorFlow 2's eager surface, and no Session.
    """

    def __init__(self, name, build, twin=None, answer=lambda step: step(), tolerance=1e-4, api=1):
        self.name, self.build, self.twin = name, build, twin
        self.answer, self.tolerance, self.api = answer, tolerance, api


def suites():
    """The names of the modules in this folder."""
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]


def of_suite(suite):
    """{name: workload}."""
    items = importlib.import_module(__name__ + "." + suite).WORKLOADS
    named = {item.name: item for item in items}
    assert len(named) == len(items), f"two workloads of {suite} have the same name"
    return named


def draw_inputs(inputs, dtype):
    """Seeded arrays, one for each of `inputs`.

    A tuple is the shape of one of the dtype, with values from 0.1 to 2 or else from 1 to 99.
    Anything else is called as `make(random, dtype)`.
    """
    random = np.random.RandomState(0)

    def draw(item):
        if not isinstance(item, tuple):
            return np.asarray(item(random, dtype))
        values = random.randint(1, 100, item) if "int" in dtype else random.uniform(0.1, 2, item)
        return np.asarray(values).astype(dtype)

    return [_aligned(draw(item)) for item in inputs]


def _aligned(array):
    """TensorFlow copies a feed that does not start on a 64-byte boundary. Spare it that."""
    if array.dtype.hasobject:
        return array
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % 64)
    copy[...] = array
    return copy


def fed(name, function, inputs, dtype="float32", twin=None, **options):
    """The workload `function(tf, *fed inputs)`, or `twin(torch, *tensors)` on the same arrays."""

    def build(tf, session):
        arrays = draw_inputs(inputs, dtype)
        tensors = [tf.placeholder(tf.as_dtype(array.dtype), array.shape) for array in arrays]
        fetches, feeds = function(tf, *tensors), dict(zip(tensors, arrays))
        session.run(tf.global_variables_initializer())
        return lambda: session.run(fetches, feeds)

    def build_twin(torch):
        tensors = [torch.from_numpy(array) for array in draw_inputs(inputs, dtype)]
        return lambda: twin(torch, *tensors)

    return Workload(name, build, twin and build_twin, **options)


def sweep(name, function, small, large, dtypes=("float32", "float64", "int32"), **options):
    """`fed` workloads at two sizes and in each dtype. `small` and `large` list the inputs."""
    return [
        fed(f"{name}, {size} {dtype}", function, inputs, dtype, **options)
        for size, inputs in (("small", small), ("large", large))
        for dtype in dtypes
    ]


def weights(random, *shape, gain=3):
    """float32 weights whose variance is `gain / 3` over the number of inputs."""
    return (random.uniform(-1, 1, shape) * (gain / np.prod(shape[:-1])) ** 0.5).astype("float32")


def torch_filter(torch, array):
    """One of TensorFlow's filters, in the layout that PyTorch convolves fastest."""
    layout = torch.channels_last if array.ndim == 4 else torch.channels_last_3d
    order = (array.ndim - 1, array.ndim - 2, *range(array.ndim - 2))
    return torch.tensor(array).permute(order).contiguous(memory_format=layout)


def torch_descent(optimizer, loss):
    """Takes one step down `loss`, and returns its value."""
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()
