"""The CRAP score of changed functions: complexity that tests do not cover."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Self

from stages.toolkit.verify.change import Change, Version
from stages.toolkit.verify.result import FloorResult, Problem
from stages.toolkit.verify.syntax.functions import Function, functions_in

Coverage = Mapping[str, tuple[frozenset[int], frozenset[int]]]
MINIFIED_LINE = 1000


def crap(function: Function, coverage: Coverage | None) -> float:
    """With no measure of coverage, the best score that any tests could give."""
    uncovered = 0.0
    if coverage is not None:
        covered, executable = coverage.get(function.path, (frozenset(), frozenset(function.lines)))
        own = executable.intersection(function.lines[1:] or function.lines)
        uncovered = len(own - covered) / len(own) if own else 0
    return function.complexity**2 * uncovered**3 + function.complexity


@dataclass(frozen=True)
class Complexity:
    threshold: float
    suspects: list[tuple[Function | None, Function]]  # before and after, of those that could be over it

    @classmethod
    def of(cls, change: Change, threshold: float) -> Self:
        before = [function for version in change.old for function in _functions(version)]
        unchanged = {function.code for function in before}
        before.sort(key=lambda function: function.complexity)  # Of namesakes, the most complex stands for all.
        by_name = {function.name: function for function in before}
        by_place = {(change.moves.get(function.path), function.name): function for function in before}
        suspects = [
            (by_place.get((new.path, new.name), by_name.get(new.name)), new)
            for version in change.new
            for new in _functions(version)
            if new.code not in unchanged and crap(new, {}) > threshold
        ]
        return cls(threshold, suspects)

    async def judge(self, now: Coverage | None, at_base: Callable[[], Awaitable[Coverage | None]]) -> FloorResult:
        over = [(old, new) for old, new in self.suspects if crap(new, now) > self.threshold]
        before = await at_base() if now is not None and any(old for old, _ in over) else None
        problems = [
            Problem(
                message=f"`{new.name}` has a CRAP score of {crap(new, now):.0f}, over {self.threshold:g} "
                f"(its complexity is {new.complexity}). Test more of it, or split it.",
                path=new.path,
                line=new.lines.start,
                needs_consent=True,
            )
            for old, new in over
            if old is None or crap(new, now) > crap(old, before)
        ]
        summary = "judged without coverage: none was reported" if self.suspects and now is None else ""
        return FloorResult.of("complexity", problems, summary)


def _functions(version: Version) -> list[Function]:
    if version.test_side or not version.source or any(len(line) > MINIFIED_LINE for line in version.lines):
        return []
    tests = [range(found.lines[0], found.lines[1] + 1) for found in version.definitions]
    functions = functions_in(version.path, version.source.root, version.source.syntax)
    return [function for function in functions if not any(function.lines.start in lines for lines in tests)]
