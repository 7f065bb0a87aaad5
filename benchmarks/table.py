"""The results as Markdown. A ratio is a peer's figure over ours, so above 1 we are ahead."""

import itertools
import statistics
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.measure import Row
from benchmarks.peers import LIBRARIES, OURS, PEERS, TENSORFLOWS

_RIVALS = {"vs best TF": TENSORFLOWS, "vs best peer": PEERS}
# These would flatter or blur a mean of speeds.
_APART = "trivial", "startup"


def markdown(rows: Sequence[Row], libraries: Sequence[str]) -> str:
    """A table for each suite, the geometric means, and why any cell has no figure."""
    titles = [LIBRARIES[name].title for name in libraries]
    suites = {suite: list(group) for suite, group in itertools.groupby(rows, lambda row: row.suite)}
    parts = [
        _table([suite, *titles, *_RIVALS], (_line(row, libraries) for row in group))
        for suite, group in suites.items()
    ]
    means = {suite: group for suite, group in suites.items() if suite not in _APART}
    if len(means) > 1:
        means["all of these"] = list(itertools.chain(*means.values()))
    if means:
        head = ["geometric mean (lowest)", "workloads", *_RIVALS]
        parts.append(_table(head, itertools.starmap(_means, means.items())))
    return "\n\n".join([*parts, "\n".join(_notes(rows))]).strip() + "\n"


def _ratio(row: Row, rivals: Sequence[str]) -> float | None:
    best = row.best
    theirs = [best[name] for name in rivals if name in best]
    return min(theirs) / best[OURS] if theirs and OURS in best else None


def _line(row: Row, libraries: Sequence[str]) -> list[str]:
    ratios = [_ratio(row, rivals) for rivals in _RIVALS.values()]
    cells = [_cell(row, name) for name in libraries]
    return [row.name, *cells, *(f"{ratio:.2f}x" if ratio else "-" for ratio in ratios)]


def _cell(row: Row, library: str) -> str:
    if library not in row.best:
        return "cannot run" if library in row.failed else "-"
    figure = row.best[library]
    if row.unit == "bytes":
        return f"{figure / 1e6:.0f} MB"
    scale, unit = (1e6, "us") if figure < 999.5e-6 else (1e3, "ms") if figure < 0.9995 else (1, "s")
    return f"{figure * scale:.3g} {unit}" + " (differs)" * (library in row.differs)


def _means(title: str, rows: Sequence[Row]) -> list[str]:
    cells = [title, str(len(rows))]
    for rivals in _RIVALS.values():
        ratios = [ratio for row in rows if (ratio := _ratio(row, rivals))]
        mean = ratios and f"{statistics.geometric_mean(ratios):.2f}x ({min(ratios):.2f}x)"
        cells.append(mean or "-")
    return cells


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        for verb, reasons in ("cannot run", row.failed), ("differs on", row.differs):
            for library, reason in reasons.items():
                summary = " ".join(reason.split())[:160].replace("`", "'")
                yield f"- {LIBRARIES[library].title} {verb} {row.name}: `{summary}`"


def _table(head: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    grid = [head, *lines]
    first, *others = (max(3, *map(len, column)) for column in zip(*grid, strict=True))
    grid.insert(1, ["-" * first, *(":".rjust(width, "-") for width in others)])
    return "\n".join(
        f"| {' | '.join([name.ljust(first), *map(str.rjust, cells, others)])} |"
        for name, *cells in grid
    )
