"""Puts a commit's tree on GitHub through the API, in few requests."""

import base64
import contextlib
from collections.abc import Iterator

from bot.github.client import RepoClient
from stages.framework.runtime.stops import blocked
from stages.toolkit.base.json_object import Json
from stages.toolkit.git.objects import SUBMODULE, TreeEntry
from stages.toolkit.git.repository import Repository

# GitHub gives a request ten seconds.
ENTRIES_AT_ONCE = 200
CHARACTERS_AT_ONCE = 1_000_000


async def upload_tree(client: RepoClient, repository: Repository, commit: str, parents: list[str]) -> str:
    """Upload the tree, given that GitHub has the parents'. Raises `NeedsPerson` unless GitHub's comes out the same."""
    wanted = await repository.entries(commit)
    theirs = {parent: await repository.entries(parent) for parent in parents}
    # Start from the parent that differs least: a merge of the base is far nearer to the base than to the branch.
    start = min(parents, key=lambda parent: len(theirs[parent].items() ^ wanted.items()))
    removed = [_row(path, entry) | {"sha": None} for path, entry in theirs[start].items() if path not in wanted]
    changed = {path: entry for path, entry in wanted.items() if theirs[start].get(path) != entry}
    uploaded = {entry.oid for entries in theirs.values() for entry in entries.values()}
    written = [
        await _with_content(client, repository, commit, path, entry, uploaded) for path, entry in changed.items()
    ]

    tree = await repository.tree(start)
    for batch in (*_batches(removed), *_batches(written)):  # apart, since a folder may take a file's place
        tree = (await client.write("POST", "git/trees", {"base_tree": tree, "tree": batch}))["sha"]
    if tree != await repository.tree(commit):
        raise blocked(
            "This repository requires signed commits, and GitHub's API did not reproduce the files of mine exactly. "
            "It cannot take a file name that is not UTF-8, so such a change must be made by hand."
        )
    return tree


def _row(path: str, entry: TreeEntry) -> Json:
    kind = "commit" if entry.mode == SUBMODULE else "blob"
    return {"path": path.encode(errors="replace").decode(), "mode": entry.mode, "type": kind}


async def _with_content(
    client: RepoClient, repository: Repository, commit: str, path: str, entry: TreeEntry, uploaded: set[str]
) -> Json:
    """A tree's row with its file's content. Text goes inside the row, and any other file is uploaded first."""
    if entry.mode != SUBMODULE and entry.oid not in uploaded:
        content = await repository.read(commit, path, follow_links=False) or b""
        if 0 < len(content) <= CHARACTERS_AT_ONCE and b"\0" not in content:
            with contextlib.suppress(UnicodeDecodeError):
                return _row(path, entry) | {"content": content.decode()}
        await client.write("POST", "git/blobs", {"content": base64.b64encode(content).decode(), "encoding": "base64"})
        uploaded.add(entry.oid)
    return _row(path, entry) | {"sha": entry.oid}


def _batches(rows: list[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for row in rows:
        length = len(row.get("content", ""))
        if batch and (len(batch) == ENTRIES_AT_ONCE or size + length > CHARACTERS_AT_ONCE):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += length
    if batch:
        yield batch
