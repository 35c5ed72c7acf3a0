"""1, 10 and 100 runs at once on one worker, and how soon a command gets its reaction meanwhile."""

import asyncio
import statistics

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.testbed import cpu_seconds, open_testbed
from bot.demo.github.state import Issue

COUNTS, REQUEST_SECONDS, SECONDS_BETWEEN_COMMANDS = (1, 10, 100), 0.5, 1


async def at_once(fixes: Fixes, count: int, waiting: Issue) -> Figures:
    testbed, worker = fixes.testbed, fixes.testbed.process("worker")
    cpu, making = cpu_seconds(worker), asyncio.create_task(fixes.make(count))
    reactions, megabytes = [], []
    while not (await asyncio.wait([making], timeout=SECONDS_BETWEEN_COMMANDS))[0]:
        reactions.append(await testbed.reaction_seconds(waiting))
        megabytes.append(worker.memory_info().rss / 1e6)
    await testbed.at_rest()
    return {
        f"{count}_runs_seconds": making.result(),
        f"{count}_runs_worker_cpu_seconds_each": (cpu_seconds(worker) - cpu) / count,
        f"{count}_runs_worker_mb": max(megabytes),
        f"{count}_runs_reaction_median_seconds": statistics.median(reactions),
        f"{count}_runs_reaction_slowest_seconds": max(reactions),
    }


async def measure() -> Figures:
    async with open_testbed() as testbed:
        fixes = await Fixes.open(testbed)
        await fixes.bring_to_its_gate(waiting := fixes.new_issue())
        testbed.model.latency = REQUEST_SECONDS
        figures: Figures = {}
        for count in COUNTS:
            figures |= await at_once(fixes, count, waiting)
        return figures
