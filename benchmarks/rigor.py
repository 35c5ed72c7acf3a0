"""The demo's story at each rigor, through the whole service, with a model that takes a fixed time for each request."""

import asyncio
import json
import logging
import sys
import tempfile
import time
from pathlib import Path

import structlog

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bot.demo import shop
from bot.redis_server import private_redis
from stages.engine.manifest import load_manifest
from tests.conversations.world import a_world

LATENCY_SECONDS = 1.0


async def measure(rigor: str, latency: float) -> dict[str, float]:
    """From `/start` to a ready pull request, with nothing installed or cached beforehand."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "redis").mkdir()
        async with private_redis(folder / "redis") as redis_url, a_world(folder, redis_url) as world:
            await world.open()
            await shop.add_shop(world.github, world.model)
            world.maintainer = await world.person("maintainer", shop.REPOSITORY)
            world.script.clear()
            world.script |= shop.SCRIPT
            world.model.latency = latency

            started = time.perf_counter()
            await world.command(f"/start mode=afk rigor={rigor}")
            if rigor == "extreme":
                await world.expect("Confirm the review")
                await world.command("/approve")
            await world.expect("Ready for you to merge")
            seconds = time.perf_counter() - started
            assert not world.model.unscripted, world.model.unscripted
            sent = sum(request.size for request in world.model.requests)
            return {"calls": len(world.calls()), "prompt_bytes": sent, "seconds": round(seconds, 1)}


def main() -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    latency = float(sys.argv[1]) if sys.argv[1:] else LATENCY_SECONDS
    levels = {}
    for rigor in load_manifest().rigor:
        row = levels[rigor] = asyncio.run(measure(rigor, latency))
        print(f"{rigor:9}{row['calls']:3} calls{row['prompt_bytes']:10,} prompt bytes{row['seconds']:7} s", flush=True)
    figures = {f"{rigor}_{name}": figure for rigor, row in levels.items() for name, figure in row.items()}
    print(json.dumps({"thorough_vs_full": round(figures["thorough_seconds"] / figures["full_seconds"], 2), **figures}))


if __name__ == "__main__":
    main()
