"""What the publisher remembers about one run, from one publish to the next.

Most of it only saves requests. A few fields are the only record of what they hold, and say what their loss costs.
None of it is in the run's backup. It is stored as one hash: each field under its alias, and `digests` beside them.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, PrivateAttr

from bot.store.commands import Redis, decoded
from bot.store.keys import run_key
from stages.framework.engine.checkpoint import Checkpoint


class RecreatedBranch(NamedTuple):
    name: str
    tip: str


# How format 1 spells these types. An empty text stands for false, zero or nothing.
_Yes = Annotated[bool, BeforeValidator(bool), PlainSerializer(lambda flag: "yes" if flag else "")]
_True = Annotated[bool, BeforeValidator(bool), PlainSerializer(lambda flag: "true" if flag else "")]
_Count = Annotated[int, BeforeValidator(lambda text: text or 0)]
_Branch = Annotated[
    RecreatedBranch | None,
    BeforeValidator(lambda text: text.rsplit(" ", 1) if text else None),
    PlainSerializer(" ".join),
]


class PublisherMemory(BaseModel):
    # These are the only record.

    # A deleted base branch that Arcus made again to reopen a pull request. If this is lost, the branch is left behind.
    temporary_base: str | None = Field(default=None, alias="lent base")
    # The last child merged into a campaign's branch that has no pull request yet.
    # If this is lost and someone deletes that branch, it is made again without the merged children.
    last_merge: str | None = Field(default=None, alias="last merge")
    # A campaign's deleted branch that was made again. If this is lost, the pull requests on it stay closed.
    reopen_pull_requests_of: _Branch = Field(default=None, alias="owes reopening")
    # A person was told that GitHub does not sign. If this is lost, the run stops to tell them again.
    reported_unsigned: _Yes = Field(default=False, alias="cannot sign")

    # These save requests, or time a retry.

    # For each thing that was written, by name, a digest of its content. It is empty while a write may be under way.
    digests: dict[str, str] = Field(default_factory=dict, exclude=True)
    pull_request_base: str | None = Field(default=None, alias="base")
    all_checks_on: str | None = Field(default=None, alias="checks on")  # the commit that last got every check run
    must_sign: _Yes | None = Field(default=None, alias="signs")  # None until GitHub has been asked
    lacks_sub_issues: _True = Field(default=False, alias="lacks sub_issues")
    lacks_dependencies: _True = Field(default=False, alias="lacks dependencies/blocked_by")
    status_comment_id: int | None = Field(default=None, alias="status id")
    status_written_at: float = Field(default=0, alias="status at")
    status_headline: str | None = Field(default=None, alias="headline")  # a digest of the status without its progress
    backup_commit: str | None = Field(default=None, alias="copy commit")
    backup_failures: _Count = Field(default=0, alias="copy failures")  # in a row
    github_failing_since: float | None = Field(default=None, alias="failing since")
    git_failing_since: float | None = Field(default=None, alias="git failing since")

    _stored: dict[str, str] = PrivateAttr(default_factory=dict)  # the hash, as it was last read or written

    @classmethod
    def from_hash(cls, stored: dict[str, str]) -> Self:
        aliases = {field.alias for field in cls.model_fields.values()}
        fields = {name: value for name, value in stored.items() if name in aliases}
        digests = {name: value for name, value in stored.items() if name not in aliases}
        memory = cls.model_validate({**fields, "digests": digests})
        memory._stored = memory.to_hash()
        return memory

    def to_hash(self) -> dict[str, str]:
        fields = self.model_dump(by_alias=True, exclude_defaults=True)
        return self.digests | {name: str(value) for name, value in fields.items()}


@dataclass(frozen=True)
class PublisherMemories:
    _redis: Redis

    async def load(self, run: Checkpoint) -> PublisherMemory:
        return PublisherMemory.from_hash(decoded(await self._redis.hgetall(run_key(run, "shown"))))

    async def save(self, run: Checkpoint, memory: PublisherMemory) -> None:
        """Write the fields that have changed since the memory was loaded or last saved."""
        key, old, new = run_key(run, "shown"), memory._stored, memory.to_hash()
        async with self._redis.pipeline() as pipe:
            if changed := dict(new.items() - old.items()):
                pipe.hset(key, mapping=changed)
            if removed := old.keys() - new.keys():
                pipe.hdel(key, *removed)
            await pipe.execute()
        memory._stored = new
