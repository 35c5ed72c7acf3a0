"""A worktree's files, reached only through the sandbox, so that a symlink or a `..` leads nowhere."""

import base64
import posixpath
import shlex

from stages.workspace.worktree import Worktree

MAX_FILE_BYTES = 2_000_000


class ToolError(Exception):
    """A tool could not do what the model asked. The text tells it what would work."""


async def load(worktree: Worktree, path: str) -> str:
    """The file's text. Bytes that are not UTF-8 survive a trip through `save`."""
    file = shlex.quote(path)
    finished = await worktree.run(
        f"if [ -d {file} ]; then echo 'It is a folder. List it with shell.'; exit 1; fi\n"
        f"if [ ! -f {file} ]; then echo 'No such file in the repository.'; exit 1; fi\n"
        f"exec < {file} && head -c {MAX_FILE_BYTES + 1} | base64",
        writable=False,
    )
    if finished.exit_code or finished.limit_hit:
        raise ToolError(f"Cannot read {path}: {finished.limit_hit or finished.output.strip()}")
    content = base64.b64decode(finished.output)
    if len(content) > MAX_FILE_BYTES:
        raise ToolError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use search, or shell.")
    if b"\0" in content:
        raise ToolError(f"{path} is binary, or UTF-16. Use shell.")
    return content.decode(errors="surrogateescape")


async def save(worktree: Worktree, path: str, text: str) -> None:
    folder = posixpath.dirname(path) or "."
    finished = await worktree.run(
        f"mkdir -p -- {shlex.quote(folder)} && cat > {shlex.quote(path)}", stdin=text.encode(errors="surrogateescape")
    )
    if finished.exit_code or finished.limit_hit:
        raise ToolError(f"Cannot write {path}: {finished.limit_hit or finished.output.strip()}")
