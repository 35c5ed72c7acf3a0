"""The benchmark story, from its label to the ready pull request."""

import time

from benchmarks import Figures
from benchmarks.parts.depot import add_depot, play
from benchmarks.parts.stand import a_stand


async def measure() -> Figures:
    async with a_stand() as stand:
        depot = await add_depot(stand)
        await stand.serve()
        started = time.monotonic()
        await play(stand, depot)
        return {"story_seconds": time.monotonic() - started, "story_requests": len(stand.model.requests)}
