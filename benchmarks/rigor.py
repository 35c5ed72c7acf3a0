"""The demo's story at each rigor, through the whole service, with a model that takes a fixed time for each request."""

import tempfile
import time
from pathlib import Path

from benchmarks import Figures
from bot.demo import shop
from bot.store.redis_server import private_redis
from stages.framework.engine.manifest import load_manifest
from tests.support.world import a_world

LATENCY_SECONDS = 1.0


async def at(rigor: str) -> Figures:
    """Measure one rigor from `/start` to a ready pull request, with nothing installed or cached beforehand."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "redis").mkdir()
        async with private_redis(folder / "redis") as redis_url, a_world(folder, redis_url) as world:
            await world.open(allowed_owners="demo")
            await shop.add_shop(world.github, world.model)
            world.maintainer = await world.person("maintainer", shop.REPOSITORY)
            world.script.clear()
            world.script |= shop.SCRIPT
            world.model.latency = LATENCY_SECONDS

            started = time.perf_counter()
            await world.command(f"/start mode=afk rigor={rigor}")
            if rigor == "extreme":
                await world.expect("Confirm the review")
                await world.command("/approve")
            await world.expect("Ready for you to merge")
            seconds = time.perf_counter() - started
            assert not world.model.unscripted, world.model.unscripted
            sent = sum(request.size for request in world.model.requests)
            return {"calls": len(world.calls()), "prompt_kb": sent / 1000, "seconds": seconds}


async def measure() -> Figures:
    levels = {rigor: await at(rigor) for rigor in load_manifest().rigor}
    figures = {f"{rigor}_{name}": figure for rigor, row in levels.items() for name, figure in row.items()}
    return {"thorough_vs_full": figures["thorough_seconds"] / figures["full_seconds"], **figures}
