"""Ops that print tensors while a graph runs."""

import itertools
import logging
import pprint
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.compiler.lower import RunContext
from numbatf.graph import dtypes, sizes
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.checks import display
from numbatf.ops.common import same_shape
from numbatf.support import logs

__all__ = ["Print", "print"]

PRINT = Op(
    "Print",
    "input: T, data: **U -> T",
    attrs={"message": "", "first_n": -1, "summarize": 3},
    stateful=True,
)
PRINT.shape(same_shape)
PRINT.gradient(lambda op, dy: [dy] + [None] * (len(op.inputs) - 1))


@PRINT.host
def _(x: np.ndarray, data: list[np.ndarray], *, attrs: dict[str, Any]) -> np.ndarray:
    context: RunContext = attrs["context"]
    runs = next(context.resources.get(context.op, itertools.count))
    if not 0 <= attrs["first_n"] <= runs:
        shown = (display.leading(array, array.shape, attrs["summarize"]) for array in data)
        _write("stderr", attrs["message"] + "".join(f"[{text}]" for text in shown) + "\n")
    return x.copy()


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The same tensor. Its first `first_n` runs write the start of each of `data` to stderr."""
    return PRINT(input_, data, message=message, first_n=first_n, summarize=summarize, name=name)


STRING_FORMAT = Op(
    "StringFormat",
    "inputs: **T -> string",
    attrs={"template": "%s", "placeholder": "%s", "summarize": 3},
).no_gradient()


@STRING_FORMAT.shape
def _(inputs: list[sizes.Shape], *, template: str, placeholder: str) -> sizes.Shape:
    count = template.count(placeholder)
    if count != len(inputs):
        raise ValueError(f"the template has {count} placeholders for {len(inputs)} tensors")
    return ()


@STRING_FORMAT.host
def _(inputs: list[np.ndarray], *, template: str, placeholder: str, summarize: int) -> bytes:
    texts = [display.edges(array, summarize) for array in inputs] + [""]
    return "".join(map(str.__add__, template.split(placeholder), texts)).encode()


def string_format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """`template` with a tensor at each placeholder, showing `summarize` entries at each edge."""
    tensors = [inputs] if ops.is_tensor(inputs) or isinstance(inputs, ops.RaggedTensor) else inputs
    if isinstance(tensors, list | tuple) and ops.RaggedTensor in map(type, tensors):
        first, *rest = template.split(placeholder)
        parts: list[Any] = [first]
        for x, after in zip(tensors, rest, strict=True):
            if isinstance(x, ops.RaggedTensor):
                parts += ops.uneven.converting.to_text(x, summarize), after
            else:
                parts += string_format("{}", [x], summarize=summarize), after
        return ops.string_join(parts, name=name)
    return STRING_FORMAT(
        tensors, template=template, placeholder=placeholder, summarize=summarize, name=name
    )


PRINT_V2 = Op(
    "PrintV2", "input: string ->", attrs={"output_stream": "stderr", "end": "\n"}, stateful=True
).no_gradient()
_FILE = "file://"
_LEVELS = {"log(info)": logging.INFO, "log(warning)": logging.WARN, "log(error)": logging.ERROR}


@PRINT_V2.shape
def _(text: sizes.Shape, *, output_stream: str) -> None:
    sizes.with_rank(text, 0, "the text")
    if output_stream not in ("stdout", "stderr", *_LEVELS) and not output_stream.startswith(_FILE):
        raise ValueError(f"there is no output stream {output_stream!r}")


@PRINT_V2.host
def _(text: np.ndarray, *, output_stream: str, end: str) -> None:
    _write(output_stream, text.item().decode(errors="backslashreplace") + end)


def _write(stream: str, text: str) -> None:
    if stream in _LEVELS:
        logs.log(_LEVELS[stream], "%s", text.removesuffix("\n"))
    elif stream.startswith(_FILE):
        try:
            with open(stream.removeprefix(_FILE), "a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise ValueError(f"cannot print to {stream}: {error.strerror}") from None
    else:
        getattr(sys, stream).write(text)
        getattr(sys, stream).flush()


def _stream_name(stream: Any) -> str:
    if isinstance(stream, str) and stream.startswith(_FILE):
        return stream
    names = {
        "stderr": (None, sys.stderr, sys.__stderr__),
        "stdout": (sys.stdout, sys.__stdout__),
        "log(info)": (logs.info,),
        "log(warning)": (logs.warning,),
        "log(error)": (logs.error,),
    }
    for name, streams in names.items():
        if stream in streams or stream == _LEVELS.get(name, name):
            return name
    raise ValueError(f"Cannot print to {stream!r}: use sys.stdout, sys.stderr or 'file://path'")


_MARK = "\0\1"  # where a tensor goes. No repr holds these characters


class _Slot:
    """Stands for tensors while `pprint` lays out the structure around them."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def _with_slots(item: Any, tensors: list[Any]) -> Any:
    """`item` with a slot for each tensor in it. Appends them to `tensors`, in printing order."""
    if hasattr(item, "dense_shape") and not isinstance(item, ops.IndexedSlices | tuple):
        tensors += [item.indices, item.values, item.dense_shape]
        return _Slot(f"'SparseTensor(indices={_MARK}, values={_MARK}, shape={_MARK})'")
    if ops.is_tensor(item) or isinstance(item, ops.RaggedTensor):
        tensors.append(item)
        return _Slot(_MARK)
    if isinstance(item, dict):
        return {key: _with_slots(item[key], tensors) for key in sorted(item)}
    if isinstance(item, list | tuple):
        parts = [_with_slots(part, tensors) for part in item]
        return getattr(type(item), "_make", type(item))(parts)
    return item


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
    **unknown: Any,
) -> Operation:
    """An op that prints tensors, Python values and nests of both, by default to stderr.

    A tensor shows `summarize` entries at each end of each axis, or all of them for -1.
    """
    if unknown:
        raise ValueError(f"tf.print has no argument {', '.join(unknown)}")
    stream = _stream_name(output_stream)
    first = inputs[0] if len(inputs) == 1 else None
    if isinstance(first, Tensor) and first.dtype == dtypes.string and first.sizes == ():
        text = first
    else:
        tensors: list[Any] = []
        template = sep.join(
            item if isinstance(item, str) else pprint.pformat(_with_slots(item, tensors))
            for item in inputs
        )
        text = string_format(template, tensors, _MARK, summarize, name and f"{name}_format")
    return PRINT_V2(text, output_stream=stream, end=end, name=name)
