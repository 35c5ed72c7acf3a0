"""People answer questions and ask for changes."""

import asyncio

from bot.demo.model.turns import answer, hold
from tests.support import calc
from tests.support.world import eventually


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
    await world.open(config='rigor = "bare"')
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


async def test_a_revision_does_not_pay_again_for_a_task_that_it_leaves_alone(world):
    await world.open(config='rigor = "bare"')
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


async def test_a_review_that_requests_changes_is_a_revision_of_the_code(world):
    await world.open_quick()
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
    assert "n + n" in await world.file("calc/double.py") and len(world.calls("spec_writer")) == 1
