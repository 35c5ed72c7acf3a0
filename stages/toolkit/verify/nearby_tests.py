"""Which test files a task runs, where the whole suite is too slow to run for each."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from stages.toolkit.project.project import Project
from stages.toolkit.verify.change import Change

SLOW_SECONDS = 60
_NAMED_BY_ITS_FOLDER = {"__init__", "index", "mod", "lib", "main"}


async def nearby_tests(
    project: Project, head: str, near: Sequence[str] | None, slow_seconds: float = SLOW_SECONDS
) -> list[str]:
    """The changed test files, and those that concern the paths in `near`. An empty list means the whole suite."""
    if near is None or (whole := await project.test(project.base)).seconds <= slow_seconds:
        return []
    change = await Change.between(project.repository, project.base, head, project.is_test_side)
    collected = {test.path for test in whole.tests if test.path} & set(change.head_paths)
    changed = {version.path for version in change.new if any(d.role == "test" for d in version.definitions)}
    names = {module_name(path) for path in near}
    folders = {PurePosixPath(path).parent for path in near}
    mentioning = await project.repository.grep(head, names, limit=len(change.head_paths))
    close = {
        path
        for path in collected
        if path in near
        or path in mentioning
        or names & set(re.split(r"[/._-]", path))
        or (path.endswith(".go") and PurePosixPath(path).parent in folders)
    }
    return sorted(changed | close)


def module_name(path: str) -> str:
    """The name by which a file is imported: its stem, or its folder's name for an `__init__.py` and the like."""
    file = PurePosixPath(path)
    return file.parent.name or file.stem if file.stem in _NAMED_BY_ITS_FOLDER else file.stem
