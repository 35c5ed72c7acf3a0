"""Commands, from the comment to their effect. tests/unit/handlers has each reply."""

import asyncio

from bot.demo.model.turns import answer, give_up, hold
from stages.framework.engine.checkpoint import State
from tests.support import calc, epic
from tests.support.world import eventually


async def test_a_command_that_cannot_work_gets_a_reply_and_no_reaction(world):
    await world.open_quick()
    await world.to_plan_gate()
    before = await world.run()

    comment = await world.say("/resume")

    await world.expect("neither paused nor blocked")
    assert (await world.run(), await world.maintainer.reactions(comment["id"])) == (before, [])


async def test_a_command_with_no_run_gets_a_reply(world):
    await world.open()
    await world.say("/approve")
    await world.expect("There is no run here")


async def test_plain_talk_at_a_gate_gets_one_hint(world):
    await world.open_quick()
    await world.to_plan_gate()
    for body in ("Looks good to me", "Really good"):
        await world.say(body)
    await world.expect("I act only on commands")


async def test_removing_the_label_cancels(world):
    await world.open_quick()
    await world.to_plan_gate()
    await world.maintainer.unlabel(1, "arcus:start")
    await world.expect("Cancelled: maintainer removed `arcus:start`")


async def test_closing_the_pull_request_cancels(world):
    await world.open_quick()
    await world.to_plan_gate()
    await world.maintainer.close(await world.thread())
    await world.expect("closed the pull request")
    assert (await world.run()).state is State.CANCELLED


async def test_with_require_prefix_the_bare_word_is_another_bots(world):
    await world.open_quick(config="require_prefix = true")
    assert "`/arcus approve`" in await world.to_plan_gate()
    await world.say("/cancel")
    await world.expect_silence()
    await world.command("/arcus cancel")
    await world.expect("Cancelled")


async def test_an_approval_counts_only_for_what_was_on_show(world):
    await world.open(config='stop_after = ["plan", "test_plan"]')
    await world.start()
    world.github.faults.hold("issue_comment.created", times=None)
    await world.maintainer.comment(1, "/approve")
    await world.expect("Confirm the plan")
    world.github.faults.clear()
    await world.github.release()
    await world.expect("came before I showed")

    old = await world.wait_id()
    world.github.add_user("second", "write")
    second, thread = await world.person("second"), await world.thread()
    await asyncio.gather(world.maintainer.comment(thread, "/approve"), second.comment(thread, "/APPROVE\r\n"))
    await world.idle()
    replies = sorted([await world.expect(), await world.expect()])
    assert "Confirm the test plan" in replies[0]
    assert len([entry for entry in await world.audit("gate_passed") if entry.by]) == 1
    await world.say(f"/approve {old}")
    await world.expect("Nothing with that id")


async def test_the_checks_button_approves_and_the_audit_log_says_who(world):
    await world.open(config='stop_after = ["plan", "test_plan"]')
    await world.to_plan_gate()
    shown = await world.wait_id()
    await world.maintainer.click((await world.checks())["Arcus / plan"]["id"], "approve")
    await world.expect("Confirm the test plan")
    [record] = await world.audit("gate_passed")
    assert (record.by, record.gate, record.digest[:6]) == ("maintainer", "plan", shown)
    assert set(record.artifacts) == {"grounded-spec.md", "plan.md", "critique.md"}


async def test_cancel_ends_the_agent_and_start_begins_a_new_attempt(world):
    await world.open_quick()
    world.script["*/task_1/tester/1"] = [hold(asyncio.Event(), calc.claim())]
    await world.start("arcus:afk")
    await world.called("1/task_1/tester/1")
    await eventually(world.maintainer.pulls)
    await world.command("/cancel", on=1)
    await world.expect("Cancelled: maintainer said `/cancel`")
    assert await world.label() is None

    await world.command("/start mode=gated rigor=bare")
    await world.expect("Confirm the plan")
    assert (await world.pull())["head"]["ref"] == "arcus/1-2"
    assert "mode `gated` · rigor `bare`" in await world.status()


async def test_pause_stops_the_work_and_resume_goes_on(world):
    await world.open()
    stalled = asyncio.Event()
    world.script["*/planner/*"] = [hold(stalled, calc.plan())]
    await world.start()
    await world.called("1/plan/planner/1")
    await world.command("/pause")
    stalled.set()
    await world.expect_silence()
    assert "### Paused" in await world.status()
    await world.say("/approve")
    await world.expect("paused: `/resume`")
    await world.command("/resume")
    await world.expect("Confirm the plan")
    assert len(world.calls("spec_writer")) == 1


async def test_ask_answers_and_changes_nothing(world):
    await world.open_quick()
    world.script |= {
        "*/explainer/1": [answer(text="Because @octocat said so. Fixes #1")],
        "1/ask_2/explainer/1": [give_up("No idea")],
    }
    await world.to_plan_gate()
    shown = await world.wait_id()
    await world.command("/ask why a function?", on=1)
    reply = await world.expect("Because")
    assert "@octocat" not in reply and "Fixes #1" not in reply
    await world.command("/ask and why not?")
    await world.expect("I could not answer", "No idea")
    assert (await world.wait_id(), await world.label()) == (shown, "waiting")


async def test_an_earlier_attempts_pull_request_has_no_say_over_the_next(world):
    await world.open_quick()
    await world.to_plan_gate()
    old = await world.thread()
    await world.command("/cancel\n/start", on=1)
    await epic.skip_comments(world)
    await world.maintainer.close(old)
    await world.expect_silence()
    assert await world.label() == "waiting"


async def test_plain_talk_costs_no_request_while_no_gate_is_shown(world):
    go_on = asyncio.Event()
    world.script["*/spec_writer/*"] = [hold(go_on, calc.spec(small=calc.small()))]
    await world.open()
    await world.start()
    await world.called("1/spec_finalizer/spec_writer/1")

    await world.say("Me too.", by=world.outsider)
    assert [request for request in world.github.requests if "outsider/permission" in request.path] == []

    go_on.set()
    await world.expect("the plan")
