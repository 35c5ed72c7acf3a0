"""People push to a run's branch."""

import asyncio

from bot.demo.model.turns import hold
from tests.support import calc, epic
from tests.support.world import eventually


async def test_a_pushed_edit_to_the_plan_is_validated_shown_and_asked_about(world):
    await world.open(config='rigor = "bare"')
    await world.to_plan_gate()
    path, shown = ".arcus/specs/1/plan.md", await world.wait_id()
    plan = await world.file(path)
    await world.push(path, plan.replace("Weight: light", "Weight: tiny"))
    await world.expect(f"plan.md, line {plan.splitlines().index('- Weight: light') + 1}", "last good version stands")
    await world.push(path, plan.replace("Requirements: R1", "Requirements: none"))
    await world.expect("R1 has no task")
    assert await world.wait_id() == shown

    await world.push(path, "\ufeff" + plan.replace("Write double.", "Write double by adding.").replace("\n", "\r\n"))
    await world.expect("-Write double.", "+Write double by adding.")
    await world.expect("Confirm the plan")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert "Write double by adding." in world.prompt("1/task_1/builder/1")


async def test_a_pushed_edit_to_a_quick_changes_one_file_is_read_too(world):
    await world.open_quick()
    await world.to_plan_gate()
    path = ".arcus/specs/1/grounded-spec.md"
    text = await world.file(path)
    await world.push(path, text.replace("(Happy Path", "(Nice Path"))
    await world.expect(f"line {next(n for n, line in enumerate(text.splitlines(), 1) if 'Happy' in line)}")
    await world.push(path, text.replace("2 gives 4", "3 gives 6"))
    await world.expect("+- T1 (Happy Path, R1): 3 gives 6")
    await world.expect("Confirm the plan")


async def test_a_persons_push_during_a_task_survives_and_is_reviewed(world):
    await world.open_quick()
    stalled = asyncio.Event()
    world.script["*/task_1/builder/1"] = [hold(stalled, calc.builder()[0]), calc.done()]
    await world.start("arcus:afk")
    await world.called("1/task_1/builder/1")
    await eventually(world.maintainer.pulls)
    world.github.faults.drop("pull_request.synchronize", times=None)
    await eventually(lambda: world.maintainer.comments(1))
    theirs = await world.maintainer.commit_file("arcus/1-1", "calc/half.py", "HALF = 0.5\n")
    stalled.set()
    await world.expect("Ready for you to merge")
    assert theirs in [commit["sha"] for commit in await world.maintainer.commits(await world.thread())]
    assert "HALF" in world.prompt(world.calls("reviewer_all")[-1])
    assert (await world.conclusions())["proof"] == "success"


async def test_an_edited_requirement_withdraws_the_proof(world):
    await world.open(config='rigor = "bare"')
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert (await world.conclusions())["proof"] == "success"

    path = ".arcus/specs/1/grounded-spec.md"
    await world.push(path, (await world.file(path)).replace("twice n", "four times n"))
    await epic.expect_all(world, "I took in the edit", "Confirm the plan")
    assert ((await world.pull())["draft"], await world.conclusions()) == (True, {"plan": "action_required"})
