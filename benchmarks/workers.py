"""One worker against two on separate data folders, with more runs than one has places for."""

import sys

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.testbed import open_testbed, until
from bot.base.process.supervised import SupervisedProcess
from bot.store.inbox import STREAM

RUNS, REQUEST_SECONDS = 16, 2


async def measure() -> Figures:
    async with open_testbed() as testbed:
        fixes = await Fixes.open(testbed)

        async def warm_seconds() -> float:
            testbed.model.latency = 0
            await fixes.make(RUNS)  # so that each worker has its clone, its imports and its worktrees
            testbed.model.latency = REQUEST_SECONDS
            return await fixes.make(RUNS)

        async def both_read_events() -> bool:
            await testbed.reaction_seconds(waiting)
            return (await testbed.redis.xinfo_groups(STREAM))[0]["consumers"] == 2

        one = await warm_seconds()
        await fixes.bring_to_its_gate(waiting := fixes.new_issue())
        command, second = [sys.executable, "-m", "bot", "worker"], testbed.folder / "second"
        with (testbed.folder / "second.log").open("wb") as log:
            async with SupervisedProcess(
                "second worker", command, env=testbed.environment(data_dir=second), output=log
            ):
                await until(both_read_events, 0.5)
                two = await warm_seconds()
        return {"two_workers_vs_one": two / one, "one_worker_seconds": one, "two_workers_seconds": two}
