"""The names of the keys that belong to a repository, a thread or a run. docs/architecture.md lists them all."""

from bot.store.ids import RunId, ThreadKey
from stages.framework.engine.checkpoint import Checkpoint

_THREADS = "arcus:thread:"
ALL_THREAD_KEYS = f"{_THREADS}*"


def repository_key(repository_id: int, part: str) -> str:
    return f"arcus:repository:{repository_id}:{part}"


def thread_key(thread: ThreadKey, part: str) -> str:
    return f"{_THREADS}{thread.repository_id}:{thread.number}:{part}"


def run_key(run: Checkpoint | RunId, part: str) -> str:
    return thread_key(ThreadKey(run.repository_id, run.number), f"{run.attempt}:{part}")


def owner_of(key: bytes) -> ThreadKey | RunId | None:
    """The thread or the run that a key belongs to, if `thread_key` or `run_key` made it."""
    *ids, _ = key.removeprefix(_THREADS.encode()).split(b":", 3)
    if not all(part.isdigit() for part in ids[:2]) or len(ids) < 2:
        return None
    thread = ThreadKey(int(ids[0]), int(ids[1]))
    if len(ids) == 3 and ids[2].isdigit():
        return RunId(*thread, int(ids[2]))
    return thread
