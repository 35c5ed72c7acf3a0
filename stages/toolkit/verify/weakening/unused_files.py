"""Benchmarks and build output that lie in the tests' folder, and that no test relies on."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.syntax.effects import asserts

_TESTS_FOLDER = r"(?:tests?|testing|__tests__|spec)"
# Only in languages where a file must be named to be used. The files of a Go package share their helpers.
_BENCHMARK = re.compile(rf"{_TESTS_FOLDER}/(?P<names>bench(?:marks?)?)\.(?:py|[cm]?[jt]s)")
_BUILD_OUTPUT = re.compile(rf"{_TESTS_FOLDER}/(?P<names>(?:[^/]+/)*?(?:dist|build))/.+")
_CAN_FAIL = re.compile(r"\b(throw|raise|assert)|exit")
_LISTS_A_FOLDER = re.compile(
    r"(?i)(read|list|scan|iter|open|walk)_?dir|glob(?!al)|\bwalk|copytree|dircmp|iter_modules|require\.context"
    r"|embed\b|\bfind\s+[.$\"]|/\*\.\w"
)


def possibly_unused(change: Change) -> dict[str, list[str]]:
    """The changed files that look like a benchmark or build output, each with the names that a user of it would say."""
    found = {}
    for file in change.files:
        if file.old and (match := _as_benchmark(file) or _as_build_output(file, change)):
            found[file.old.path] = [*match["names"].split("/"), file.old.name]
    return found


def unused_files(change: Change, test_files: Sequence[FileVersion]) -> set[str]:
    """Those of them that no test file or changed code names, and that no test could find by listing a folder.

    `test_files` are the base's, with the settings of its test runners.
    """
    users = [*test_files, *(version for version in change.new if version.test_side or version.source)]
    candidates = possibly_unused(change)
    unused = set()
    for path, names in candidates.items():
        named = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
        others = [user for user in users if not _is_part_of(user.path, path, candidates)]
        if not any(named.search(user.text) or _lists_a_folder(user) for user in others):
            unused.add(path)
    return unused


def _is_part_of(user: str, path: str, candidates: dict[str, list[str]]) -> bool:
    """Whether `user` is the file itself, or output of the same build."""
    return user in candidates and candidates[user][:-1] == candidates[path][:-1]


def _lists_a_folder(user: FileVersion) -> bool:
    return user.test_side and bool(_LISTS_A_FOLDER.search(user.text))


def _as_benchmark(file: ChangedFile) -> re.Match[str] | None:
    """A benchmark that checks something is a test, whatever it is called."""
    assert file.old
    match = _BENCHMARK.fullmatch(file.old.path)
    if not match or not file.old.source or _CAN_FAIL.search(file.old.text):
        return None
    return None if any(found.role == "test" or asserts(found.body) for found in file.old.definitions) else match


def _as_build_output(file: ChangedFile, change: Change) -> re.Match[str] | None:
    """Build output is removed, and git is told to ignore it. An edited file there may be what a build must give."""
    assert file.old
    match = _BUILD_OUTPUT.fullmatch(file.old.path)
    if file.new or not match:
        return None
    path = PurePosixPath(file.old.path)
    for version in change.new:
        folder = PurePosixPath(version.path).parent
        if version.name == ".gitignore" and path.is_relative_to(folder):
            with suppress(ValueError):  # Git passes over a pattern that it cannot read.
                if GitIgnoreSpec.from_lines(version.lines).match_file(path.relative_to(folder)):
                    return match
    return None
