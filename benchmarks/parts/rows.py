"""A figure as a row of a table, in the terminal and in the manual."""

import re
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from benchmarks.parts.goals import GOALS

_ROW = re.compile(r"(?m)^(\| `(\w+)` \|[^|\n]*\|).*$")  # the figure's name and what it is stay


class Row(NamedTuple):
    median: float
    spread: str
    verdict: str

    @classmethod
    def of(cls, key: str, runs: Sequence[float], busy: bool) -> Self:
        median = statistics.median(runs)
        spread = f"{_rounded(min(runs)):,} to {_rounded(max(runs)):,} in {len(runs)} runs" if runs[1:] else "one run"
        verdict = GOALS[key].verdict(median) if key in GOALS else ""
        return cls(_rounded(median), f"{spread}, busy machine" if busy else spread, verdict)


def with_rows(page: str, rows: Mapping[str, Row]) -> str:
    def rewritten(line: re.Match[str]) -> str:
        if not (row := rows.get(line[2])):
            return line[0]
        return line[1] + "".join(f" {cell} |" for cell in (f"{row.median:,}", row.spread, row.verdict) if cell)

    return _ROW.sub(rewritten, page)


def _rounded(figure: float) -> float:
    return round(figure) if abs(figure) >= 100 or figure == int(figure) else float(f"{figure:.3g}")
