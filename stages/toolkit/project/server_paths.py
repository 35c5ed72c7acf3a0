"""Takes this machine's paths out of what a repository's commands print, since it is shown to other people."""

import re
import sys
from pathlib import Path

from stages.toolkit.project.runners.runner import REPORTERS
from stages.toolkit.sandbox.workspace import Workspace


def hide_paths(text: str, workspace: Workspace) -> str:
    """A path in a worktree becomes relative to its root. Any other place of Arcus's gets a name, such as `<tools>`."""
    worktree = re.escape(str(workspace.folder)) + r"/worktrees/\d+"
    text = re.sub(rf"(file://)?{worktree}/work/", "", text)
    text = re.sub(rf"{worktree}/work\b", ".", text)
    text = re.sub(rf"{worktree}/(\w+)", r"<\1>", text)
    places = {
        **{path: "<toolchain>" for path in workspace.host.toolchains.readable if not _is_the_same_everywhere(path)},
        workspace.folder: "<workspace>",
        workspace.download_cache: "<downloads>",
        workspace.repository.path: "<repository>",
        REPORTERS.parent: "<arcus>",
    }
    if not _is_the_same_everywhere(Path(sys.prefix)):
        places[Path(sys.prefix)] = "<arcus>"
    for path in sorted(places, key=lambda path: len(path.parts), reverse=True):
        text = text.replace(str(path), places[path])
    return text


def _is_the_same_everywhere(path: Path) -> bool:
    return len(path.parts) <= 2 or path.parts[1] in ("usr", "etc", "sys")
