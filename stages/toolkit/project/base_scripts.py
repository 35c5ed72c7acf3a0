"""Takes from the base the parts of a manifest that say how the tests and the build run, such as npm's scripts."""

import posixpath
from contextlib import suppress

from stages.toolkit.git.repository import Repository
from stages.toolkit.project.languages.registry import LANGUAGES

_MERGERS = {name: merge for language in LANGUAGES for name, merge in language.files.script_mergers.items()}


async def with_scripts_of_base(repository: Repository, rev: str, base: str) -> str:
    """The tree of `rev` with the base's scripts, or `rev` itself if it has those already."""
    paths = await repository.files(base, lambda path: posixpath.basename(path) in _MERGERS)
    ours, theirs = await repository.read_many(rev, paths), await repository.read_many(base, paths)
    merged: dict[str, bytes | None] = {}
    for path in (path for path in ours if ours[path] != theirs.get(path, ours[path])):
        merge = _MERGERS[posixpath.basename(path)]
        with suppress(ValueError):  # A manifest that cannot be read fails its set-up, which says why.
            if text := merge(ours[path].decode("utf-8-sig"), theirs[path].decode("utf-8-sig")):
                merged[path] = text.encode()
    return await repository.with_files(rev, merged) if merged else rev
