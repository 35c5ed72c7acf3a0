"""Runs that a released Arcus left unfinished are finished by this one, on a worker with an empty disk."""

import json
from pathlib import Path

import pytest

from stages.framework.engine.checkpoint import State
from tests.support import calc
from tests.support.snapshots import load_github, load_redis, questions_asked
from tests.support.world import a_world

FORMATS = sorted((Path(__file__).parents[1] / "stored").glob("format-*"))
pytestmark = pytest.mark.parametrize("samples", FORMATS, ids=lambda path: path.name)


@pytest.fixture
async def world(tmp_path, redis_url):
    async with a_world(tmp_path, redis_url) as world:
        yield world
    assert not world.model.unscripted


async def upgrade(world, sample):
    """Starts today's service on what the sample holds. Returns what the released one had asked the model."""
    stored = json.loads(sample.read_text())
    await world.open()
    await world.stop_worker()
    load_github(world, stored["github"])
    for key, value in stored["redis"].items():
        if key.endswith(":home"):  # the stand-in has another port now
            value["string"] = value["string"].replace(stored["github"]["url"], world.github.url)
    await load_redis(world.redis, stored["redis"])
    world._read |= {comment["id"] for comment in await world.said()}
    await world.start_worker()
    return stored["asked"]


async def merge_and_finish(world):
    assert await world.label() == "ready" and await world.file("calc/double.py") == calc.DOUBLE
    await world.maintainer.merge(await world.thread())
    await world.expect("Delivered")
    await world.expect_silence()
    run = await world.run()
    assert run.state is State.FINISHED and run.attempt == 1
    assert len(world.repository.pulls) == 1 and await world.label() is None
    assert await world.status()  # there is still only one


async def test_a_run_at_its_plan_gate_is_approved_and_finished(world, samples):
    asked_before = await upgrade(world, samples / "whole" / "at_gate.json")

    await world.command("/approve")
    await world.expect("Ready for you to merge")

    await merge_and_finish(world)
    assert not asked_before.keys() & set(world.calls())
    assert not world.calls("spec_writer") and not world.calls("/planner/")


async def test_a_run_in_mid_task_is_finished_without_paying_twice_for_a_saved_answer(world, samples):
    world.script["*/task_1/tester/*"] = calc.tester()
    asked_before = await upgrade(world, samples / "whole" / "mid_task.json")

    await world.expect("Ready for you to merge")

    await merge_and_finish(world)
    assert not world.calls("spec_writer") and not world.calls("/planner/")
    # The builder had not answered. The tester had, and is asked again only if its prompt has been edited since.
    answered = {question for call, question in asked_before.items() if "builder" not in call}
    assert not answered & set(questions_asked(world).values())


async def test_a_ready_run_is_merged_and_finished_with_no_call_to_the_model(world, samples):
    await upgrade(world, samples / "whole" / "ready.json")

    await merge_and_finish(world)

    assert not world.calls()
