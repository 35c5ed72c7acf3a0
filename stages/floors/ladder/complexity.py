"""The CRAP score of changed functions: complexity that tests do not cover."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

import lizard  # type: ignore[import-untyped]

from stages.floors.ladder.change import Change, Version
from stages.floors.result import FloorResult, Problem

Coverage = Mapping[str, tuple[frozenset[int], frozenset[int]]]


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range
    complexity: int
    code: str

    def score(self, coverage: Coverage | None) -> float:
        """With no measure of coverage, the best score that any tests could give."""
        uncovered = 0.0
        if coverage is not None:
            covered, executable = coverage.get(self.path, (frozenset(), frozenset(self.lines)))
            own = executable.intersection(self.lines[1:] or self.lines)
            uncovered = len(own - covered) / len(own) if own else 0
        return self.complexity**2 * uncovered**3 + self.complexity


@dataclass(frozen=True)
class Complexity:
    threshold: float
    suspects: list[tuple[Function | None, Function]]  # before and after, of those that could be over it

    @classmethod
    def of(cls, change: Change, threshold: float) -> "Complexity":
        before = [function for version in change.old for function in _functions(version)]
        unchanged = {function.code for function in before}
        by_name = {function.name: function for function in before}
        by_place = {(change.moves.get(function.path), function.name): function for function in before}
        suspects = [
            (by_place.get((new.path, new.name), by_name.get(new.name)), new)
            for version in change.new
            for new in _functions(version)
            if new.code not in unchanged and new.score({}) > threshold
        ]
        return cls(threshold, suspects)

    async def judge(self, now: Coverage | None, at_base: Callable[[], Awaitable[Coverage | None]]) -> FloorResult:
        over = [(old, new) for old, new in self.suspects if new.score(now) > self.threshold]
        before = await at_base() if now is not None and any(old for old, _ in over) else None
        problems = [
            Problem(
                message=f"`{new.name}` has a CRAP score of {new.score(now):.0f}, over {self.threshold:g} "
                f"(its complexity is {new.complexity}). Test more of it, or split it.",
                path=new.path,
                line=new.lines.start,
                needs_consent=True,
            )
            for old, new in over
            if old is None or new.score(now) > old.score(before)
        ]
        unmeasured = self.suspects and now is None
        return FloorResult.of(
            "complexity", problems, "judged without coverage: none was reported" if unmeasured else ""
        )


def _functions(version: Version) -> list[Function]:
    if version.test_side or not lizard.get_reader_for(version.path) or any(len(line) > 1000 for line in version.lines):
        return []
    tests = [range(found.lines[0], found.lines[1] + 1) for found in version.definitions]
    return [
        Function(
            version.path,
            found.name,
            range(found.start_line, found.end_line + 1),
            found.cyclomatic_complexity,
            "".join("".join(version.lines[found.start_line : found.end_line]).split()) or found.long_name,
        )
        for found in lizard.analyze_file.analyze_source_code(version.path, version.text).function_list
        if not any(found.start_line in lines for lines in tests)
    ]
