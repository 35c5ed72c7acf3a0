"""A worktree's files, reached only through the sandbox, so that a symlink or a `..` leads nowhere."""

import base64
import binascii
import posixpath
import shlex

from stages.toolkit.sandbox.worktree import Worktree

MAX_FILE_BYTES = 6_000_000
PIECE_BYTES = 600_000  # as base64, it fits in the output that the sandbox keeps


class ToolError(Exception):
    """A tool could not do what the model asked. The text tells it what would work."""


async def load(worktree: Worktree, path: str) -> str:
    """The file's text. Bytes that are not UTF-8 survive a trip through `save`."""
    content = b""
    while True:
        piece = await _piece(worktree, path, len(content))
        content += piece
        if b"\0" in piece:
            raise ToolError(f"{path} is binary, or UTF-16. Use shell.")
        if len(content) > MAX_FILE_BYTES:
            raise ToolError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use search, or shell.")
        if len(piece) < PIECE_BYTES:
            return content.decode(errors="surrogateescape")


async def _piece(worktree: Worktree, path: str, start: int) -> bytes:
    file = shlex.quote(path)
    finished = await worktree.run(
        f"if [ -d {file} ]; then echo 'It is a folder. List it with shell.'; exit 1; fi\n"
        f"if [ ! -f {file} ]; then echo 'No such file in the repository.'; exit 1; fi\n"
        f"exec < {file} && tail -c +{start + 1} 2>/dev/null | head -c {PIECE_BYTES} | base64",
        writable=False,
        services=False,
    )
    if not finished.ok:
        raise ToolError(f"Cannot read {path}: {finished.limit_hit or finished.output.strip()}")
    try:
        return base64.b64decode(finished.output.replace("\n", ""), validate=True)
    except binascii.Error as error:
        raise ToolError(f"Cannot read {path} whole. Use shell.") from error


async def save(worktree: Worktree, path: str, text: str) -> None:
    folder = posixpath.dirname(path) or "."
    finished = await worktree.run(
        f"mkdir -p -- {shlex.quote(folder)} && cat > {shlex.quote(path)}",
        stdin=text.encode(errors="surrogateescape"),
        services=False,
    )
    if not finished.ok:
        raise ToolError(f"Cannot write {path}: {finished.limit_hit or finished.output.strip()}")
