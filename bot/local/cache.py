"""Where commands keep each checkout's history, dependencies and results. All of it is safe to delete."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from stages.toolkit.base import files
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.find import find_sandbox
from stages.toolkit.sandbox.workspace import Workspace


def cache_for(checkout: Path) -> Path:
    """The checkout's cache folder. The caches of checkouts that no longer exist are removed on the way."""
    data = os.environ.get("ARCUS_DATA_DIR", "").strip()
    root = Path(data).expanduser() if data else user_cache_path("arcus")
    caches = root.resolve() / "verify"
    _forget_deleted_checkouts(caches)
    folder = caches / hashlib.sha256(bytes(checkout)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "checkout").is_symlink():
        (folder / "checkout").symlink_to(checkout)
    return folder


def workspace_for(checkout: Path, repository: Repository) -> Workspace:
    """The worktrees and downloads in the checkout's cache."""
    cache = cache_for(checkout)
    return Workspace(
        repository, find_sandbox(), cache / "workspace", cache / "downloads", origin=ContentSource.at(checkout)
    )


def _forget_deleted_checkouts(caches: Path) -> None:
    for link in (folder / "checkout" for folder in caches.glob("*")):
        if link.is_symlink() and not link.exists():
            with suppress(FileNotFoundError):  # Another run is removing it too.
                files.remove(link.parent)
