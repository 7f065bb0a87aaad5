"""The datasets that call a function on each element."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

from numbatf.compiler.lower import RunContext
from numbatf.data.running import threads
from numbatf.data.running.batching import listed
from numbatf.data.running.calls import Call
from numbatf.data.running.items import (
    Block,
    Element,
    Source,
    Stream,
    Walk,
    elements,
    gathered,
    shared,
)
from numbatf.data.running.records import dataset_op, source_at
from numbatf.graph.errors import InvalidArgumentError, OpError, OutOfRangeError

_INPUTS = "input_dataset: variant, other_arguments: **Targuments"
_AHEAD = 16  # items, for each of the datasets that are interleaved in parallel


def _portions(source: Source, call: Call, walk: Walk) -> Stream:
    """The source's items, in the sizes that the function is quickest on."""
    stream = source.items(walk)
    if not call.takes_blocks:
        yield from elements(stream)
        return
    for item in gathered(stream) if source.is_quiet else stream:
        if type(item) is not Block:
            yield item
            continue
        while len(item):
            rows = call.rows
            if call.is_slow or call.draws:  # the block must need no padding
                rows = min(rows, 1 << len(item).bit_length() - 1)
            part, item = item[:rows], item[rows:]
            yield part if len(part) > 1 else next(iter(part))


def _mapped(call: Call, item: Any) -> Iterable[Any]:
    if type(item) is Block:
        results = call.on_block(item)
        return list(map(call, item)) if results is None else (results,)
    return (call(item) if type(item) is tuple else item,)


def _until_end(stream: Stream, must_go_on: bool = False) -> Stream:
    """In TensorFlow 1, a function may end its dataset by raising OutOfRangeError."""
    for item in stream:
        if type(item) is OutOfRangeError:
            if not must_go_on:
                return
            text = f"A map function must not run out of elements: {item.message}"
            item = InvalidArgumentError(None, item.op, text)
        yield item


@dataset_op("MapDataset", _INPUTS, f=..., preserve_cardinality=False)
def MAP(source: Source, *, f: Call, preserve_cardinality: bool) -> Source:
    if f.is_slow and f.is_quiet and source.is_quiet and not f.draws:
        return _in_parallel(source, threads.AUTOTUNE, f, preserve_cardinality)

    def items(walk: Walk) -> Stream:
        results = map(functools.partial(_mapped, f), _portions(source, f, walk))
        return _until_end(itertools.chain.from_iterable(results), preserve_cardinality)

    return Source(items, source.count)


@dataset_op(
    "ParallelMapDataset",
    "input_dataset: variant, num_parallel_calls: int64, other_arguments: **Targuments",
    f=...,
    preserve_cardinality=False,
)
def PARALLEL_MAP(source: Source, calls: int, *, f: Call, preserve_cardinality: bool) -> Source:
    return _in_parallel(source, calls, f, preserve_cardinality)


def _in_parallel(source: Source, calls: int, f: Call, must_go_on: bool) -> Source:
    count, work = threads.thread_count(calls, "num_parallel_calls"), functools.partial(_mapped, f)
    if f.draws and not f.is_slow:
        count = 1  # more would only take turns with the random numbers, and in any order
    f.expect_threads(count)

    def items(walk: Walk) -> Stream:
        stream, is_quiet = _portions(source, f, walk), source.is_quiet and f.is_quiet
        results = threads.ahead(stream, work, count, 2 * count, walk, is_quiet)
        yield from _until_end(results, must_go_on)

    return Source(items, source.count)


def _tested(source: Source, predicate: Call, walk: Walk, context: RunContext) -> Stream:
    """Each item with whether it passes: for a block, as an array."""
    for item in _portions(source, predicate, walk):
        found = predicate.on_block(item) if type(item) is Block else None
        if found is not None and found.columns[0].ndim == 1:
            yield item, found.arrays()[0]
            continue
        for one in item if type(item) is Block else [item]:
            result = predicate(one) if type(one) is tuple else one
            if type(result) is not tuple:
                yield result, True
            elif result[0].size != 1:
                yield context.error("The predicate must return a scalar bool."), True
            else:
                yield one, bool(result[0])


@dataset_op("FilterDataset", _INPUTS, predicate=...)
def FILTER(source: Source, *, predicate: Call, context: RunContext) -> Source:
    def items(walk: Walk) -> Stream:
        for item, passes in _tested(source, predicate, walk, context):
            if type(item) is Block:
                if passes.any():
                    yield Block(item.columns, item.positions()[passes])
            elif passes:
                yield item

    return Source(items)


@dataset_op("TakeWhileDataset", _INPUTS, predicate=...)
def TAKE_WHILE(source: Source, *, predicate: Call, context: RunContext) -> Source:
    def items(walk: Walk) -> Stream:
        for item, passes in _tested(source, predicate, walk, context):
            if type(item) is Block and not passes.all():
                yield from item[: passes.argmin()]
                return
            if passes is False:
                return
            yield item

    return Source(items)


def _opened(call: Call, item: Any, walk: Walk) -> tuple[Stream, bool]:
    """The stream of the dataset that the function makes of an item, and whether it is quiet."""
    result = call(item) if type(item) is tuple else item
    if type(result) is not tuple:
        return iter([result]), True
    source = source_at(result[0])
    return source.items(walk), source.is_quiet


@dataset_op("FlatMapDataset", _INPUTS, f=...)
def FLAT_MAP(source: Source, *, f: Call) -> Source:
    def items(walk: Walk) -> Stream:
        for item in elements(source.items(walk)):
            yield from _opened(f, item, walk)[0]

    return Source(items)


def _interleaved(inputs: Stream, start: Callable[[Any], Stream], cycle: int, block: int) -> Stream:
    streams = list(map(start, itertools.islice(inputs, cycle)))
    while streams:
        following: list[Stream] = []
        for stream in streams:
            count = 0
            for item in itertools.islice(stream, block):
                count += 1
                yield item
            following += [stream] if count == block else map(start, itertools.islice(inputs, 1))
        streams = following


@dataset_op(
    "InterleaveDataset",
    "input_dataset: variant, cycle_length: int64, block_length: int64, num_parallel_calls: int64, "
    "other_arguments: **Targuments",
    f=...,
    parallel=False,
)
def INTERLEAVE(
    source: Source, cycle: int, block: int, calls: int, *, f: Call, parallel: bool
) -> Source:
    if cycle < 1:
        cycle = threads.thread_count(cycle, "cycle_length")
    elif calls > cycle:
        raise ValueError(f"num_parallel_calls, {calls}, must not exceed cycle_length, {cycle}")
    if block < 1:
        raise ValueError(f"block_length must be greater than zero, not {block}")
    threads.thread_count(calls, "num_parallel_calls")

    def items(walk: Walk) -> Stream:
        def start(item: Any) -> Stream:
            stream, is_quiet = _opened(f, item, walk)
            if parallel:
                stream = threads.prefetched(stream, min(2 * block, _AHEAD), walk, is_quiet)
            return elements(stream)

        return _interleaved(elements(source.items(walk)), start, cycle, block)

    return Source(items)


@dataset_op("ScanDataset", _INPUTS, f=...)
def SCAN(source: Source, initial: Element, *, f: Call) -> Source:
    def items(walk: Walk) -> Stream:
        state = initial
        for item in elements(source.items(walk)):
            result = f(state + item) if type(item) is tuple else item
            if type(result) is tuple:
                state, result = result[: len(state)], result[len(state) :]
            yield result

    return Source(lambda walk: _until_end(items(walk)), source.count)


def _scalar(call: Call, arguments: Any, what: str, context: RunContext) -> Any:
    """The function's one result, or an error."""
    result = call(arguments) if type(arguments) is tuple else arguments
    if type(result) is tuple and result[0].ndim:
        return context.error(f"{what} must return a scalar, not shape {list(result[0].shape)}")
    return result[0] if type(result) is tuple else result


@dataset_op("GroupByWindowDataset", _INPUTS, key_func=..., reduce_func=..., window_size_func=...)
def GROUP_BY_WINDOW(
    source: Source,
    *,
    key_func: Call,
    reduce_func: Call,
    window_size_func: Call,
    context: RunContext,
) -> Source:
    def items(walk: Walk) -> Stream:
        groups: dict[int, tuple[Any, int, list[Element]]] = {}

        def flushed(number: int) -> Stream:
            key, _, rows = groups.pop(number)
            return _opened(reduce_func, (key, listed(rows, len(rows))), walk)[0]

        for item in elements(source.items(walk)):
            key = _scalar(key_func, item, "key_func", context)
            if isinstance(key, OpError):
                yield key
                continue
            if (number := int(key)) not in groups:
                size = _scalar(window_size_func, (key,), "window_size_func", context)
                if isinstance(size, OpError) or size < 1:
                    message = f"Window size must be greater than zero, but got {size}"
                    yield size if isinstance(size, OpError) else context.error(message)
                    continue
                groups[number] = key, int(size), []
            groups[number][2].append(shared(item))
            if len(groups[number][2]) == groups[number][1]:
                yield from flushed(number)
        for number in sorted(groups):
            yield from flushed(number)

    return Source(items)


@dataset_op(
    "GroupByReducerDataset",
    _INPUTS,
    key_func=...,
    init_func=...,
    reduce_func=...,
    finalize_func=...,
)
def GROUP_BY_REDUCER(
    source: Source,
    *,
    key_func: Call,
    init_func: Call,
    reduce_func: Call,
    finalize_func: Call,
    context: RunContext,
) -> Source:
    def items(walk: Walk) -> Stream:
        states: dict[int, Element] = {}
        for item in elements(source.items(walk)):
            state = key = _scalar(key_func, item, "key_func", context)
            if not isinstance(key, OpError):
                state = states[int(key)] if int(key) in states else init_func((key,))
            if type(state) is tuple:
                state = reduce_func(state + item)
            if type(state) is tuple:
                states[int(key)] = state
            else:
                yield state
        for number in sorted(states):
            yield finalize_func(states[number])

    return Source(items)
