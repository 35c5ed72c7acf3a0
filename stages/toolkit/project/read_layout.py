"""Reads a `Layout` from a git tree."""

from collections.abc import Collection

from stages.toolkit.git.objects import LINK
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.paths import MANIFEST, READ_FOR_COMMANDS

MAX_FILE_CHARACTERS = 1 << 20


async def read_layout(repository: Repository, rev: str, missing: Collection[str] = ()) -> Layout:
    """`missing` holds the submodules that could not be fetched."""
    entries = await repository.entries(rev)
    oids = {path: entry.oid for path, entry in entries.items()}
    wanted = [path for path in await repository.files(rev, READ_FOR_COMMANDS.search) if "node_modules/" not in path]
    contents = await repository.read_many(rev, wanted)
    manifests = await repository.files(rev, MANIFEST.search)
    for path in {*wanted, *manifests}:  # A linked manifest changes when its target does.
        if entries[path].mode == LINK and (target := await repository.real_path(rev, path)):
            oids[path] = oids.get(target, oids[path])
    texts = {path: content.decode("utf-8-sig", errors="replace") for path, content in contents.items()}
    texts = {path: text[:MAX_FILE_CHARACTERS].replace("\r\n", "\n") for path, text in texts.items()}
    links = {path: None if path in missing else oid for path, oid in (await repository.submodules(rev)).items()}
    return Layout(oids, texts, links, manifests)
