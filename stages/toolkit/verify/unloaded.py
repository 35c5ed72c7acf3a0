"""Finds the test files that load on neither side of a change, and might have tested what it changed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from stages.toolkit.git.repository import Repository
from stages.toolkit.project.languages.registry import language_of
from stages.toolkit.project.results import LoadError
from stages.toolkit.project.shell import is_within
from stages.toolkit.verify.change import PROSE_SUFFIXES, Change, read_files
from stages.toolkit.verify.nearby_tests import module_name

IMPORT = re.compile(r"^.*\b(?:import|from|require|use|mod|include|pytest_plugins)\b[^(\n]*(?:\([^)]*)?", re.MULTILINE)
NAME = re.compile(r"[\w-]+")


async def concerning(repository: Repository, change: Change, errors: Sequence[LoadError]) -> list[LoadError]:
    """Those of `errors` whose file may reach a changed file. A doubt counts as a yes."""
    changed = {version.path for version in (*change.old, *change.new) if version.suffix not in PROSE_SUFFIXES}
    if not errors or not changed:
        return []
    sources = await read_files(repository, change.head, filter(language_of, change.head_paths))
    texts = {path: version.text for path, version in sources.items()}
    return [error for error in errors if may_reach(error.path, changed, texts)]


def may_reach(test_file: str, changed: set[str], texts: dict[str, str]) -> bool:
    """Follows imports by name alone, which finds more than the language would and never less."""
    language = language_of(test_file)
    if test_file not in texts or language is None or language.is_compiled:
        return True  # A whole package, or a file that sees its package with no import.
    by_name = defaultdict(list)
    for path in {*texts, *changed}:
        by_name[module_name(path).partition(".")[0]].append(path)
    reached = {test_file}
    if posixpath.basename(test_file) == "conftest.py":  # It keeps every test under it from loading.
        reached = {path for path in texts if is_within(path, posixpath.dirname(test_file))}
    waiting = list(reached)
    while waiting:
        path = waiting.pop()
        text = texts.get(path, "")
        if path in changed or any(PurePosixPath(other).name in text for other in changed):
            return True
        # A test may also start the code as a program, or name it in a string.
        names = NAME.findall(text if path == test_file else " ".join(IMPORT.findall(text)))
        found = {other for name in set(names) for other in by_name.get(name, ())} | _loaded_with(path, texts)
        waiting += found - reached
        reached |= found
    return False


def _loaded_with(path: str, texts: dict[str, str]) -> set[str]:
    """The files that load with no import that names them: fixtures, and the index of each folder above."""
    names = ("conftest.py", "index.js", "index.ts")
    return {file for folder in PurePosixPath(path).parents for name in names if (file := str(folder / name)) in texts}
