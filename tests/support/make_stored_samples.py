"""Plays a run of each kind through the whole service, and writes what it stored to `format-N/`.

Run: .venv/bin/python -m tests.support.make_stored_samples [NAME...]
"""

import asyncio
import json
import re
import sys
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives import serialization

from bot.base.process.logs import set_up_logs
from bot.demo.model.turns import answer, hold
from bot.github.backups import REFS, SEAL
from bot.store.redis_server import check_redis, private_redis
from stages.toolkit.base.formats import FORMAT
from tests.support import calc, epic
from tests.support.snapshots import as_text, dump_github, dump_redis, questions_asked
from tests.support.world import a_world, eventually

FOLDER = Path(__file__).parents[1] / "stored" / f"format-{FORMAT}"
LIGHT = 'rigor = "light"\n'


async def story(world):
    """At its review gate, with an answered question, blind tests and a finding."""
    await world.open(config='rigor = "thorough"\nstop_after = ["plan", "code_review"]\n')
    world.script["*/spec_writer/*"] = [calc.spec(questions=[calc.QUESTION])]
    world.script["*/reviewer_spec/*"] = calc.review(calc.finding("suggestion"))
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("review")
    git, key = world.repository.git, serialization.load_pem_private_key(world.github.private_key.encode(), None)
    public = key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    names = git.text("ls-tree", "--name-only", f"{REFS}1").splitlines()
    files = {name: placeless(git.run("show", f"{REFS}1:{name}").decode()).encode() for name in names if name != SEAL}
    sealed = world.service.signer.sealed(world.key, await world.store.spending.of_run(await world.run()), files)
    write("ref", {"thread": list(world.key), "public_key": public.decode(), "files": as_text(sealed)})


async def campaign(world):
    """With one child ready to merge, and one that waits for it."""
    await epic.to_children(world, "mode=gated", epic.slices([], [1]))
    await world.idle()


async def steward(world):
    """A ready pull request with a thread answered, which the polls have looked at."""
    await world.open(config='rigor = "light"\n', poll_seconds=0.5)
    await world.to_ready()
    world.script["*/thread_reader/*"] = [answer(responses=[{"thread": 1, "action": "answer", "reply": "It cannot."}])]
    await world.maintainer.comment_on_line(await world.thread(), "calc/double.py", 2, "This overflows.")
    await eventually(lambda: world.audit("requested"))
    for part in ("etags", "bases"):
        await eventually(lambda part=part: world.redis.keys(f"*:{part}"))
    await world.idle()


async def review(world):
    """The second review of a person's pull request."""
    await world.open()
    await world.branch_with({"calc/double.py": calc.DOUBLE})
    world.script["*/reviewer_spec/*"] = calc.review(calc.finding())
    for _ in range(2):
        await world.command("/review")
        await world.idle()
    await world.push("calc/half.py", "")


async def backlog(world):
    """A worker in the middle of a task, with a run, a reply, a job and an event waiting."""
    await world.open(max_steps=1)
    world.script["*/task_1/builder/1"] = [hold(asyncio.Event(), calc.done())]
    await world.start("arcus:afk")
    await world.called("1/task_1/builder/1")
    second = world.github.add_issue("acme/calc", "Tripling", "Add `triple`.")
    await world.maintainer.label(second, "arcus:start")
    await world.say("/approve", by=world.outsider)
    redis = world.redis
    await eventually(lambda: redis.keys("*:place"))
    world.github.faults.bad_gateway("POST */reactions", landed=False, times=None)
    await world.maintainer.comment(1, "/budget 30")
    await eventually(lambda: redis.keys("*:outbox"))
    await world.store.polls.remove_repository(404)
    busy = await dump_redis(world.redis_url)
    await world.stop_worker()
    await world.maintainer.comment(1, "/status")
    await world.github.settled()
    return busy | {"arcus:inbox": (await dump_redis(world.redis_url))["arcus:inbox"]}


async def at_gate(world):
    await world.open(config=LIGHT)
    await world.to_plan_gate()
    return await whole_world(world)


async def mid_task(world):
    """The tester's answer is saved, and the builder is at work."""
    await world.open(config=LIGHT)
    world.script["*/task_1/builder/1"] = [hold(asyncio.Event(), calc.done())]
    await world.start("arcus:afk")
    await world.called("1/task_1/builder/1")
    await asyncio.sleep(3)  # for the publisher to catch up
    return await whole_world(world)


async def ready(world):
    await world.open(config=LIGHT)
    await world.to_ready()
    return await whole_world(world)


async def whole_world(world):
    """All that it takes to finish the run, but for the worker's disk."""
    return {"redis": await dump_redis(world.redis_url), "github": dump_github(world), "asked": questions_asked(world)}


def placeless(text):
    """A test's traceback names folders of the machine that ran it."""
    return re.sub(rf"{re.escape(tempfile.gettempdir())}/arcus-\w+[\w/]*/work/", "", text).replace(
        sys.base_prefix, "/usr"
    )


def write(name, sample):
    folder = FOLDER / "whole" if "github" in sample else FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(placeless(json.dumps(sample, indent=1, sort_keys=True)) + "\n")


async def make(scenario):
    with tempfile.TemporaryDirectory(prefix="arcus-") as folder:
        async with private_redis(Path(folder)) as redis_url, a_world(Path(folder), redis_url) as world:
            await check_redis(redis_url)
            write(scenario.__name__, await scenario(world) or await dump_redis(redis_url))
            assert not world.model.unscripted


if __name__ == "__main__":
    set_up_logs("error", ())
    for each in (story, campaign, steward, review, backlog, at_gate, mid_task, ready):
        if each.__name__ in sys.argv[1:] or not sys.argv[1:]:
            asyncio.run(make(each))
