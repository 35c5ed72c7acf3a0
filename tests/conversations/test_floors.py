"""Each floor refuses, the agent goes back with the reason, and the run goes on once the work is right."""

import pytest

from bot.demo.model.turns import answer, give_up, say, tool
from bot.demo.stories.moves import case, picks, write
from bot.store.keys import run_key
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import digest
from tests.support import calc
from tests.support.calc import builder, done, plan, spec, task

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


async def test_the_floors_of_the_pack_the_spec_the_plan_and_the_test_plan(world):
    await world.open(config='stop_after = "test_plan"')
    undecided = calc.QUESTION | {"options": [{"text": "Yes"}, {"text": "No"}]}
    world.script |= {
        "*/context_picker/1": [picks("calc/nowhere.py")],
        "*/spec_writer/1": [spec(requirements=[])],
        "*/spec_writer/2": [spec(questions=[undecided])],
        "*/planner/1": [plan(task(requirements=[]))],
        "*/planner/2": [plan(task(blocked_by=[2]), task(2, "triple", requirements=["R1"], blocked_by=[1]))],
        "*/planner/3": [plan(task(files=[".github/workflows/ci.yml"]))],
        "*/test_planner/1": [answer(cases=[case(1, "Regression", "R1", "as before")])],
    }
    await world.start()
    await world.expect("Confirm the test plan")
    for call, reason in {
        "context_pack/context_picker/2": "calc/nowhere.py: there is no such file",
        "spec_finalizer/spec_writer/2": "no requirement",
        "spec_finalizer/spec_writer/3": "recommends 0 options",
        "plan/planner/2": "R1 has no task",
        "plan/planner/3": "form a cycle",
        "plan/planner/4": "may not change workflows",
        "test_plan/test_planner/2": "Task 1 has no Happy Path",
    }.items():
        assert reason in world.prompt(f"1/{call}")


async def test_red_refuses_a_test_that_passes_one_that_is_broken_and_code_from_the_tester(world):
    await world.open_quick()
    world.script |= {
        "*/task_1/tester/1": [write("tests/test_double.py", calc.unit_test("add", "add(2, 2), 4")), calc.claim()],
        "*/task_1/tester/2": [write("tests/test_double.py", "def broken(:\n"), calc.claim()],
        "*/task_1/tester/3": [write("calc/double.py", "def double(n): ...\n"), *calc.tester()],
        "*/task_1/tester/4": [tool("shell", command="rm calc/double.py"), calc.claim()],
    }
    await world.to_ready()
    for attempt, reason in ((2, "passes before the change"), (3, "error of its own"), (4, "only tests may change")):
        assert reason in world.prompt(f"1/task_1/tester/{attempt}")
    models = {request.call[-1]: request.model for request in world.model.requests if "tester" in request.call}
    assert models["1"] == models["3"] != models["4"]


async def test_green_refuses_wrong_code_a_weakened_old_test_and_a_secret(world):
    await world.open_quick()
    world.script |= {
        "*/task_1/builder/1": builder(code="def double(n):\n    return n\n"),
        "*/task_1/builder/2": [write("tests/test_add.py", calc.unit_test("add", "add(0, 0), 0")), *builder()],
        "*/task_1/builder/3": builder(code=f'TOKEN = "{TOKEN}"\n{calc.DOUBLE}'),
        "*/task_1/builder/4": builder(),
    }
    await world.to_ready()
    for attempt, floor in ((2, "green"), (3, "bar"), (4, "secrets")):
        assert f"The {floor} floor refused" in world.prompt(f"1/task_1/builder/{attempt}")
    assert "tests/test_add.py" not in await world.paths()
    assert TOKEN not in await world.refusals()


async def test_no_manifest_outside_the_plan_is_installed_and_a_task_without_tests_has_no_tester_to_ask(world):
    await world.open()
    # Set-up fails on this line without asking any index, so the run would park if it were ever installed.
    unplanned = "not a requirement!\n"
    world.script |= {
        "*/planner/*": [plan(task(), task(2, "notes", requirements=[], proof="unchanged", blocked_by=[1]))],
        "*/task_1/tester/1": [write("tests/requirements.txt", unplanned), *calc.tester()],
        "*/task_1/tester/2": [calc.claim()],
        "*/task_1/builder/1": [write("requirements.txt", unplanned), *builder()],
        "*/task_1/builder/2": [done()],
        "*/task_2/builder/1": [done(wrong_test="test_add expects too much")],
    }
    await world.start("arcus:afk")
    await world.expect("holds an existing test to be wrong", "test_add expects too much")
    for role in ("tester", "builder"):
        assert "the plan does not name this manifest" in world.prompt(f"1/task_1/{role}/2")
    assert len(world.calls("tester")) == 2


async def test_four_refusals_park_the_run_and_resume_tries_afresh(world):
    await world.open_quick(config='[commands]\nbuild = "! grep -r BROKEN calc"')
    world.script["*/task_1/builder/1"] = world.script["*/task_1/builder/*"] = builder(code=f"BROKEN = 1\n{calc.DOUBLE}")
    world.script["*/task_1/builder/5"] = builder()
    await world.start("arcus:afk")
    await world.expect("Blocked at “Task 1: Add double”", "refused 4 times", "build floor", "/resume")
    assert await world.label() == "blocked"
    await world.command("/resume")
    await world.expect("Ready for you to merge")
    assert len(world.calls("tester")) == 1


async def test_a_simplifiers_edit_that_breaks_a_floor_is_dropped(world):
    await world.open()
    world.script |= {
        "*/planner/*": [plan(task(weight="medium"))],
        "*/simplifier/1": [write("calc/double.py", "def double(n):\n    return n\n"), answer(summary="Simpler.")],
        "*/spec_checker/*": [answer(notes=["R1 ignores strings"])],
    }
    await world.to_ready()
    assert await world.file("calc/double.py") == calc.DOUBLE
    assert "R1 ignores strings" in world.prompt("1/code_review/reviewer_spec/1")


async def test_the_tester_answers_a_dispute_once_and_then_a_person_does(world):
    await world.open_quick()
    world.script |= {
        "*/task_1/tester/1": calc.tester(assertion="double(2), 5"),
        "*/task_1/builder/1": [done(wrong_test="2 doubled is not 5")],
        "*/task_1/tester/2": [calc.claim(stands_by="It is here")],
        "*/task_1/builder/2": [done(wrong_test="It is still not 5")],
        "*/task_1/builder/3": [done(wrong_test="Truly not 5")],
        "*/task_1/tester/3": calc.tester(),
        "*/task_1/builder/4": builder(),
    }
    await world.start("arcus:afk")
    await world.expect("disagree about a test", "It is still not 5", "It is here")
    await world.command("/resume")
    await world.expect("1 of 1 requirements")


async def test_context_sync_may_touch_nothing_else(world):
    await world.open(calc.FILES | {".context/repo_map.md": "Only add.\n"})
    world.script |= {
        "*/context_keeper/1": [write("calc/add.py", "add = None\n"), answer(reason="Tidied.")],
        "*/context_keeper/2": [
            write(".context/repo_map.md", "Add and double.\n"),
            answer(reason="There is double now."),
        ],
    }
    await world.to_ready()
    assert "calc/add.py: is outside .context/" in await world.refusals()
    assert "There is double now." in (await world.messages())[-1]
    assert await world.conclusions() == {"plan": "success", "proof": "success", "review": "success"}
    assert len(world.calls("reviewer_spec")) == 1


async def test_no_task_starts_on_a_spec_that_is_a_draft(world):
    await world.open(config='stop_after = "test_plan"')
    await world.start()
    await world.expect("Confirm the test plan")
    run = await world.run()
    draft = (await world.runs.artifacts(run)).text(SPEC).replace("Status: agreed", "Status: draft")
    await world.redis.hset(run_key(run, "texts"), run.artifacts[SPEC], draft)
    await world.command("/approve")
    await world.expect("The spec is still a draft")
    assert not world.calls("tester")


@pytest.mark.parametrize("tampering", ["record", "blocker"])
async def test_closure_refuses_a_gate_with_no_record_and_an_open_blocker(world, tampering):
    await world.open_quick(config='stop_after = "code_review"')
    world.script["*/reviewer_all/1"] = calc.review(calc.finding("suggestion"))
    await world.start()
    await world.expect("Confirm the review")
    run, redis = await world.run(), world.redis
    if tampering == "record":
        [line] = [line for line in await redis.lrange(run_key(run, "audit"), 0, -1) if b'"gate":"plan"' in line]
        await redis.lrem(run_key(run, "audit"), 1, line)
    else:
        text = (await world.runs.artifacts(run)).text("review.json")
        await redis.hset(run_key(run, "texts"), digest(text), text.replace('"suggestion"', '"critical"'))
    await world.command("/approve")
    await world.expect("Blocked", "has no record" if tampering == "record" else "F1 is open")
    assert (await world.pull())["draft"]


@pytest.mark.parametrize(
    ("files", "config", "cause"),
    [
        ({}, None, "The repository is empty"),
        (None, 'mdoe = "afk"', "Did you mean mode?"),
        (None, '[commands]\nsetup = "echo no such tool; false"', "no such tool"),
        (None, 'base = "develop"', "no such branch"),
    ],
)
async def test_a_repository_that_cannot_work_parks_before_any_model_call(world, files, config, cause):
    await world.open(files, config=config)
    await world.start()
    await world.expect("Blocked", cause, "/resume")
    assert (await world.label(), world.calls(), await world.maintainer.pulls()) == ("blocked", [], [])


async def test_a_mended_configuration_is_read_on_resume(world):
    await world.open_quick(config="mode = 3")
    await world.start()
    await world.expect("configuration on the default branch is invalid")
    await world.maintainer.commit_file("main", ".github/arcus.toml", "\ufeffMode = 'Gated'\r\n")
    await world.command("/resume")
    await world.expect("Confirm the plan")


async def test_a_malformed_answer_is_asked_for_again_and_then_parks_the_run(world):
    await world.open()
    world.script |= {
        "*/planner/1": [say("Here is my plan."), answer(tasks="soon"), say("")],
        "*/planner/2": [give_up("Too vague")],
    }
    await world.start()
    await world.expect("Blocked at “Plan”")
    assert len([request for request in world.model.requests if "planner" in request.call]) == 3
    await world.command("/resume")
    await world.expect("this reason: Too vague")
    await world.command("/resume")
    await world.expect("Confirm the plan")
    assert len(world.calls("spec_writer")) == 1


async def test_a_refused_branch_name_parks_the_run_and_loses_nothing(world):
    await world.open()
    world.github.faults.refused_refs = ["arcus/*"]
    await world.start()
    await world.expect("GitHub refused my push", "`branch`")
    await world.maintainer.commit_file("main", ".github/arcus.toml", 'branch = "bot/{issue}.{n}"')
    await world.command("/resume")
    await world.expect("Confirm the plan")
    assert ((await world.pull())["head"]["ref"], len(world.calls("planner"))) == ("bot/1.1", 1)


async def test_a_builder_is_told_the_checks_and_sent_back_with_a_new_error_from_a_linter_that_ci_enforces(world):
    workflow = "on: push\njobs: {lint: {steps: [{run: pyflakes calc}]}}\n"
    await world.open(calc.FILES | {".github/workflows/ci.yml": workflow})
    world.script |= {"*/task_1/builder/1": builder(code=f"import os\n{calc.DOUBLE}"), "*/task_1/builder/2": builder()}
    world.script["*/planner/1"] = [tool("shell", command="echo 'import re' | pyflakes"), plan()]
    await world.to_ready()
    assert "imported but unused" in world.prompt("1/plan/planner/1")  # It only reads, and has the tool too.
    assert "- lint, enforced: `pyflakes calc`" in world.prompt("1/task_1/builder/1")
    assert "calc/double.py:1: pyflakes: " in world.prompt("1/task_1/builder/2")
