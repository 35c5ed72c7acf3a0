"""Paid work, when a worker is told to stop, when Redis goes away, and when every place is taken."""

import asyncio

import psutil

from bot.demo.model.turns import hold
from tests.support import calc
from tests.support.service import has_ended, until
from tests.support.world import REPOSITORY, eventually


async def test_no_call_is_paid_twice_for_a_crash_of_redis_a_drain_or_a_change_of_disk(world):
    await world.open(config='rigor = "thorough"', drain_seconds=90, max_sandboxes=1)
    specified, designed, tested = asyncio.Event(), asyncio.Event(), asyncio.Event()
    script = world.script
    for pattern, event in (
        ("*/spec_writer/*", specified),
        ("*/test_designer/*", designed),
        ("*/task_1/tester/1", tested),
    ):
        script[pattern] = [hold(event, script[pattern][0]), *script[pattern][1:]]
    await world.start("arcus:afk")

    await world.called("1/spec_finalizer/spec_writer/1")
    server = psutil.Process((await world.redis.info())["process_id"])
    server.kill()
    await until(lambda: has_ended(server))
    specified.set()

    await world.called("1/blind_tests/test_designer/1")
    await world.called("1/task_1/tester/1")
    stopping = asyncio.create_task(world.stop_worker())
    await asyncio.sleep(0)
    designed.set()
    tested.set()
    await stopping
    assert not world.calls("builder")

    await world.start_worker(data="elsewhere")
    await world.expect("Ready for you to merge")
    assert len(world.calls()) == len({call.rpartition("/")[0] for call in world.calls()})
    assert {entry.step for entry in await world.audit("handed_back")} == {"task_1", "blind_tests"}
    assert (await world.store.spending.of_run(await world.run())).requests == len(world.model.requests)


async def test_a_run_that_waits_for_a_place_says_so_until_it_gets_one(world):
    await world.open(config='rigor = "bare"', max_steps=1)
    specified = asyncio.Event()
    world.script["1/*/spec_writer/*"] = [hold(specified, calc.spec())]
    await world.start()
    await world.called("1/spec_finalizer/spec_writer/1")
    world.issue = world.github.add_issue(REPOSITORY, "Doubling again", "Add `double`.")
    await world.start()

    async def is_queued():
        return any("number 1 in line" in comment["body"] for comment in await world.maintainer.comments(world.issue))

    await eventually(is_queued)
    specified.set()
    for _ in range(2):
        await world.expect("the plan")
    assert not await is_queued()
