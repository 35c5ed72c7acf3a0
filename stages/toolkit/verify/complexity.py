"""The complexity check: changed functions that have many paths and few tests.

The measure is the CRAP score (Change Risk Anti-Patterns), `complexity² * (1 - coverage)³ + complexity`.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Self

from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.result import FloorResult, Problem
from stages.toolkit.verify.syntax.functions import Function, functions_in

Coverage = Mapping[str, tuple[frozenset[int], frozenset[int]]]  # By path: the lines that ran, and those that can.
MINIFIED_LINE = 1000  # A file with a line this long was not written by hand.


def untested_lines(function: Function, coverage: Coverage | None) -> tuple[int, int]:
    """How many of the function's lines no test ran, out of how many. Without coverage, all are taken to have run."""
    if coverage is None:
        return 0, len(function.lines)
    covered, executable = coverage.get(function.path, (frozenset(), frozenset(function.lines)))
    own = executable.intersection(function.lines[1:] or function.lines)  # The first line runs on import.
    return len(own - covered), len(own)


def crap_score(function: Function, coverage: Coverage | None) -> float:
    untested, total = untested_lines(function, coverage)
    share = untested / total if total else 0
    return function.complexity**2 * share**3 + function.complexity


@dataclass(frozen=True)
class Complexity:
    threshold: float
    # The changed functions that would be over the threshold with no tests, each after its version in the base.
    suspects: list[tuple[Function | None, Function]]

    @classmethod
    def of(cls, change: Change, threshold: float) -> Self:
        before = [function for version in change.old for function in _product_functions(version)]
        unchanged = {function.code for function in before}
        before.sort(key=lambda function: function.complexity)  # Where names clash, the most complex one is kept.
        by_name = {function.name: function for function in before}
        by_place = {(change.moves.get(function.path), function.name): function for function in before}
        after = [function for version in change.new for function in _product_functions(version)]
        names_now = {function.name for function in after}
        gone = [function for function in before if function.name not in names_now]
        suspects = []
        for new in after:
            if new.code not in unchanged and crap_score(new, {}) > threshold:
                old = by_place.get((new.path, new.name)) or by_name.get(new.name) or _renamed_from(new, gone)
                suspects.append((old, new))
        return cls(threshold, suspects)

    async def judge(self, now: Coverage | None, at_base: Callable[[], Awaitable[Coverage | None]]) -> FloorResult:
        """`at_base` measures the base's coverage. That costs a run of the suite, so it is only called if needed."""
        before = None
        if now is not None and any(old and crap_score(new, now) > self.threshold for old, new in self.suspects):
            before = await at_base()
        summary = "judged without coverage: none was reported" if self.suspects and now is None else ""
        return FloorResult.of("complexity", self.problems(now, before), summary)

    def problems(self, now: Coverage | None, before: Coverage | None) -> list[Problem]:
        return [self._problem(new, now) for old, new in self.suspects if self._got_worse(old, new, now, before)]

    def _got_worse(self, old: Function | None, new: Function, now: Coverage | None, before: Coverage | None) -> bool:
        """Whether this change put the function over the threshold.

        One that was over already is not the author's fault, unless it gained untested lines or a whole threshold's
        worth of branches.
        """
        if crap_score(new, now) <= self.threshold:
            return False
        if old is None:
            return True
        if crap_score(new, now) <= crap_score(old, before):
            return False
        if crap_score(old, before) <= self.threshold or new.complexity - old.complexity > self.threshold:
            return True
        return untested_lines(new, now)[0] > untested_lines(old, before)[0]

    def _problem(self, function: Function, coverage: Coverage | None) -> Problem:
        if function.complexity <= self.threshold:
            advice = "Test more of it, or split it."
        elif untested_lines(function, coverage)[0]:
            advice = "Test its new lines, or split it."
        else:
            advice = "Split it."
        return Problem(
            message=f"`{function.name}` has a CRAP score of {crap_score(function, coverage):.0f}, "
            f"over {self.threshold:g} (its complexity is {function.complexity}). {advice}",
            path=function.path,
            line=function.lines.start,
            needs_consent=True,
        )


def _renamed_from(new: Function, gone: list[Function]) -> Function | None:
    """The most complex of the removed functions that has nearly the same words as `new`."""
    return next((old for old in reversed(gone) if len(old.words & new.words) >= 0.8 * len(old.words | new.words)), None)


def _product_functions(version: FileVersion) -> list[Function]:
    if version.test_side or not version.source or any(len(line) > MINIFIED_LINE for line in version.lines):
        return []
    inline_tests = [range(found.lines[0], found.lines[1] + 1) for found in version.definitions]
    functions = functions_in(version.path, version.source.root, version.source.syntax)
    return [function for function in functions if not any(function.lines.start in lines for lines in inline_tests)]
