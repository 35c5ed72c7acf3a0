"""Builds git trees that hold one side's code and the other side's tests."""

from contextlib import suppress

from stages.toolkit.project.languages.registry import LANGUAGES
from stages.toolkit.project.paths import MANIFEST
from stages.toolkit.project.project import Project
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion

_MERGERS = {name: merge for language in LANGUAGES for name, merge in language.files.settings_mergers.items()}


async def base_tests_on_new_code(project: Project, change: Change) -> str:
    return await _crossed(project, change, code=change.head, tests=change.base)


async def new_tests_on_base_code(project: Project, change: Change) -> str:
    return await _crossed(project, change, code=change.base, tests=change.head)


async def _crossed(project: Project, change: Change, code: str, tests: str) -> str:
    """The tree of `code`, with the test files and runner settings of `tests`."""
    whole: list[str] = []
    mixed: dict[str, bytes | None] = {}
    for file in change.files:
        sides = _sides(file, tests_are_old=tests == change.base)
        whole += [v.path for v in sides if v and _goes_with_the_tests(project, v)]
        ours, theirs = sides
        if ours and theirs and ours.path not in whole and (content := _mixed(ours, theirs)) is not None:
            mixed[ours.path] = content
    tree = await project.repository.with_paths_from(code, tests, whole)
    return await project.repository.with_files(tree, mixed)


def _sides(file: ChangedFile, tests_are_old: bool) -> tuple[FileVersion | None, FileVersion | None]:
    """The version that gives the code, and the one that gives the tests."""
    return (file.new, file.old) if tests_are_old else (file.old, file.new)


def _goes_with_the_tests(project: Project, version: FileVersion) -> bool:
    return not project.is_manifest(version.path) and (version.test_side or project.is_runner_config(version.path))


def _mixed(ours: FileVersion, theirs: FileVersion) -> bytes | None:
    """Merge a file that holds both, such as pyproject.toml: `ours` gives the code, and `theirs` the tests."""
    with suppress(ValueError):  # A manifest that cannot be read fails its set-up, which says why.
        if merge := _MERGERS.get(ours.name):
            merged = merge(ours.text, theirs.text)
            return None if merged is None else merged.encode()
    if ours.source and theirs.source and not ours.test_side and (ours.definitions or theirs.definitions):
        (product, our_tests), (_, their_tests) = ours.source.split(), theirs.source.split()
        return product + their_tests if our_tests != their_tests else None
    return None


def only_declares_tests(old: FileVersion, new: FileVersion) -> bool:
    """Whether a build file such as CMakeLists.txt changed only in what it says of the tests."""
    merge = _MERGERS.get(new.name)
    return merge is not None and not MANIFEST.search(new.path) and merge(old.text, new.text) == new.text
