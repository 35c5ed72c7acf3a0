"""Refuses an agent's work that leaves two encodings in one file, whichever tool or program made the edit."""

from stages.framework.runtime.stops import Refused
from stages.toolkit.base.encodings import mixes_encodings
from stages.toolkit.git.repository import Repository

MAX_FILE_BYTES = 6 << 20


async def refuse_mixed_encodings(repository: Repository, before: str, after: str) -> None:
    if before == after:
        return
    paths = [change.path for change in await repository.changes(before, after) if change.status == "modified"]
    old = await repository.read_many(before, paths, MAX_FILE_BYTES, follow_links=False)
    new = await repository.read_many(after, old, MAX_FILE_BYTES, follow_links=False)
    if mixed := [path for path in new if mixes_encodings(old[path], new[path])]:
        raise Refused(
            f"These files are not UTF-8, and your edit put UTF-8 into them: {', '.join(mixed)}. They are as they were "
            "again. Add only ASCII, such as an escape, or write in each file's own encoding with a shell command.",
            restart_from=await repository.with_paths_from(after, before, mixed),
        )
