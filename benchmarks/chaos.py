"""200 runs through killed processes and a misbehaving GitHub: all must finish, and nothing be done twice.

Run: .venv/bin/python -m benchmarks.chaos [--runs 200] [--seed 1] [--logs FOLDER]
The seed fixes the mishaps and their order. Which work each one hits depends on timing. It exits 1 on any fault.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import shutil
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import Figures
from benchmarks.parts.chaos_runs import CALLS, FILES, KINDS, ChaosStory
from benchmarks.parts.fleet import Fleet
from benchmarks.parts.testbed import open_testbed, until
from bot.base.process.logs import set_up_logs
from bot.demo.person import Person
from bot.store.poll_cursors import PollCursors

AT_ONCE, REPOSITORIES = 12, 4
MODEL_SECONDS = 0.3
STALLED_SECONDS = 240  # with no model call and no run ending
QUOTA = 10**6
RUNS_FOR_EACH = {"kill_worker": 10, "kill_redis": 20, "replace_lone_worker": 50}
WRITES = [
    *("POST */comments", "POST */pulls", "POST */check-runs", "POST */reviews", "POST */labels", "POST */reactions"),
    *("PATCH *", "DELETE *", "POST */graphql", "POST */git-receive-pack"),
]
EVENTS = ["issues.labeled", "issue_comment.created", "pull_request.closed", "issues.closed"]


class GitHubFaults:
    """GitHub's faults. Each method makes the stand-in fail the next call or delivery that matches."""

    def __init__(self, github):
        self.github, self.faults = github, github.faults

    async def drop_delivery(self, random):
        self.faults.drop(random.choice(EVENTS))

    async def repeat_delivery(self, random):
        self.faults.repeat(random.choice(EVENTS))

    async def reorder_deliveries(self, random):
        self.faults.hold(random.choice(EVENTS), times=2)
        await asyncio.sleep(random.uniform(2, 10))
        await self.github.release(reverse=True)

    async def bad_gateway_before(self, random):
        self.faults.bad_gateway(random.choice([*WRITES, "GET *"]), landed=False)

    async def bad_gateway_after(self, random):
        self.faults.bad_gateway(random.choice(WRITES))

    async def secondary_limit(self, random):
        self.faults.secondary_limit(status=random.choice([403, 429]), retry_after=random.randint(1, 2))

    async def primary_limit(self, _):
        self.faults.hourly_quota = 0
        await asyncio.sleep(1)
        self.faults.hourly_quota = QUOTA


def plan_faults(random, runs, fleet, weather):
    """Choose the faults to inject, with at least one of each kind."""
    rare = [(getattr(fleet, name), 1 / every) for name, every in RUNS_FOR_EACH.items()]
    limits = [(weather.primary_limit, 0.05), (weather.secondary_limit, 0.1)]
    deliveries = [(each, 0.3) for each in (weather.drop_delivery, weather.repeat_delivery, weather.reorder_deliveries)]
    failures = [(weather.bad_gateway_before, 0.5), (weather.bad_gateway_after, 1.5)]
    rates = [*rare, *limits, *deliveries, *failures]
    mishaps = [mishap for mishap, rate in rates for _ in range(max(1, round(rate * runs)))]
    random.shuffle(mishaps)
    return [(mishap, Random(random.random())) for mishap in mishaps]


async def inject_faults(mishaps, calls, fleet, github, began, playing):
    """Inject the faults. They are spread over the model's calls and not over time, so a slow machine meets as many."""
    one_at_a_time = asyncio.Lock()

    async def cause(mishap, random):
        async with one_at_a_time if mishap.__self__ is fleet else contextlib.nullcontext():
            await mishap(random)

    async with asyncio.TaskGroup() as tasks:
        for index, (mishap, random) in enumerate(mishaps):
            while len(began) < 0.85 * calls * index / len(mishaps) and not playing.done():
                await asyncio.sleep(0.05)
            await asyncio.sleep(random.random() * MODEL_SECONDS)
            github.webhook_url = f"{random.choice(fleet.urls)}/webhook"
            tasks.create_task(cause(mishap, random))


def paid_twice(model, began, kills):
    """A call may begin again only if a worker was killed before it was saved. Returns the faults, and how many did."""
    tries = defaultdict(list)
    for at, name in began:
        issue, _, role, _ = name.split("/")
        tries[issue, role].append((at, name))
    faults, cut_short = [], 0
    for (earlier, first), (later, second) in (pair for each in tries.values() for pair in itertools.pairwise(each)):
        # A call's name counts the saved ones before it. Its request may be read just after the kill.
        if first == second and any(earlier - 5 < killed < later for killed in kills):
            cut_short += 1
        else:
            faults.append(f"{first} was paid for again as {second}")
    return faults + [f"{name} is in no script" for name in model.unscripted], cut_short


async def note_calls(model, began):
    """Record when each call began."""
    seen = 0
    while True:
        fresh, seen = model.requests[seen:], len(model.requests)
        began += [(time.time(), request.call) for request in fresh if request.turn == 0]
        await asyncio.sleep(0.05)


async def make_stories(github, model, runs, parts):
    """Make the stories. A call's name holds no repository, so each gets an issue number that no other has."""
    stories, each = [], -(-runs // min(REPOSITORIES, -(-runs // 2)))
    for first in range(0, runs, each):
        name = f"owner{first // each % 2}/calc{first}"
        repository = await github.add_repository(name, FILES)
        maintainer = await parts.enter_async_context(Person(github.api_url, name, "maintainer"))
        for index in range(min(first + each, runs)):
            number = github.add_issue(name, "Multiplying", "Add a function.")
            if index >= first:
                stories.append(ChaosStory(KINDS[index % len(KINDS)], repository, number, maintainer))
                model.script |= stories[-1].script()
    return sorted(stories, key=lambda story: (story.number - 1) % each)


async def play_all(stories, began):
    room = asyncio.Semaphore(AT_ONCE)

    async def play(story):
        async with room:
            await story.play()

    playing, progress = [asyncio.create_task(play(story)) for story in stories], None
    while progress != (progress := (len(began), sum(task.done() for task in playing))) and progress[1] < len(stories):
        print(f"{progress[1]} of {len(stories)} runs have ended", file=sys.stderr)
        await asyncio.wait(playing, timeout=STALLED_SECONDS)
    for task in playing:
        if not task.cancel():
            task.result()


async def chaos(runs, seed, servers=2, logs=None):
    random, started, began = Random(seed), time.monotonic(), []
    async with open_testbed() as testbed:
        github, model = testbed.github, testbed.model
        github.faults.hourly_quota, github.faults.quota_seconds, model.latency = QUOTA, 3, MODEL_SECONDS
        stories = await make_stories(github, model, runs, testbed.parts)
        fleet = Fleet(testbed, max_steps=4, poll_seconds=2, daily_budget_usd=10_000, allowed_owners="*")
        mishaps = plan_faults(random, runs, fleet, GitHubFaults(github))
        calls = sum(CALLS[story.kind] for story in stories)
        async with fleet.running(servers), asyncio.TaskGroup() as tasks:
            github.webhook_url = f"{fleet.urls[0]}/webhook"
            for repository_id in {story.repository.id for story in stories}:
                await until(partial(PollCursors(testbed.redis).load, repository_id))
            noting = tasks.create_task(note_calls(model, began))
            playing = tasks.create_task(play_all(stories, began))
            await inject_faults(mishaps, calls, fleet, github, began, playing)
            await playing
            # Whatever comes late or again must change nothing.
            await github.release()
            await testbed.at_rest()
            noting.cancel()
        for log in testbed.folder.glob("*.log") if logs else ():
            shutil.copy(log, logs)
        faults, cut_short = paid_twice(model, began, fleet.kills)
        faults += [f"#{story.number}: {fault}" for story in stories for fault in story.faults()]
        answered = Counter(request.status for request in github.requests)
        return {
            "seed": seed,
            "runs": dict(Counter(story.kind for story in stories)),
            "delivered": sum(story.delivered for story in stories),
            "faults": faults + fleet.logged_faults(),
            "workers_killed": len(fleet.kills),
            "redis_killed": len(fleet.outages),
            "deliveries_by_times_sent": dict(Counter(len(delivery.statuses) for delivery in github.deliveries)),
            "answered_502": answered[502],
            "answered_rate_limited": answered[403] + answered[429],
            "made": dict(sum((Counter({k: len(v) for k, v in story.made.items()}) for story in stories), Counter())),
            "agent_calls": len(began),
            "calls_cut_short_by_a_kill": cut_short,
            "slowest_takeover_s": fleet.slowest_takeovers(),
            "seconds": round(time.monotonic() - started),
        }


async def measure() -> Figures:
    result = await chaos(runs=200, seed=1)
    assert not result["faults"], result["faults"]
    return {f"chaos_{name}": figure for name, figure in result.items() if isinstance(figure, int)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--logs", type=Path, help="a folder in which to leave each process's log")
    options = parser.parse_args()
    set_up_logs("error", ())
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
    result = asyncio.run(chaos(options.runs, options.seed, logs=options.logs))
    print(json.dumps(result, indent=1))
    sys.exit(bool(result["faults"]))
