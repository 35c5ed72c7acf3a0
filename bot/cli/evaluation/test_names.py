"""Finds a task's tests among a suite's results. A task names them as its project's own runner prints them."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping

from stages.toolkit.project.results import TestResult

# The published lists were cut out of logs, and a few hold pytest's progress mark as if it were a test.
_NO_TEST = re.compile(r"\[\s*\d+%?\]")
_UNITTEST = re.compile(r"(\w+) \(([\w.]+?)(?:\.\1)?\)")


class ResultsByName:
    def __init__(self, tests: Iterable[TestResult], sources: Mapping[str, bytes]) -> None:
        """`sources` holds the tests' Python files, as unittest prints a test's docstring in place of its name."""
        described = {path: _descriptions(source) for path, source in sources.items()}
        self._by_name: dict[str, list[TestResult]] = {}
        for test in tests:
            description = described.get(test.path or "", {}).get(test.name)
            for spelling in {*_spellings(test), description or test.id}:
                self._by_name.setdefault(spelling, []).append(test)

    def of(self, test_id: str) -> list[TestResult]:
        name = test_id.strip()
        if found := _UNITTEST.fullmatch(name):
            name = f"{found[2]}.{found[1]}"
        return self._by_name.get(name, [])

    def absent(self, ids: Iterable[str]) -> list[str]:
        return [each for each in ids if not self.of(each) and not _NO_TEST.fullmatch(each)]

    def not_passing(self, ids: Iterable[str], *, may_skip: bool) -> list[str]:
        """The ids that do not pass. Where an id matches several tests, all must pass."""
        ids = list(ids)
        failed = [each for each in ids if not all(_passes(test, may_skip) for test in self.of(each))]
        return failed + self.absent(ids)


def _passes(test: TestResult, may_skip: bool) -> bool:
    as_expected = may_skip or test.message.startswith("Expected to fail")
    return test.status == "passed" or (test.status == "skipped" and as_expected)


def _descriptions(source: bytes) -> dict[str, str]:
    try:
        classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return {
        f"{group.name}::{test.name}": text.partition("\n")[0].strip()
        for group in classes
        for test in group.body
        if isinstance(test, ast.FunctionDef | ast.AsyncFunctionDef) and (text := ast.get_docstring(test))
    }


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
