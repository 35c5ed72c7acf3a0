"""Searches commits for the operator's own secrets, by value. Nobody can consent to these."""

from collections.abc import Sequence

from stages.toolkit.base.secret_shapes import SHORTEST_SECRET
from stages.toolkit.git.repository import Repository
from stages.toolkit.verify.result import FloorResult, Problem


async def scan_for_values(
    repository: Repository, head: str, known: Sequence[str], values: Sequence[str]
) -> FloorResult:
    """Search what each commit that is not `known` adds: its lines, binary files and file names."""
    options = ("--format=", "--text", "--cc", "--unified=0", "--no-renames")
    log = await repository.git("log", *options, "--end-of-options", head, *(f"^{commit}" for commit in known))
    added = b"\n".join(line for line in log.stdout.split(b"\n") if line.startswith((b"+", b"diff --git")))
    leaked = any(value.encode() in added for value in values if len(value) >= SHORTEST_SECRET)
    message = "a commit holds one of this server's own secrets. Have the operator replace it, then `/revise`."
    return FloorResult.of("secrets", [Problem(message=message)] if leaked else [])
