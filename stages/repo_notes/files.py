"""`.context/`: the notes that a repository keeps for agents."""

import re

from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import enforce
from stages.toolkit.verify.result import FloorResult, Problem

FOLDER = ".context/"
_STAMP = re.compile(r"\A<!-- as of commit \w+ -->\r?\n")


async def context_paths(context: StepContext, rev: str) -> list[str]:
    return await context.repository.files_under(rev, FOLDER)


async def stamped(context: StepContext, written: str) -> tuple[str, list[str]]:
    """Stamp each note that an agent changed with the head's commit. Return the tree and the changed paths.

    Raises `Refused` if the agent changed anything outside the folder.
    """
    repository, before = context.repository, await context.code()
    changed = await repository.changed_paths(before, written)
    strays = [Problem(path=path, message=f"is outside {FOLDER}") for path in changed if not path.startswith(FOLDER)]
    enforce([FloorResult.of("only_context_touched", strays)], restart_from=before)
    stamp = f"<!-- as of commit {context.branch.head[:12]} -->\n"
    notes = await repository.read_many(written, [path for path in changed if path.endswith(".md")])
    files = {path: (stamp + _STAMP.sub("", text.decode(errors="replace"))).encode() for path, text in notes.items()}
    return await repository.with_files(written, files), changed
