"""Several readers that fill one queue."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes as types
from numbatf.graph.tensor import Tensor
from numbatf.pipelines.producers import string_input_producer, summarize
from numbatf.pipelines.queues import FIFOQueue, QueueBase, RandomShuffleQueue
from numbatf.pipelines.readers import ReaderBase
from numbatf.pipelines.runners import QueueRunner, add_queue_runner
from numbatf.support import files


class ParallelReader(ReaderBase):
    """`num_readers` readers, each in a thread, whose records meet in `common_queue`."""

    def __init__(
        self, reader_class: Any, common_queue: Any, num_readers: int = 4, reader_kwargs: Any = None
    ) -> None:
        if list(common_queue.dtypes) != [types.string] * 2:
            raise TypeError("common_queue must hold two strings: a key and a record")
        self._readers = [reader_class(**reader_kwargs or {}) for _ in range(num_readers)]
        self.common_queue, self.num_readers = common_queue, num_readers

    def _start(self, queue: Any) -> QueueBase:
        enqueues = [self.common_queue.enqueue(reader.read(queue)) for reader in self._readers]
        add_queue_runner(QueueRunner(self.common_queue, enqueues))
        return self.common_queue

    def read(self, queue: Any, name: str | None = None) -> Any:
        return self._start(queue).dequeue(name)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        return self._start(queue).dequeue_up_to(num_records, name)

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return ops.add_n([reader.num_records_produced() for reader in self._readers], name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return ops.add_n([reader.num_work_units_completed() for reader in self._readers], name)


def get_data_files(data_sources: Any) -> list[Any]:
    """The files that a name, a pattern or a list of these stands for."""
    if isinstance(data_sources, list | tuple):
        found = [path for source in data_sources for path in get_data_files(source)]
    else:
        is_pattern = any(sign in str(data_sources) for sign in "*?[")
        found = files.glob(data_sources) if is_pattern else [str(data_sources)]
    if not found:
        raise ValueError(f"No data files found in {data_sources}")
    return found


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Any = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    """A key and a record from any of the files, which a ParallelReader reads."""
    paths, dtypes = get_data_files(data_sources), dtypes or [types.string] * 2
    with ops.name_scope(scope, "parallel_read"):
        names = string_input_producer(paths, num_epochs, shuffle, seed, name="filenames")
        common = (
            RandomShuffleQueue(capacity, min_after_dequeue, dtypes, seed=seed, name="common_queue")
            if shuffle
            else FIFOQueue(capacity, dtypes, name="common_queue")
        )
        summarize(common, capacity)
        return ParallelReader(reader_class, common, num_readers, reader_kwargs).read(names)


def single_pass_read(
    data_sources: Any, reader_class: Any, reader_kwargs: Any = None, scope: str | None = None
) -> Any:
    """A key and a record, going through the files once and in order."""
    paths = get_data_files(data_sources)
    with ops.name_scope(scope, "single_pass_read"):
        names = string_input_producer(paths, 1, shuffle=False, capacity=1, name="filenames")
        return reader_class(**reader_kwargs or {}).read(names)
