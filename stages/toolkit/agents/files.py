"""Reads and writes a worktree's text files through the sandbox, so that a link or a `..` reaches nothing outside."""

import base64
import binascii
import posixpath
import shlex
from dataclasses import dataclass

from stages.toolkit.base.encodings import encoding_of
from stages.toolkit.sandbox.worktree import Worktree

MAX_FILE_BYTES = 6_000_000
PIECE_BYTES = 600_000  # as base64, it fits in the output that the sandbox keeps


class ToolError(Exception):
    """A tool could not do what the model asked. The text tells it what would work."""


@dataclass(frozen=True)
class TextFile:
    path: str
    text: str = ""  # It includes the byte order mark, if there is one.
    # None if unknown. Bytes that are not UTF-8 are then held as surrogates, and are written back unchanged.
    encoding: str | None = "utf-8"

    def check_can_hold(self, added: str) -> None:
        """Raise unless `added` can be written in the file's own encoding."""
        try:
            added.encode(self.encoding or "ascii")
        except UnicodeEncodeError as error:
            character = repr(added[error.start])
            if self.encoding:
                raise ToolError(
                    f"{self.path} is in {self.encoding}, which has no {character}. Use an escape."
                ) from None
            raise ToolError(
                f"{self.path} is not UTF-8, and does not say what it is, so {character} would mix two encodings. Add "
                "only ASCII, such as an escape, or find the encoding and write in it with shell."
            ) from None


async def load(worktree: Worktree, path: str) -> TextFile:
    content = b""
    while True:
        piece = await _read_piece(worktree, path, len(content))
        content += piece
        if len(content) > MAX_FILE_BYTES:
            raise ToolError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use search, or shell.")
        if len(piece) < PIECE_BYTES:
            break
    encoding = encoding_of(content, await worktree.declared_encoding(path))
    text = content.decode(encoding or "utf-8", errors="surrogateescape")
    if "\0" in text:
        raise ToolError(f"{path} is binary, or UTF-16 with no byte order mark. Use shell.")
    return TextFile(path, text, encoding)


async def load_or_create(worktree: Worktree, path: str) -> TextFile:
    """Load a file that is about to be overwritten. One that cannot be read as text counts as new and empty."""
    try:
        return await load(worktree, path)
    except ToolError:
        return TextFile(path, "", await worktree.declared_encoding(path) or "utf-8")


async def _read_piece(worktree: Worktree, path: str, start: int) -> bytes:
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


async def save(worktree: Worktree, file: TextFile, text: str) -> None:
    """Replace the file's text, in its own encoding."""
    folder = posixpath.dirname(file.path) or "."
    finished = await worktree.run(
        f"mkdir -p -- {shlex.quote(folder)} && cat > {shlex.quote(file.path)}",
        stdin=text.encode(file.encoding or "utf-8", errors="surrogateescape"),
        services=False,
    )
    if not finished.ok:
        raise ToolError(f"Cannot write {file.path}: {finished.limit_hit or finished.output.strip()}")
