"""What a run's steps leave behind as they work: agent calls, transcripts, unpushed commits and reasons for delay."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.store.commands import Redis
from bot.store.ids import ThreadKey
from bot.store.keys import run_key, thread_key
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.ports import SavedCall

DELAY_SHOWN_SECONDS = 120  # longer than the agent waits between two tries


@dataclass(frozen=True)
class AgentCalls:
    """Finished agent calls. A step that runs again takes their results from here, and does not pay twice."""

    _redis: Redis

    async def save(self, run: Checkpoint, call: SavedCall, transcript: str | None) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.hset(run_key(run, "calls"), mapping={call.name: call.model_dump_json()})
            if transcript:
                pipe.hset(run_key(run, "transcripts"), mapping={call.name: transcript.encode(errors="replace")})
            await pipe.delete(run_key(run, "delay")).execute()

    async def all(self, run: Checkpoint) -> list[SavedCall]:
        return [SavedCall.model_validate_json(call) for call in await self._redis.hvals(run_key(run, "calls"))]

    async def find(self, run: Checkpoint, name: str) -> SavedCall | None:
        stored = await self._redis.hget(run_key(run, "calls"), name)
        return SavedCall.model_validate_json(stored) if stored else None

    async def transcript(self, run: Checkpoint, name: str) -> str:
        stored = await self._redis.hget(run_key(run, "transcripts"), name) or b""
        return stored.decode(errors="replace")

    async def save_delay(self, run: Checkpoint, reason: str) -> None:
        """Note why a call is held up. The note lapses, and the next saved call removes it."""
        await self._redis.set(run_key(run, "delay"), reason, ex=DELAY_SHOWN_SECONDS)

    async def delay(self, run: Checkpoint) -> str:
        return (await self._redis.get(run_key(run, "delay")) or b"").decode()


@dataclass(frozen=True)
class Bundles:
    """Git bundles of the commits that GitHub does not have yet, so that any worker can go on from them."""

    _redis: Redis

    async def save(self, run: Checkpoint, step: str, commit: str, bundle: bytes) -> None:
        await self._redis.hset(run_key(run, "bundles"), f"{step} {commit}", bundle)

    async def all(self, run: Checkpoint) -> list[bytes]:
        return await self._redis.hvals(run_key(run, "bundles"))

    async def drop(self, run: Checkpoint, is_obsolete: Callable[[str, str], Awaitable[bool]]) -> None:
        """Delete each bundle for whose step and commit `is_obsolete` holds."""
        latest = await self._redis.get(thread_key(ThreadKey.of(run), "checkpoint"))
        # A step that began before the first push does not know the branch's name, so it cannot fetch from there.
        if latest and Checkpoint.model_validate_json(latest).leases() and not run.pull_request:
            return
        for name in await self._redis.hkeys(run_key(run, "bundles")):
            step, commit = name.decode().split(" ")
            if await is_obsolete(step, commit):
                await self._redis.hdel(run_key(run, "bundles"), name)
