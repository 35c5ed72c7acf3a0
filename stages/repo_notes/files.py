"""`.context/`: the notes that a repository keeps for agents."""

import re

from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked, enforce
from stages.toolkit.base.untrusted import code
from stages.toolkit.verify.result import FloorResult, Problem

FOLDER = ".context/"
_STAMP = re.compile(rb"\A<!-- as of commit \w+ -->\r?\n")


async def real_path(context: StepContext, path: str) -> str:
    """Follow the base's symbolic links, so that they are written through and not replaced."""
    target = await context.repository.real_path(context.branch.base_commit, path)
    if not target:
        raise blocked(f"{code(path)} is a symbolic link to nothing inside the repository. Fix or remove the link.")
    return target


async def notes_folder(context: StepContext) -> str:
    """Return the folder that holds the notes, with a final slash. A link out of the repository holds none."""
    target = await context.repository.real_path(context.branch.base_commit, FOLDER)
    return f"{target}/" if target else FOLDER


async def context_paths(context: StepContext, rev: str) -> list[str]:
    return await context.repository.files_under(rev, await notes_folder(context))


async def stamped(context: StepContext, written: str) -> tuple[str, list[str]]:
    """Stamp each note that an agent changed with the head's commit. Return the tree and the changed paths.

    Raises `Refused` if the agent changed anything outside the folder.
    """
    repository, before = context.repository, await context.code()
    changed = await repository.changed_paths(before, written)
    folder = await notes_folder(context)
    strays = [Problem(path=path, message=f"is outside {FOLDER}") for path in changed if not path.startswith(folder)]
    enforce([FloorResult.of("only_context_touched", strays)], restart_from=before)
    stamp = f"<!-- as of commit {context.branch.head[:12]} -->\n"
    entries = await repository.find(written, [path for path in changed if path.endswith(".md")])
    notes = await repository.read_many(written, [path for path, entry in entries.items() if entry.is_file])
    files = {path: stamp.encode() + _STAMP.sub(b"", content) for path, content in notes.items()}
    project = await context.project()
    # The repository's formatter may want the stamp set apart, which no agent can do before it is there.
    return await project.tidy(await repository.with_files(written, files), changed), changed
