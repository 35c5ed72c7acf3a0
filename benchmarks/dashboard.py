"""The dashboard's pages with 100 runs and with 10,000, and how much they delay other requests."""

import asyncio
import io
import statistics
import time

import httpx
from rich.console import Console

from benchmarks import Figures
from benchmarks.parts.testbed import Testbed, open_testbed
from bot.demo.play import ISSUE, play_story
from bot.demo.shop import add_shop
from bot.store.dashboard_index import index_run, phase_key
from bot.store.ids import RunId, ThreadKey
from bot.store.keys import run_key, thread_key
from stages.framework.engine.checkpoint import Checkpoint, State, Wait, WaitFor
from stages.framework.engine.phase import Phase

FEW, MANY, REQUESTS = 100, 10_000, 40
TOKEN = "the-benchmark-s-token"
# One run in ten is in each open phase, so that every list on the overview is full.
_VARIANTS: list[dict[str, object]] = [
    {},
    {"state": State.PAUSED},
    {"halt": Wait(waits_for=WaitFor.BLOCKED, digest="", opened_in=0)},
    *[{"state": State.FINISHED}] * 6,
]


async def measure() -> Figures:
    async with open_testbed() as testbed:
        await add_shop(testbed.github, testbed.model)
        await testbed.serve(operator_token=TOKEN)
        assert await play_story(Console(file=io.StringIO()), testbed.github, testbed.redis_url) == 0
        await testbed.at_rest()
        [ready] = map(RunId.parse, await testbed.redis.zrange(phase_key(Phase.READY), 0, -1))
        story = Checkpoint.model_validate_json(await testbed.redis.get(thread_key(ready.thread, "checkpoint")))
        headers = {"Authorization": f"Bearer {TOKEN}"}

        async with httpx.AsyncClient(base_url=testbed.url, headers=headers, trust_env=False, timeout=60) as web:
            await _copy(testbed, story, range(ISSUE + 1, FEW + 1))
            few = await _milliseconds(web, "/")
            await _copy(testbed, story, range(FEW + 1, MANY + 1))
            paths = {"dashboard": "/", "list": "/runs/ended?page=100", "run": f"/runs/{ready}", "metrics": "/metrics"}
            figures = {f"{name}_ms": await _milliseconds(web, path) for name, path in paths.items()}
            figures["dashboard_many_vs_few"] = figures["dashboard_ms"] / few

            quiet = await _milliseconds(web, "/healthz")
            browsing = asyncio.gather(*(_milliseconds(web, paths["list"]) for _ in range(4)))
            figures |= {"healthz_ms": quiet, "healthz_beside_pages_ms": await _milliseconds(web, "/healthz")}
            await browsing
        return figures


async def _copy(testbed: Testbed, story: Checkpoint, numbers: range) -> None:
    """The demo's story under other numbers, with its checkpoint and its spend."""
    spent = await testbed.redis.hgetall(run_key(story, "spent"))  # type: ignore[misc]
    pending = {name: step for name, step in story.steps.items() if not step.open_wait}
    variants = [*_VARIANTS, {"steps": pending}]
    async with testbed.redis.pipeline(transaction=False) as pipe:
        for number in numbers:
            run = story.model_copy(update={"number": number} | variants[number % len(variants)])
            pipe.set(thread_key(ThreadKey.of(run), "checkpoint"), run.model_dump_json())
            pipe.hset(run_key(run, "spent"), mapping=spent)
            index_run(pipe, None, run, time.time())
            if number % 500 == 0:
                await pipe.execute()
        await pipe.execute()


async def _milliseconds(web: httpx.AsyncClient, path: str) -> float:
    """The median time of a request, in milliseconds."""
    times = []
    for _ in range(REQUESTS):
        started = time.perf_counter()
        (await web.get(path)).raise_for_status()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000
