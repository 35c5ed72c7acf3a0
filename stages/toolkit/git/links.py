"""Follows symbolic links inside a tree, as the file system would in a checkout of it."""

import os

from stages.toolkit.git.objects import LINK, Objects

MAX_LINKS = 40  # Linux gives up after as many.
MAX_TARGET_BYTES = 4096


def real_path(objects: Objects, tree: str, path: str) -> str | None:
    """Return the path that `path` leads to, which need not exist. It blocks.

    Returns None if a link leads out of the repository or into `.git`, or if links form a loop.
    """
    resolved: list[str] = []
    pending = path.split("/")
    followed = 0
    while pending:
        name = pending.pop(0)
        if name in ("", "."):
            continue
        if name.lower() == ".git" or (name == ".." and not resolved):
            return None
        if name == "..":
            resolved.pop()
            continue
        here = "/".join([*resolved, name])
        entry = objects.find(tree, [here]).get(here)
        if entry is None or entry.mode != LINK:
            resolved.append(name)
            continue
        followed += 1
        if followed > MAX_LINKS or objects.size(entry.oid) > MAX_TARGET_BYTES:
            return None
        target = os.fsdecode(objects.content(entry.oid))
        if target.startswith("/"):
            return None
        pending[:0] = target.split("/")
    return "/".join(resolved)
