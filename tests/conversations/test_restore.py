"""A server that lost its disk, with Redis and every cache on it."""

import asyncio
import re
from collections import Counter

import pytest

from bot.demo.model.turns import hold
from bot.github.backups import SEAL
from bot.store.connection import connect
from tests.support import calc, epic
from tests.support.service import until
from tests.support.world import eventually

REF = "refs/arcus/runs/1"


async def lose_disk(world, new_disk, meanwhile=None, **settings):
    """The first that the new server hears of the repository is a stranger's remark."""
    await world.stop_worker()
    if meanwhile:
        await meanwhile()
    await world.github.settled()
    async with connect(world.redis_url) as redis:
        await redis.flushall()
    world._settings |= settings
    await world.start_worker(data=new_disk)
    await world.say("Any news?", by=world.outsider, on=world.issue)


async def has_completed(world, stage):
    return (await world.run()).has_completed(stage)


async def copy_holds(world, text):
    return text in await world.maintainer.file(world.repository.git.resolve(REF), "session-checkpoint.json")


async def test_a_run_is_restored_at_its_gate_and_in_a_task_and_is_delivered_without_a_word_said_twice(world):
    await world.open(config='rigor = "thorough"')
    git = world.repository.git
    await world.to_plan_gate()
    older = git.resolve(REF)
    await world.command("/budget 31")
    await world.idle()
    cost, calls = (await world.store.spending.of_run(await world.run())).cost_usd, world.calls()
    git.run("update-ref", REF, git.write_commit(f"{older}^{{tree}}", [git.resolve(REF)], "Again", "maintainer"))

    await lose_disk(world, "second")
    await world.expect("restored this run", "they hold", "`/resume`")
    run = await world.run()
    assert (run.options.budget_usd, await world.label(), world.calls()) == (31, "blocked", calls)
    assert (await world.store.spending.of_run(run)).cost_usd == pytest.approx(cost) != 0

    stalled = asyncio.Event()
    world.script["*/task_1/builder/1"] = [hold(stalled, calc.builder()[0]), calc.done()]
    world.script |= {"*/task_2/tester/1": calc.tester(), "*/task_2/builder/1": calc.builder()}
    await world.command("/resume")
    await world.expect_silence()
    await world.command("/approve")
    await world.called("1/task_1/builder/1")

    await eventually(lambda: has_completed(world, "blind_tests"))
    await world.command("/budget 32")
    await eventually(lambda: copy_holds(world, '"budget_usd": 32'))
    assert str(calc.BLIND_INPUT) not in str(git.run("log", "-p", REF))

    await lose_disk(world, "third")
    await world.expect("restored this run", "work that was not pushed yet; the blind tests")
    await world.command("/resume")
    await world.expect("Ready for you to merge")
    assert len(world.calls("planner")) == 2, "the plan and the test plan"
    assert "**Acceptance: PASS.** 1 of 1" in (await world.pull())["body"]

    pull = (await world.run()).pull_request
    await lose_disk(world, "fourth", lambda: world.maintainer.merge(pull))
    await world.expect("Delivered")
    last_copy = git.resolve(REF)

    await lose_disk(world, "fifth")
    await world.expect_silence()
    assert (await world.run()).ended and await world.label() is None
    assert git.resolve(REF) == last_copy

    await lose_disk(world, "sixth", keep_days=1e-9)
    remains = await world.run()
    assert (remains.ended, remains.attempt, remains.artifacts, remains.steps) == (True, 1, {}, {})
    markers = Counter(re.search(r"<!-- arcus:(\S+) -->$", said["body"])[1] for said in await world.said())
    assert set(markers.values()) == {1} and len(await world.maintainer.pulls("all")) == 1


async def test_a_copy_is_signed_again_with_a_new_key_and_one_of_a_newer_format_is_left_alone(world):
    await world.open(config='rigor = "bare"', poll_seconds=0.5)
    git = world.repository.git
    await world.to_plan_gate()
    first = git.resolve(REF)
    await world.stop_worker()
    world.github.replace_key()
    await world.start_worker()
    await until(lambda: git.resolve(REF) != first)

    await lose_disk(world, "second")
    await world.expect("restored this run")

    seal = world.service.signer.signed('{"format": 2}')
    newer = git.write_commit(git.write_tree(None, {SEAL: seal}), [git.resolve(REF)], "Newer", "maintainer")
    git.run("update-ref", REF, newer)
    await world.command("/cancel")
    await world.expect("Cancelled")
    assert git.resolve(REF) == newer


async def test_a_campaign_and_its_child_are_restored_and_go_on(world):
    await epic.to_children(world, "mode=gated", epic.slices([], [1]))
    await world.expect("Ready for you to merge")
    first, second = await epic.children(world)

    await lose_disk(world, "second")
    await epic.expect_all(world, "they hold", "they hold")
    for issue in (world.issue, first):
        await world.command("/resume", on=issue)
    await world.expect_silence()
    await world.maintainer.merge((await epic.child_pull(world, first))["number"], "squash")

    await epic.expect_all(world, "Delivered", "Ready for you to merge")
    assert await epic.children(world) == [first, second] and len(await world.maintainer.pulls("all")) == 3
