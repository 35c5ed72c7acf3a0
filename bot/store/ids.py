"""How the stores identify issues, pull requests and runs."""

from typing import NamedTuple, Self

from stages.framework.engine.checkpoint import Checkpoint


class ThreadKey(NamedTuple):
    """An issue or a pull request, and so also the latest run on it. A repository goes by its id, as names change."""

    repository_id: int
    number: int

    @classmethod
    def of(cls, run: Checkpoint) -> Self:
        return cls(run.repository_id, run.number)

    def sibling(self, number: int) -> "ThreadKey":
        """Another issue or pull request of the same repository."""
        return ThreadKey(self.repository_id, number)


class RunId(NamedTuple):
    """One run. The runs on a thread are its attempts, counted from 1."""

    repository_id: int
    number: int
    attempt: int

    @classmethod
    def of(cls, run: Checkpoint) -> Self:
        return cls(run.repository_id, run.number, run.attempt)

    @classmethod
    def parse(cls, text: bytes) -> Self:
        return cls(*map(int, text.split(b"/")))

    @property
    def thread(self) -> ThreadKey:
        return ThreadKey(self.repository_id, self.number)

    def __str__(self) -> str:
        return "/".join(map(str, self))
