"""Modes and budgets. tests/unit/engine has the table of which gates wait in each mode."""

import asyncio

from bot.demo.model.turns import hold
from tests.support import calc
from tests.support.world import eventually


async def test_hitl_takes_the_recommendation_after_its_silence_and_records_that(world):
    world.manifest.mode["hitl"] = world.manifest.mode["hitl"].model_copy(update={"silence_hours": 0.0001})
    await world.open_quick(config='mode = "hitl"')
    world.script |= {
        "*/reviewer_all/1": calc.review(calc.finding()),
        "*/reviewer_all/2": calc.review(fixed=["F1"]),
        "*/task_2/builder/1": calc.fix(),
    }
    await world.start()
    for phrase in ("the plan", "implementation", "about the review", "implementation", "Confirm the review"):
        await world.expect(phrase, "If no maintainer speaks", rest=False)
    await world.expect("Ready for you to merge", rest=False)
    records = await world.audit("gate_passed") + await world.audit("decided")
    assert sum("silent hours" in entry.detail and not entry.by for entry in records) == 5


async def test_intelligent_goes_on_once_its_question_is_answered(world):
    await world.open()
    world.script["*/spec_writer/*"] = [calc.spec(small=calc.small(), questions=[calc.QUESTION])]
    await world.to_plan_gate("arcus:intelligent")
    await world.command("/answer a")
    await world.expect("**Accept them**")
    await world.expect("Ready for you to merge")


async def test_on_the_quick_route_a_stop_after_the_test_plan_falls_on_the_plan_gate(world):
    await world.open_quick(config='stop_after = "test_plan"')
    assert "2 gives 4" in await world.to_plan_gate()


async def test_afk_asks_nothing_and_lists_the_answers_that_it_took(world):
    await world.open()
    world.script["*/spec_writer/*"] = [calc.spec(small=calc.small(), questions=[calc.QUESTION])]
    await world.to_ready()
    assert "What about floats? **Accept them**" in (await world.pull())["body"]
    assert "Accept them" in world.prompt("1/task_1/builder/1")


async def test_an_approval_beside_the_recommended_answer_counts(world):
    await world.open(config='rigor = "bare"\nstop_after = ["plan", "test_plan"]')
    world.script["*/spec_writer/*"] = [calc.spec(questions=[calc.QUESTION])]
    await world.to_plan_gate()
    await world.command("/answer 1: a\n/approve")
    await world.expect("Confirm the test plan")
    assert (await world.runs.artifacts(await world.run())).questions[1].answer == "Accept them"


async def test_a_run_that_reaches_its_budget_parks_and_budget_continues_it(world):
    await world.open_quick(config="budget_usd = 0.01")
    await world.start()
    await world.expect("budget of $0.01", "/budget 5")
    assert (await world.label(), world.calls()) == ("blocked", [])
    await world.command("/budget $30\n/resume")
    await world.expect("Confirm the plan", "of $30")


async def test_calls_side_by_side_never_reserve_more_than_the_budget(world):
    await world.open(config="budget_usd = 1")  # room for one reviewer's request at a time
    release = asyncio.Event()
    world.script["*/reviewer_*/*"] = [hold(release, *calc.review())]
    await world.start("arcus:afk")

    async def a_reviewer_is_called():
        return world.calls("reviewer")

    await eventually(a_reviewer_is_called)
    await world.say("/status", on=1)
    await world.expect("Arcus is working", rest=False)
    assert len(world.calls("reviewer")) == 1
    release.set()
    await world.expect("Ready for you to merge")
    assert len(world.calls("reviewer")) == 4
    assert 0 < (await world.store.spending.of_run(await world.run())).cost_usd <= 1


async def test_a_runs_budget_cannot_lift_the_operators_daily_one(world):
    await world.open(daily_budget_usd=0.01)
    await world.start()
    await world.expect("$0.01 a day", "00:00 UTC")
    await world.command("/budget 50")
    await world.expect("$0.01 a day")
    assert not world.calls()
