"""Finds a task's tests among a suite's results. A task names them as its project's own runner prints them."""

import re
from collections.abc import Iterable, Iterator

from stages.project.results import TestResult

# The published lists were cut out of logs, and a few hold pytest's progress mark as if it were a test.
_NO_TEST = re.compile(r"\[\s*\d+%?\]")
_UNITTEST = re.compile(r"(\w+) \(([\w.]+?)(?:\.\1)?\)")


class Results:
    def __init__(self, tests: Iterable[TestResult]) -> None:
        self._by_name: dict[str, list[TestResult]] = {}
        for test in tests:
            for spelling in set(_spellings(test)):
                self._by_name.setdefault(spelling, []).append(test)

    def of(self, test_id: str) -> list[TestResult]:
        name = test_id.strip()
        if found := _UNITTEST.fullmatch(name):
            name = f"{found[2]}.{found[1]}"
        return self._by_name.get(name, [])

    def absent(self, ids: Iterable[str]) -> list[str]:
        return [each for each in ids if not self.of(each) and not _NO_TEST.fullmatch(each)]

    def not_passing(self, ids: Iterable[str], *, may_skip: bool) -> list[str]:
        """Where an id fits several tests, all must pass."""
        ids = list(ids)
        failed = [each for each in ids if not all(_passes(test, may_skip) for test in self.of(each))]
        return failed + self.absent(ids)


def _passes(test: TestResult, may_skip: bool) -> bool:
    as_expected = may_skip or test.message.startswith("Expected to fail")
    return test.status == "passed" or (test.status == "skipped" and as_expected)


def _spellings(test: TestResult) -> Iterator[str]:
    yield from (test.id, test.name)  # the name alone is SymPy's, Go's and Cargo's form
    if "[" in (cut := test.id.partition(" ")[0]):  # pytest's ids are cut at the first space of a parameter
        yield cut
    if path := re.fullmatch(r"(.*?\[)/.*(/[^/]*\])", test.id):  # and a parameter that is a path, to its last part
        yield path[1] + path[2]
    titles = test.name.split(" > ")  # JavaScript's runners join a group and its test in several ways
    yield from (titles[-1], " ".join(titles), " - ".join(titles), f"{test.path} > {test.name}")
    if test.path and test.path.endswith(".py"):  # unittest's module depends on the folder in which it starts
        parts = test.path.removesuffix(".py").removesuffix("/__init__").split("/")
        yield from (".".join([*parts[start:], *test.name.split("::")]) for start in range(len(parts)))
