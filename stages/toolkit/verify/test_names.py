"""Matching the names of tests: as people type them, as runners report them, and as source files define them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import PurePosixPath

from stages.toolkit.project.results import TestResult
from stages.toolkit.syntax.definitions import Definition, words_of

_PLACEHOLDER = re.compile(r"\$\{.*?\}|\$[\w.#]+|%[a-z#]")


def tidy_id(typed: str) -> str:
    """A test id as someone typed it, with its path written as runners report it."""
    path, separator, name = typed.strip().partition("::")
    return path.replace("\\", "/").removeprefix("./") + separator + name


def without_row(test_id: str) -> str:
    """A test id without its parameters: `test_a[1-25]` becomes `test_a`."""
    return re.sub(r"(?<=\w)\[.*\]$", "", test_id, flags=re.DOTALL)


def names_test(typed: str, test_id: str) -> bool:
    """Whether `typed` means this test: by its whole id, its name alone, a group around it, or its function."""
    typed = tidy_id(typed)
    if test_id == typed or test_id.startswith(tuple(typed + joint for joint in ("[", "/", "::", " > "))):
        return True
    path, name = _path_and_name(test_id)
    typed_path, typed_name = _path_and_name(typed)
    if typed_path and path and not f"/{path}".endswith(f"/{typed_path}"):
        return False
    wanted = words_of(typed_name)
    parts = re.split(r"::| > |(?<=\w)\.(?=test)", name if without_row(typed_name) != typed_name else without_row(name))
    return bool(wanted) and any(words_of(" ".join(parts[at:])) == wanted for at in range(len(parts)))


def _path_and_name(test_id: str) -> tuple[str, str]:
    """The path is empty if the id has none."""
    path, separator, name = test_id.partition("::")
    is_a_path = separator and re.fullmatch(r"[^:]*[./][^:]*", path)
    return (path, name) if is_a_path else ("", test_id)


class DefinitionFinder:
    """Finds the definition that a reported result came from."""

    def __init__(self, tests: Iterable[Definition]) -> None:
        self._by_place: dict[str | None, dict[tuple[str, ...], Definition]] = defaultdict(dict)
        for test in tests:
            for place in (test.path, str(PurePosixPath(test.path).parent), None):
                self._by_place[place][test.words] = test
        self._known: dict[tuple[str | None, str], Definition | None] = {}

    def of(self, result: TestResult) -> Definition | None:
        key = (result.path, without_row(result.name))
        if key not in self._known:
            self._known[key] = _find_by_name(key[1], self._by_place.get(result.path, {}))
        return self._known[key]


def _find_by_name(name: str, tests: dict[tuple[str, ...], Definition]) -> Definition | None:
    """The test with the longest name inside `name`. A runner may put modules before it, and subtests or rows after."""
    parts = re.split(r"::| > |/", name)[:12] if tests else []
    spans = combinations(range(len(parts) + 1), 2)
    for start, end in sorted(spans, key=lambda span: span[1] - span[0], reverse=True):
        if test := tests.get(words_of(" ".join(parts[start:end]))):
            return test
    return next((test for test in tests.values() if _fits_title(test, name)), None)


def _fits_title(test: Definition, name: str) -> bool:
    """Whether `name` is the test's title with its placeholders filled in."""
    pieces = _PLACEHOLDER.split(" > ".join((*test.scope, test.name)))
    at = 0
    for piece in pieces:
        if (at := name.find(piece, at)) < 0:
            return False
        at += len(piece)
    return len(pieces) > 1 and name.startswith(pieces[0])
