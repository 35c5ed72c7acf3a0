"""Kinds of path."""

from collections.abc import Collection
from pathlib import PurePosixPath

from stages.floors.ladder.change import PROSE_SUFFIXES
from stages.workspace.git import Repository


def only_docs(paths: Collection[str]) -> bool:
    return bool(paths) and all(PurePosixPath(path).suffix.lower() in PROSE_SUFFIXES for path in paths)


async def changed_paths(repository: Repository, old: str, new: str) -> list[str]:
    """Both names of a renamed file."""
    return sorted(
        {path for change in await repository.changes(old, new) for path in (change.path, change.old_path) if path}
    )
