"""An index of Arcus's own comments in each thread, so that a long thread is read once. Losing it costs only reads."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bot.base.durations import DAY
from bot.store.commands import Redis, decoded
from bot.store.ids import ThreadKey
from bot.store.keys import thread_key

CommentKind = Literal["issues", "pulls"]  # as in GitHub's paths: the conversation, or the comments on lines

_KEPT_SECONDS = 30 * DAY
_READ_UP_TO = " read up to"  # no marker's name has a space


class PostedComment(BaseModel):
    id: int
    created_at: datetime


@dataclass(frozen=True)
class IndexedComments:
    by_marker: dict[str, PostedComment]
    read_up_to: str | None  # the `since` for the next listing of the thread's comments


@dataclass(frozen=True)
class CommentIndex:
    _redis: Redis

    async def load(self, thread: ThreadKey, kind: CommentKind) -> IndexedComments:
        fields = decoded(await self._redis.hgetall(_key(thread, kind)))
        read_up_to = fields.pop(_READ_UP_TO, None)
        comments = {name: PostedComment.model_validate_json(comment) for name, comment in fields.items()}
        return IndexedComments(comments, read_up_to)

    async def add(self, thread: ThreadKey, kind: CommentKind, found: dict[str, PostedComment], read_up_to: str) -> None:
        key = _key(thread, kind)
        fields = {name: comment.model_dump_json() for name, comment in found.items()} | {_READ_UP_TO: read_up_to}
        async with self._redis.pipeline() as pipe:
            await pipe.hset(key, mapping=fields).expire(key, _KEPT_SECONDS).execute()

    async def remove(self, thread: ThreadKey, kind: CommentKind, name: str) -> None:
        await self._redis.hdel(_key(thread, kind), name)


def _key(thread: ThreadKey, kind: CommentKind) -> str:
    return thread_key(thread, f"markers:{kind}")
