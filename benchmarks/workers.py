"""One worker against two on separate data folders, with more runs than one has places for."""

import sys

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.stand import a_stand, until
from bot.base.process.children import Child
from bot.store.inbox import STREAM

RUNS, REQUEST_SECONDS = 16, 2


async def measure() -> Figures:
    async with a_stand() as stand:
        fixes = await Fixes.open(stand)

        async def warm_seconds() -> float:
            stand.model.latency = 0
            await fixes.make(RUNS)  # so that each worker has its clone, its imports and its worktrees
            stand.model.latency = REQUEST_SECONDS
            return await fixes.make(RUNS)

        async def both_read_events() -> bool:
            await stand.reaction_seconds(waiting)
            return (await stand.redis.xinfo_groups(STREAM))[0]["consumers"] == 2

        one = await warm_seconds()
        await fixes.bring_to_its_gate(waiting := fixes.new_issue())
        command, second = [sys.executable, "-m", "bot", "worker"], stand.folder / "second"
        with (stand.folder / "second.log").open("wb") as log:
            async with Child("second worker", command, env=stand.environment(data_dir=second), output=log):
                await until(both_read_events, 0.5)
                two = await warm_seconds()
        return {"two_workers_vs_one": two / one, "one_worker_seconds": one, "two_workers_seconds": two}
