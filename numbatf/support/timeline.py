"""A traced run, for Chrome's trace viewer or Perfetto."""

import json
from typing import Any


class Timeline:
    """The `step_stats` of a RunMetadata. Each entry is a step, with the ops that it fuses."""

    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False
    ) -> str:
        """The trace as JSON. The options are hints: fused steps pass no tensors of the graph's."""
        events: list[dict[str, Any]] = []
        for pid, device in enumerate(self._step_stats.dev_stats):
            title = {"name": f"{device.device} Compute"}
            events.append({"name": "process_name", "ph": "M", "pid": pid, "args": title})
            for node in device.node_stats:
                kind = node.timeline_label.partition(" = ")[2].rpartition("(")[0]
                span = {"ts": node.all_start_micros, "dur": node.all_end_rel_micros}
                place = {"ph": "X", "cat": "Op", "pid": pid, "tid": node.thread_id}
                names = {"name": kind, "args": {"name": node.node_name, "op": kind}}
                events.append(span | place | names)
        return json.dumps({"traceEvents": events})
