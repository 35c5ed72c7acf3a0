"""A step's agent calls, transcripts and unpushed commits."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.store.keys import ThreadKey, run_key
from bot.store.queue_position import place_text
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.runtime.ports import MAX_DETAIL, SavedCall
from stages.toolkit.agents.interface import Meter

DELAY_SHOWN_SECONDS = 120  # longer than the agent waits between two tries


@dataclass(frozen=True)
class Bundles:
    """Commits that GitHub does not have yet, by the step that made them."""

    redis: Any
    run: Checkpoint

    async def keep(self, step: str, commit: str, bundle: bytes) -> None:
        await self.redis.hset(run_key(self.run, "bundles"), f"{step} {commit}", bundle)

    async def all(self) -> list[bytes]:
        return list(await self.redis.hvals(run_key(self.run, "bundles")))

    async def drop(self, spent: Callable[[str, str], Awaitable[bool]]) -> None:
        latest = Checkpoint.model_validate_json(await self.redis.get(ThreadKey.of(self.run).key("checkpoint")))
        if latest.leases() and not self.run.pull_request:  # a step from before the first push cannot name the branch
            return
        for name in await self.redis.hkeys(run_key(self.run, "bundles")):
            if await spent(*name.decode().split(" ")):
                await self.redis.hdel(run_key(self.run, "bundles"), name)


@dataclass(frozen=True)
class RedisLedger:
    redis: Any
    runs: Runs
    run: Checkpoint
    step: str
    meter: Meter
    redact: Callable[[str], str]
    republish: Callable[[], Awaitable[None]]
    on_saved: Callable[[str], None]

    async def calls(self) -> list[SavedCall]:
        return await saved_calls(self.redis, self.run)

    async def save_call(self, call: SavedCall, transcript: str | None = None) -> None:
        async with self.redis.pipeline() as pipe:
            pipe.hset(run_key(self.run, "calls"), call.name, call.model_dump_json())
            if transcript:
                pipe.hset(run_key(self.run, "transcripts"), call.name, self.redact(transcript).encode(errors="replace"))
            await pipe.delete(run_key(self.run, "delay")).execute()
        self.on_saved(call.name)

    async def keep_bundle(self, commit: str, bundle: bytes) -> None:
        await Bundles(self.redis, self.run).keep(self.step, commit, bundle)

    async def bundles(self) -> list[bytes]:
        return await Bundles(self.redis, self.run).all()

    async def audit(self) -> list[AuditEntry]:
        return await self.runs.audit(self.run)

    async def record(self, event: str, detail: str) -> None:
        entry = AuditEntry(at=datetime.now(UTC), event=event, step=self.step, detail=self.redact(detail)[:MAX_DETAIL])
        await self.runs.record(self.run, entry)

    async def explain_delay(self, message: str) -> None:
        await self.redis.set(run_key(self.run, "delay"), message, ex=DELAY_SHOWN_SECONDS)
        await self.republish()


async def saved_calls(redis: Any, run: Checkpoint) -> list[SavedCall]:
    return [SavedCall.model_validate_json(call) for call in await redis.hvals(run_key(run, "calls"))]


async def delay(redis: Any, run: Checkpoint) -> str:
    return str((await redis.get(run_key(run, "delay")) or b"").decode()) or await place_text(redis, run)
