"""What is timed. Each workload is written once in the TensorFlow API, with a PyTorch twin.

Everything in this folder must run on Python 3.7, for TensorFlow 1.15, and never import numbatf.
"""

import importlib
import pkgutil

import numpy as np


class Workload:
    """`build(tf, session)` and `twin(torch)` each return the function to time.

    `answer(function)` gives the numbers on which all the libraries must agree.
    """

    def __init__(self, name, build, twin=None, answer=lambda step: step(), tolerance=1e-4):
        self.name, self.build, self.twin = name, build, twin
        self.answer, self.tolerance = answer, tolerance


def by_suite():
    """{module: {name: workload}}."""
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    found = {name: importlib.import_module(__name__ + "." + name).WORKLOADS for name in modules}
    return {suite: {item.name: item for item in items} for suite, items in found.items()}


def _draw(item, random, dtype):
    if not isinstance(item, tuple):
        return np.asarray(item(random, dtype))
    values = random.randint(1, 100, item) if "int" in dtype else random.uniform(0.1, 2, item)
    return np.asarray(values).astype(dtype)


def sweep(
    name, function, small, large, dtypes=("float32", "float64", "int32"), twin=None, **options
):
    """Workloads for `function(tf, *fed inputs)`, at two sizes and in each dtype.

    `small` and `large` list the inputs. A tuple is the shape of one of the dtype, with values from
    0.1 to 2 or else from 1 to 99. Anything else is called as `make(random, dtype)`.
    `twin(torch, *inputs)` does the same in PyTorch.
    """

    def workload(size, inputs, dtype):
        def draw():
            random = np.random.RandomState(0)
            return [_draw(item, random, dtype) for item in inputs]

        def build(tf, session):
            arrays = draw()
            tensors = [tf.placeholder(tf.as_dtype(array.dtype), array.shape) for array in arrays]
            fetches, feeds = function(tf, *tensors), dict(zip(tensors, arrays))
            session.run(tf.global_variables_initializer())
            return lambda: session.run(fetches, feeds)

        def build_twin(torch):
            tensors = [torch.from_numpy(array) for array in draw()]
            return lambda: twin(torch, *tensors)

        return Workload(f"{name}, {size} {dtype}", build, twin and build_twin, **options)

    sizes = ("small", small), ("large", large)
    return [workload(size, inputs, dtype) for size, inputs in sizes for dtype in dtypes]
