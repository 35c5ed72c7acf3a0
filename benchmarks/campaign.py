"""What a child costs in a campaign of 40, against one of four. Each is merged as soon as it is ready."""

import asyncio
import tempfile
import time
from pathlib import Path

from bot.store.redis_server import private_redis
from tests.support import epic
from tests.support.world import a_world

MAX_STEPS, MODEL_SECONDS = 8, 0.5


async def per_child(folder, count):
    async with private_redis(folder / "redis") as redis_url, a_world(folder, redis_url) as world:
        await epic.open_epic(
            world, epic.slices(*[[]] * count), max_steps=MAX_STEPS, run_budget_cap_usd=1000, status_seconds=15
        )
        world.github.faults.hourly_quota = 10**6
        await epic.approve_documents(world, "")
        await world.expect("children")
        world.model.latency, own_pull = MODEL_SECONDS, await world.thread()
        requests, calls, started = len(world.github.requests), len(world.model.requests), time.monotonic()
        await world.command("/approve")
        side_by_side = 0
        while not (await world.run()).has_completed("integrate"):
            await asyncio.sleep(0.5)
            keys = [world.key._replace(number=number) for number in (await world.run()).issues.values()]
            side_by_side = max(side_by_side, sum(len(run.leases()) for run in await world.runs.load_many(keys)))
            for pull in list(world.repository.pulls):
                if pull.issue.state == "open" and not pull.draft and pull.issue.number != own_pull:
                    await world.maintainer.merge(pull.issue.number, "squash")
        writes = [r for r in world.github.requests[requests:] if r.method != "GET" and r.actor == "arcus[bot]"]
        return {
            "seconds": (time.monotonic() - started) / count,
            "writes": len(writes) / count,
            "prompt_bytes": sum(request.size for request in world.model.requests[calls:]) / count,
            "steps_side_by_side": side_by_side,
        }


async def measure():
    results = []
    for count in (1, 4, 40):  # the first only warms the imports
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            results.append(await per_child(Path(folder), count))
    _, four, forty = results
    ratios = {f"child_{name}_40_vs_4": forty[name] / four[name] for name in ("seconds", "writes", "prompt_bytes")}
    return ratios | {f"child_{name}": figure for name, figure in forty.items()}
