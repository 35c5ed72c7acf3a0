"""The service as it is run: the demo's wall time, idle memory, and how soon a command is acknowledged under load.

Run: .venv/bin/python benchmarks/service.py
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bot.demo.command import running_service
from bot.demo.github.server import StandInGitHub
from bot.demo.model.server import ScriptedModel
from bot.demo.person import Person
from bot.demo.shop import REPOSITORY, add_shop, service_settings

RUNS, COMMANDS, MODEL_SECONDS = 10, 30, 0.5


def demo_seconds():
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "bot", "demo"], check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def service_megabytes():
    """Of every process that this one has started: the server, its worker and its Redis."""
    usage = [child.memory_full_info() for child in psutil.Process().children(recursive=True)]
    return {kind: round(sum(getattr(each, kind) for each in usage) / 1e6) for kind in ("rss", "pss")}


async def acknowledgement(maintainer, issue):
    started = time.monotonic()
    comment = await maintainer.comment(issue, "/budget 30")
    while not await maintainer.reactions(comment["id"]):
        await asyncio.sleep(0.02)
    return time.monotonic() - started


async def how_many(maintainer, issues, label):
    return sum([label in await maintainer.labels(issue) for issue in issues])


async def under_load(folder):
    github, model = StandInGitHub(folder / "github"), ScriptedModel()
    model.latency = MODEL_SECONDS
    github.faults.hourly_quota = 10**6
    async with github.serving(), model.serving():
        await add_shop(github, model)
        model.name_of = lambda _: "1"
        settings = {**service_settings(github, folder), "ARCUS_DATA_DIR": str(folder / "data")}
        async with (
            running_service(os.environ | settings | model.environment(), folder / "log") as url,
            Person(github.api_url, REPOSITORY, "maintainer") as maintainer,
        ):
            github.webhook_url = f"{url}/webhook"
            await asyncio.sleep(5)
            fresh = service_megabytes()
            issues = [github.add_issue(REPOSITORY, "Discount codes") for _ in range(RUNS)]
            for issue in issues:
                await maintainer.label(issue, "arcus:afk", "arcus:start")
            while await how_many(maintainer, issues, "arcus:working") < RUNS:
                await asyncio.sleep(0.1)
            waits = []
            for number in range(COMMANDS):
                waits.append(await acknowledgement(maintainer, issues[number % RUNS]))
                await asyncio.sleep(1)
            still_working = await how_many(maintainer, issues, "arcus:working")
            while await how_many(maintainer, issues, "arcus:working"):
                await asyncio.sleep(2)
            await asyncio.sleep(2)
            return {
                "idle_mb": fresh,
                "idle_mb_after_runs": service_megabytes(),
                "acknowledged_median_s": round(statistics.median(waits), 2),
                "acknowledged_slowest_s": round(max(waits), 2),
                "runs_working_throughout": still_working,
                "runs_ready": await how_many(maintainer, issues, "arcus:ready"),
            }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        print(json.dumps({"demo_s": round(demo_seconds(), 1)} | asyncio.run(under_load(Path(scratch)))))
