"""Trees that pair one side's code with the other side's tests."""

import json
import re
import tomllib
from contextlib import suppress

from stages.toolkit.project.project import Project
from stages.toolkit.verify.change import Change, ChangedFile, Version

_PYTEST_TABLE = re.compile(r"(?ms)^\[tool\.pytest\b.*?(?=^\[(?!tool\.pytest\b)[\w\[\"]|\Z)")
_RUNNER_KEYS = ("jest", "mocha", "ava", "vitest")


async def base_tests_on_new_code(project: Project, change: Change) -> str:
    return await _crossed(project, change, code=change.head, tests=change.base)


async def new_tests_on_base_code(project: Project, change: Change) -> str:
    return await _crossed(project, change, code=change.base, tests=change.head)


async def _crossed(project: Project, change: Change, code: str, tests: str) -> str:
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


def _sides(file: ChangedFile, tests_are_old: bool) -> tuple[Version | None, Version | None]:
    """The version that gives the code, and the one that gives the tests."""
    return (file.new, file.old) if tests_are_old else (file.old, file.new)


def _goes_with_the_tests(project: Project, version: Version) -> bool:
    return not project.is_manifest(version.path) and (version.test_side or project.is_runner_config(version.path))


def _mixed(ours: Version, theirs: Version) -> bytes | None:
    """For a file that holds both: our code or dependencies, with their tests or runner's settings."""
    with suppress(ValueError):  # A manifest that cannot be read fails its set-up, which says why.
        if ours.name == "package.json":
            return _mixed_package(ours, theirs)
        if ours.name == "pyproject.toml":
            return _mixed_pyproject(ours, theirs)
    if ours.source and theirs.source and not ours.test_side and (ours.definitions or theirs.definitions):
        (product, our_tests), (_, their_tests) = ours.source.split(), theirs.source.split()
        return product + their_tests if our_tests != their_tests else None
    return None


def _mixed_package(ours: Version, theirs: Version) -> bytes | None:
    package, other = json.loads(ours.text), json.loads(theirs.text)
    if not isinstance(package, dict) or not isinstance(other, dict):
        return None
    mixed = {key: value for key, value in package.items() if key not in _RUNNER_KEYS}
    mixed |= {key: other[key] for key in _RUNNER_KEYS if key in other}
    if isinstance(scripts := other.get("scripts"), dict):
        mixed["scripts"] = {name: run for name, run in package.get("scripts", {}).items() if "test" not in name}
        mixed["scripts"] |= {name: run for name, run in scripts.items() if "test" in name}
    return None if mixed == package else json.dumps(mixed, indent=2).encode()


def _mixed_pyproject(ours: Version, theirs: Version) -> bytes | None:
    wanted = _pytest_settings(theirs.text)
    if _pytest_settings(ours.text) == wanted:
        return None
    text = "\n".join([_PYTEST_TABLE.sub("", ours.text), *_PYTEST_TABLE.findall(theirs.text)])
    with suppress(tomllib.TOMLDecodeError):
        if _pytest_settings(text) == wanted:
            return text.encode()
    return theirs.content  # The table is written in a way that cannot be cut out.


def _pytest_settings(text: str) -> object:
    return tomllib.loads(text).get("tool", {}).get("pytest")
