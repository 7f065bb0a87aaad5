"""TensorFlow 2's summaries: tensors, each laid out for one of TensorBoard's dashboards."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.formats import messages
from numbatf.graph import dtypes, sizes
from numbatf.graph.functions import FuncGraph
from numbatf.graph.tensor import Tensor
from numbatf.summary import streams
from numbatf.support import logs

_BUCKETS = 30
_AS_WAV = b"\x10\x0b"  # an AudioPluginData whose encoding is WAV
_wants_graphs = True


def _write(
    plugin: str,
    name: str,
    build: Callable[[], Any],
    step: Any,
    description: str | None,
    content: bytes = b"",
) -> Tensor:
    about = {"plugin_name": plugin, "content": content}
    metadata = messages.SummaryMetadata(plugin_data=about, summary_description=description)
    with streams.summary_scope(name, f"{plugin}_summary") as (tag, _):
        return streams.write(tag, build, step, metadata)


def _with_rank(data: Any, rank: int, what: str, dtype_hint: Any = None) -> Tensor:
    x = ops.convert_to_tensor(data, dtype_hint=dtype_hint)
    sizes.with_rank(x.sizes, rank, what)
    return x


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Writes one number."""
    x = _with_rank(data, 0, f"The scalar summary {name!r}")
    return _write("scalars", name, lambda: ops.to_float(x), step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Writes strings, which TensorBoard shows as Markdown, in a table if need be."""
    x = ops.convert_to_tensor(data)
    if x.dtype.base_dtype is not dtypes.string:
        raise TypeError(f"The text summary {name!r} needs strings, not {x.dtype.name}")
    return _write("text", name, lambda: x, step, description)


def _buckets(data: Any, count: Any) -> Tensor:
    """A row of left edge, right edge and count for each. If all are equal, the last has them."""
    x = ops.cast(ops.reshape(data, [-1]), dtypes.float64)
    low, high = (
        ops.where_v2(ops.size(x) > 0, end(x), 0) for end in (ops.reduce_min, ops.reduce_max)
    )
    count = ops.maximum(count, 0)
    width, last = (high - low) / ops.to_double(count), ops.to_double(count - 1)
    places = ops.where_v2(high > low, ops.minimum(ops.floor((x - low) / width), last), last)
    counts = ops.unsorted_segment_sum(ops.ones_like(x), ops.to_int32(places), count)
    edges = ops.concat([low + ops.to_double(ops.range(count)) * width, [high]], 0)
    return ops.stack([edges[:-1], edges[1:], counts], 1)


def histogram(
    name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None
) -> Tensor:
    """Writes how the values are spread over `buckets` of one width, by default 30."""
    count = _BUCKETS if buckets is None else buckets
    return _write("histograms", name, lambda: _buckets(data, count), step, description)


def _each(encode: Callable[[Tensor], Tensor], batch: Tensor, most: Any) -> Tensor:
    if not ops.is_tensor(most) and most < 0:
        raise ValueError(f"max_outputs must not be negative, but is {most}")
    return ops.map_fn(encode, batch[:most], dtypes.string)


def image(
    name: str, data: Any, step: Any = None, max_outputs: Any = 3, description: str | None = None
) -> Tensor:
    """Writes the first images of [batch, height, width, channels]. Floats go from 0 to 1."""

    def build() -> Tensor:
        from numbatf.ops.pictures import codecs, depths

        x = _with_rank(data, 4, f"The image summary {name!r}")
        files = _each(
            codecs.encode_png, depths.convert_image_dtype(x, dtypes.uint8, True), max_outputs
        )
        return ops.concat([ops.as_string(ops.shape(x)[2:0:-1]), files], 0)

    return _write("images", name, build, step, description)


def audio(
    name: str,
    data: Any,
    sample_rate: Any,
    step: Any = None,
    max_outputs: Any = 3,
    encoding: str | None = None,
    description: str | None = None,
) -> Tensor:
    """Writes the first clips of [batch, frames, channels], from -1 to 1."""
    from numbatf.ops.sound.files import encode_wav

    if encoding not in (None, "wav"):
        raise ValueError(f"Unknown encoding: {encoding!r}")

    def build() -> Tensor:
        x = _with_rank(data, 3, f"The audio summary {name!r}", dtypes.float32)
        files = _each(lambda clip: encode_wav(clip, sample_rate), x, max_outputs)
        return ops.stack([files, ops.zeros_like(files)], 1)

    return _write("audio", name, build, step, description, _AS_WAV)


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """Starts to keep the graph of each tf.function that is traced, for `trace_export`."""
    if profiler:
        logs.warning("numbatf has no profiler for TensorBoard, so only graphs are recorded.")
    global _wants_graphs
    FuncGraph.kept, _wants_graphs = [], graph


def trace_off() -> None:
    """Drops what `trace_on` has kept, and stops it."""
    FuncGraph.kept = None


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:
    """Writes the graphs that were traced since `trace_on` to the default writer, and stops."""
    graphs = FuncGraph.kept
    if graphs is None:
        raise ValueError("Must enable trace before export through tf.summary.trace_on.")
    trace_off()
    latest = {graph.name: graph for graph in graphs}.values()
    functions = [{"pre_optimization_graph": graph.as_graph_def()} for graph in latest]
    if functions and _wants_graphs:
        data = messages.RunMetadata(function_graphs=functions).SerializeToString()
        _write("graph_run_metadata_graph", name, lambda: data, step, None, b"1")
