"""Commands, as people use them and misuse them."""

import asyncio

from bot.demo.model.turns import answer, give_up, hold
from stages.framework.engine.checkpoint import State
from tests.support import calc, epic
from tests.support.world import eventually


async def wait_id(world):
    return (await world.run()).waits()[0].id


async def test_only_a_writer_steers_and_a_stranger_cannot_flood_the_thread(world):
    await world.open()
    await world.triager.label(1, "arcus:start")
    await world.expect("Only people with write permission", "`triager`")
    assert await world.run() is None
    await world.command("/start")
    await world.expect("Confirm the plan")

    for _ in range(5):
        comment = await world.say("/approve", by=world.outsider)
    await world.expect("Only people with write permission", "`outsider`")
    await world.outsider.click((await world.checks())["Arcus / plan"]["id"], "approve")
    await world.outsider.review(await world.thread(), "REQUEST_CHANGES", "Do it my way")
    await world.triager.unlabel(1, "arcus:start")
    world.github.add_user("other[bot]", "write", bot=True)
    await world.say("/approve", by=await world.person("other[bot]"))
    for number in range(6):
        world.github.add_user(f"stranger{number}", "read")
        await world.say("/cancel", by=await world.person(f"stranger{number}"))
    for said in await world.unread():
        await world.expect("Only people with write permission", said["body"])
    assert len(await world.said()) <= 7
    assert (await world.label(), await world.maintainer.reactions(comment["id"])) == ("waiting", [])
    assert not world.calls("tester")


async def test_commands_with_no_run_say_what_would_work(world):
    await world.open()
    for body in (
        "/approve",
        "/cancel",
        "/pause",
        "/resume",
        "/status",
        "/fix",
        "/answer 1: a",
        "/revise x",
        "/ask y",
        "/budget 5",
    ):
        await world.say(body)
        await world.expect("There is no run here", "/start")
    for body, phrase in {
        "/help": "| `/budget N` |",
        "/arcus aprove": "Did you mean `/approve`?",
        "/start mode=fast": "hold, hitl, gated",
        "/start mode=afk mode=hold": "I have not started",
        "/review": "works on a pull request",
        "/context sync": "works on a pull request",
        "/context all": "/context [sync]",
    }.items():
        await world.say(body)
        await world.expect(phrase)
    await world.start("arcus:afk", "arcus:hold")
    await world.expect("each choose a mode")
    await world.say("/lgtm and `/approve`")
    await world.expect_silence()
    assert await world.run() is None


async def test_commands_at_the_wrong_moment_change_nothing(world):
    await world.open()
    await world.to_plan_gate()
    before = await world.run()
    for body, phrase in {
        "/approve 000000": f"`/approve {await wait_id(world)}`",
        "/resume": "neither paused nor blocked",
        "/start": "already a run",
        "/answer 1: b": "No question is waiting",
        "/revise": "the form is `/revise …`",
        "/dismiss F1 no": "no open finding",
        "/budget lots": "is not an amount",
        "/budget 5000": "$100 at most",
        "/review": "part of my run",
        "/status": "waiting for a maintainer",
    }.items():
        comment = await world.say(body)
        await world.expect(phrase)
        assert await world.maintainer.reactions(comment["id"]) == []
    assert await world.run() == before

    for body in ("Looks good to me", "> /approve\n\nReally good"):
        await world.say(body)
    await world.expect("I act only on commands")
    await world.maintainer.review(await world.thread(), "APPROVE")
    await world.expect("passes only the code_review gate")
    assert await world.label() == "waiting"


async def test_with_require_prefix_the_bare_word_is_another_bots(world):
    await world.open(config="require_prefix = true")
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

    old = await wait_id(world)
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
    shown = await wait_id(world)
    await world.maintainer.click((await world.checks())["Arcus / plan"]["id"], "approve")
    await world.expect("Confirm the test plan")
    [record] = await world.audit("gate_passed")
    assert (record.by, record.gate, record.digest[:6]) == ("maintainer", "plan", shown)
    assert set(record.artifacts) == {"grounded-spec.md", "plan.md", "critique.md"}


async def test_cancel_ends_the_agent_and_start_begins_a_new_attempt(world):
    await world.open()
    world.script["*/task_1/tester/1"] = [hold(asyncio.Event(), calc.claim())]
    await world.start("arcus:afk")
    await world.called("1/task_1/tester/1")
    await eventually(world.maintainer.pulls)
    await world.command("/cancel", on=1)
    await world.expect("Cancelled: maintainer said `/cancel`")
    assert await world.label() is None
    await world.say("/approve")
    await world.expect("was cancelled")

    await world.command("/start mode=gated rigor=bare")
    await world.expect("Confirm the plan")
    assert (await world.pull())["head"]["ref"] == "arcus/1-2"
    assert "mode `gated` · rigor `bare`" in await world.status()


async def test_closing_or_removing_the_label_cancels(world):
    await world.open()
    await world.to_plan_gate()
    await world.maintainer.unlabel(1, "arcus:start")
    await world.expect("Cancelled: maintainer removed `arcus:start`")
    for closed, words in ((world.thread, "the pull request"), (lambda: asyncio.sleep(0, 1), "the issue")):
        await world.command("/start", on=1)
        await world.expect("Confirm the plan")
        await world.maintainer.close(await closed())
        await world.expect(f"closed {words}")
    assert (await world.run()).state is State.CANCELLED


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
    await world.open()
    world.script |= {
        "*/explainer/1": [answer(text="Because @octocat said so. Fixes #1")],
        "1/ask_2/explainer/1": [give_up("No idea")],
    }
    await world.to_plan_gate()
    shown = await wait_id(world)
    await world.command("/ask why a function?", on=1)
    reply = await world.expect("Because")
    assert "@octocat" not in reply and "Fixes #1" not in reply
    await world.command("/ask and why not?")
    await world.expect("I could not answer", "No idea")
    assert (await wait_id(world), await world.label()) == (shown, "waiting")


async def test_an_answer_that_differs_replans_and_one_that_agrees_does_not(world):
    await world.open()
    other = calc.QUESTION | {
        "text": "Which name?",
        "options": [{"text": "double", "recommended": True}, {"text": "twice"}],
    }
    world.script |= {
        "*/spec_writer/1": [calc.spec(questions=[calc.QUESTION])],
        "*/planner/1": [calc.plan(questions=[other])],
        "*/answer_reader/1": [answer(answers=[{"question": 1, "answer": "b"}])],
    }
    assert "**Question 2.** Which name?" in await world.to_plan_gate()
    await world.say("/answer 7: a")
    await world.expect("There is no open question 7")
    await world.command("/answer 2a")
    await world.expect("Which name? **double**", "it stands")
    assert "Question 2" not in await world.expect("Question 1")
    assert len(world.calls("planner")) == 1

    await world.command("/answer no floats, please")
    await world.expect("What about floats? **Refuse them**", "planning again")
    assert "Question" not in await world.expect("Confirm the plan")
    assert "Refuse them" in world.prompt("1/spec_finalizer/spec_writer/2")


async def test_revise_at_the_gate_keeps_the_rejected_plan_and_asks_again(world):
    await world.open()
    world.script |= {
        "*/request_reader/1": [answer(target="plan", title="Use addition")],
        "*/planner/2": [calc.plan(approach="By addition.")],
    }
    await world.to_plan_gate()
    rejected = (await world.pull())["head"]["sha"]
    await world.command("/revise use addition")
    await world.expect("Confirm the plan", "By addition.")
    assert "use addition" in world.prompt("1/plan/planner/2") and len(world.calls("spec_writer")) == 1
    assert rejected in [commit["sha"] for commit in await world.maintainer.commits(await world.thread())]
    assert len({entry.artifacts["plan.md"] for entry in await world.audit("finished") if entry.step == "plan"}) == 2


async def test_revise_of_a_finished_change_redoes_only_the_task_that_it_affects(world):
    await world.open()
    world.script |= calc.two_tasks()
    await world.to_ready()
    world.script |= {
        "*/request_reader/1": [answer(target="spec", title="Triple adds one")],
        "*/spec_writer/2": [calc.spec("WHEN given n, triple SHALL return three times n, plus one.")],
        "*/planner/2": [answer(approach="As before.", tasks=[], keep=[1, 2])],
        "*/test_planner/2": [calc.cases(2)],
        "*/task_3/tester/1": calc.tester("triple", "triple(2), 7", "T2"),
        "*/task_3/builder/1": calc.builder("triple", "def triple(n):\n    return n * 3 + 1\n"),
    }
    await world.stop_worker()
    await world.start_worker(data="elsewhere")
    await world.command("/revise triple should add one")
    await world.expect("Ready for you to merge", "2 of 2")
    assert "+ 1" in await world.file("calc/triple.py") and not (await world.pull())["draft"]
    assert [call.split("/")[1] for call in world.calls("builder")].count("task_1") == 1
    assert sum("undo task" in message for message in await world.messages()) == 1
    assert "Give all the cases for task 2," in world.prompt("1/test_plan/test_planner/2")


async def test_revise_midway_stops_the_task_under_way(world):
    await world.open()
    world.script |= {
        "*/task_1/builder/1": [hold(asyncio.Event(), calc.done())],
        "*/request_reader/1": [answer(target="tests", title="Test three", tasks=[1])],
        "*/test_planner/2": [answer(cases=[calc.case(1, "Happy Path", "R1", "3 gives 6")])],
        "*/task_2/tester/1": calc.tester(assertion="double(3), 6"),
        "*/task_2/builder/1": calc.builder(),
    }
    await world.start("arcus:afk")
    await world.called("1/task_1/builder/1")
    await world.command("/revise test it with three", on=1)
    await world.expect("Ready for you to merge")
    assert "double(3)" in await world.file("tests/test_double.py")
    assert (len(world.calls("/planner")), len(world.calls("test_planner"))) == (1, 2)


async def test_a_review_that_requests_changes_is_a_revision_of_the_code(world):
    await world.open()
    await world.to_ready()
    world.script |= {
        "*/thread_reader/1": [answer(responses=[{"thread": 1, "action": "answer", "reply": "It adds now."}])],
        "*/request_reader/1": [answer(target="code", title="Use addition", files=["calc/double.py"])],
        "*/task_2/builder/1": calc.fix(),
    }
    note = {"path": "calc/double.py", "line": 2, "body": "Add it to itself"}
    await world.maintainer.review(await world.thread(), "REQUEST_CHANGES", "Nearly", [note])
    await world.expect("Ready for you to merge")
    assert "Add it to itself" in world.prompt("1/task_2/builder/1")
    assert "n + n" in await world.file("calc/double.py") and len(world.calls("/planner")) == 1


async def test_a_pushed_edit_to_the_plan_is_validated_shown_and_asked_about(world):
    await world.open()
    await world.to_plan_gate()
    path, shown = ".arcus/specs/1/plan.md", await wait_id(world)
    plan = await world.file(path)
    await world.push(path, plan.replace("Weight: light", "Weight: tiny"))
    await world.expect(f"plan.md, line {plan.splitlines().index('- Weight: light') + 1}", "last good version stands")
    await world.push(path, plan.replace("Requirements: R1", "Requirements: none"))
    await world.expect("R1 has no task")
    assert await wait_id(world) == shown

    await world.push(path, "\ufeff" + plan.replace("Write double.", "Write double by adding.").replace("\n", "\r\n"))
    await world.expect("-Write double.", "+Write double by adding.")
    await world.expect("Confirm the plan")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert "Write double by adding." in world.prompt("1/task_1/builder/1")


async def test_a_pushed_edit_to_a_quick_changes_one_file_is_read_too(world):
    await world.open()
    world.script["*/spec_writer/*"] = [calc.spec(small=calc.small())]
    await world.to_plan_gate()
    path = ".arcus/specs/1/grounded-spec.md"
    text = await world.file(path)
    await world.push(path, text.replace("(Happy Path", "(Nice Path"))
    await world.expect(f"line {next(n for n, line in enumerate(text.splitlines(), 1) if 'Happy' in line)}")
    await world.push(path, text.replace("2 gives 4", "3 gives 6"))
    await world.expect("+- T1 (Happy Path, R1): 3 gives 6")
    await world.expect("Confirm the plan")


async def test_a_persons_push_during_a_task_survives_and_is_reviewed(world):
    await world.open()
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
    assert "HALF" in world.prompt(world.calls("reviewer_spec")[-1])
    assert (await world.conclusions())["proof"] == "success"


async def test_an_unplanned_change_to_a_test_is_asked_about_once_in_any_mode(world):
    await world.open()
    rewritten = calc.write("tests/test_add.py", calc.unit_test("add", "add(2, 2), 4"))
    world.script["*/task_1/tester/1"] = [rewritten, calc.tester()[0], calc.claim(needs_consent="It must use two")]
    await world.start("arcus:afk")
    await world.expect("the plan did not name", "It must use two", "+        self.assertEqual(add(2, 2), 4)")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert f"with consent:\n\n- `{calc.ADD_TEST}`" in (await world.pull())["body"]
    assert len(world.calls("task_1/builder")) == len(world.calls("tester")) == 1


async def test_a_change_to_a_test_that_the_plan_names_needs_no_more_asking(world):
    await world.open()
    rewritten = calc.write("tests/test_add.py", calc.unit_test("add", "add(2, 2), 4"))
    world.script |= {
        "*/planner/*": [calc.plan(changes_expectations=["tests/test_add.py"])],
        "*/task_1/tester/1": [rewritten, *calc.tester()],
    }
    assert "will change: `tests/test_add.py`" in await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert "--allow tests/test_add.py" in (await world.pull())["body"]


async def test_an_earlier_attempts_pull_request_has_no_say_over_the_next(world):
    await world.open()
    await world.to_plan_gate()
    old = await world.thread()
    await world.command("/cancel\n/start", on=1)
    await epic.skip_comments(world)
    await world.maintainer.close(old)
    await world.expect_silence()
    assert (await world.label(), await world.file(".arcus/specs/1/story.md")) == (
        "waiting",
        "# Doubling\n\nAdd `double`.\n",
    )


async def test_a_revision_does_not_pay_again_for_a_task_that_it_leaves_alone(world):
    await world.open()
    world.script |= calc.two_tasks() | {
        "*/task_2/builder/1": [hold(asyncio.Event(), calc.done())],
        "*/request_reader/1": [answer(target="tests", title="Test again", tasks=[2])],
        "*/test_planner/2": [calc.cases(2)],
        "*/task_4/builder/1": calc.two_tasks()["*/task_2/builder/1"],
    }
    await world.start("arcus:afk")
    await world.called("1/task_2/builder/1")
    await eventually(lambda: world.audit("green"))
    await world.command("/revise look at triple's cases again", on=1)
    await world.expect("Ready for you to merge", "2 of 2")
    assert len(world.calls("tester")) == 2


async def test_a_bots_push_is_taken_in_and_an_edited_requirement_withdraws_the_proof(world):
    await world.open(config='rigor = "light"')
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    world.github.add_user("tidy[bot]", "write", bot=True)
    await (await world.person("tidy[bot]")).commit_file("arcus/1-1", "NOTES.md", "Tidy.\n")
    await world.expect("Ready for you to merge")
    assert (await world.conclusions())["proof"] == "success"

    path = ".arcus/specs/1/grounded-spec.md"
    await world.push(path, (await world.file(path)).replace("twice n", "four times n"))
    await epic.expect_all(world, "I took in the edit", "Confirm the plan")
    assert ((await world.pull())["draft"], await world.conclusions()) == (True, {"plan": "action_required"})
