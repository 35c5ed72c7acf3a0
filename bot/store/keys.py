"""Where things are in Redis."""

from typing import Literal, NamedTuple, Self

from stages.framework.engine.checkpoint import Checkpoint

TIMER = "arcus:timer"  # everything that is due, scored by when

Chore = Literal["steps", "publish", "outbox", "deadline", "lease"]


class ThreadKey(NamedTuple):
    """An issue or a pull request, and so also the run on it. Names change, so the repository goes by its id."""

    repository_id: int
    number: int

    @classmethod
    def of(cls, run: Checkpoint) -> Self:
        return cls(run.repository_id, run.number)

    def key(self, part: str) -> str:
        return f"arcus:thread:{self.repository_id}:{self.number}:{part}"

    def chore(self, kind: Chore, *details: str) -> str:
        return " ".join([kind, str(self.repository_id), str(self.number), *details])


def read_chore(member: bytes) -> tuple[str, ThreadKey, list[str]]:
    kind, repository_id, number, *details = member.decode().split(" ")
    return kind, ThreadKey(int(repository_id), int(number)), details


def run_key(run: Checkpoint, part: str) -> str:
    """For what belongs to one attempt."""
    return attempt_key(ThreadKey.of(run), run.attempt, part)


def attempt_key(thread: ThreadKey, attempt: int, part: str) -> str:
    return thread.key(f"{attempt}:{part}")


def repository_key(repository_id: int, part: str) -> str:
    return f"arcus:repository:{repository_id}:{part}"
