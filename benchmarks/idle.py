"""What 10,000 waiting runs in 1,000 repositories cost while nothing happens, against one run in one."""

import asyncio
import statistics
import time

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.testbed import Testbed, cpu_seconds, open_testbed, until
from bot.demo.github.state import Issue, RepositoryRecord
from bot.store.dashboard_index import index_run
from bot.store.ids import ThreadKey
from bot.store.keys import thread_key
from bot.store.poll_cursors import PollCursors
from bot.store.poll_schedule import POLLS
from stages.framework.engine.checkpoint import Checkpoint

REPOSITORIES, RUNS_IN_EACH, SECONDS, COMMANDS = 1000, 10, 20, 10
PARTS = ("serve", "worker", "redis")


async def at_rest(testbed: Testbed, waiting: Issue, name: str) -> Figures:
    processes = [testbed.process(word) for word in PARTS]

    async def has_compacted_its_log() -> bool:
        return not (await testbed.redis.info("persistence"))["aof_rewrite_in_progress"]

    await testbed.at_rest()
    await until(has_compacted_its_log, 0.5)
    cpu = sum(map(cpu_seconds, processes))
    await asyncio.sleep(SECONDS)
    return {
        f"{name}_percent_of_a_core": (sum(map(cpu_seconds, processes)) - cpu) / SECONDS * 100,
        **{f"{name}_{of}_mb": each.memory_info().rss / 1e6 for of, each in zip(PARTS, processes, strict=True)},
        f"{name}_reaction_seconds": statistics.median(
            [await testbed.reaction_seconds(waiting) for _ in range(COMMANDS)]
        ),
    }


async def round_of_polls(testbed: Testbed) -> Figures:
    """Make every poll due at once, as their own pace is too slow to wait for, and measure that round."""
    worker, polls = testbed.process("worker"), await testbed.redis.zrange(POLLS, 0, -1)
    cpu, logged = cpu_seconds(worker), len(testbed.github.requests)
    await testbed.redis.zadd(POLLS, dict.fromkeys(polls, 0))

    async def all_are_done() -> bool:
        return not await testbed.redis.zcount(POLLS, 0, time.time()) and not await testbed.redis.keys(f"{POLLS}:*:lock")

    await until(all_are_done, 1)
    requests = testbed.github.requests[logged:]
    return {
        "polls_cpu_seconds": cpu_seconds(worker) - cpu,
        "polls_requests": len(requests),
        "polls_requests_that_use_quota": sum(request.status != 304 for request in requests),
    }


async def all_are_read(testbed: Testbed, repositories: list[RepositoryRecord]) -> bool:
    for repository in reversed(repositories):
        watch = await PollCursors(testbed.redis).load(repository.id)
        if not (watch and watch.has_labels):
            return False
    return True


async def copy_run(testbed: Testbed, issue: Issue, repositories: list[RepositoryRecord]) -> None:
    """Copy every Redis record of the issue's run to other issues."""
    source = ThreadKey(issue.repository.id, issue.number)
    run = Checkpoint.model_validate_json(await testbed.redis.get(thread_key(source, "checkpoint")))
    parts = [
        key.decode().removeprefix(thread_key(source, "")) for key in await testbed.redis.keys(thread_key(source, "*"))
    ]
    for repository in repositories:
        async with testbed.redis.pipeline() as pipe:
            for number in range(1, RUNS_IN_EACH + 1):
                copy = run.model_copy(update={"repository_id": repository.id, "number": number})
                for part in parts:
                    pipe.copy(thread_key(source, part), thread_key(ThreadKey.of(copy), part))
                pipe.set(ThreadKey.of(copy).key("checkpoint"), copy.model_dump_json())
                index_run(pipe, None, copy, time.time())
            await pipe.execute()


async def with_more(repositories: int, name: str) -> Figures:
    async with open_testbed() as testbed:
        others = [await testbed.github.add_repository(f"demo/shop-{number}", {}) for number in range(repositories)]
        for repository in others:
            repository.labels = others[0].labels  # one list, so that Arcus's labels are made once for all
        fixes = await Fixes.open(testbed)
        await fixes.bring_to_its_gate(waiting := fixes.new_issue())
        await until(lambda: all_are_read(testbed, others), 1)
        await copy_run(testbed, waiting, others)
        return await at_rest(testbed, waiting, name) | (await round_of_polls(testbed) if others else {})


async def measure() -> Figures:
    return await with_more(0, "idle_one") | await with_more(REPOSITORIES, "idle_many")
