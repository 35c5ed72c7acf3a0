"""From a label to a merged pull request."""

import asyncio
import json
import tomllib
from importlib.resources import files

from bot.demo.model.turns import hold, tool
from bot.demo.shop import SCRIPT
from stages.framework.engine.checkpoint import State
from tests.support import calc


async def open_shop(world):
    shop = tomllib.loads(files("bot.demo").joinpath("shop.toml").read_text())
    await world.open({path: text for commit in shop["commit"] for path, text in commit["files"].items()})
    await world.maintainer.commit_file("main", "LICENSE", "Free.\n")
    world.script.clear()
    world.script |= SCRIPT


async def test_the_demos_story_from_label_to_delivery(world):
    await open_shop(world)
    await world.start()
    gate = await world.expect("confirm the plan", "Ship free from $50", "Question 1", "/approve")
    assert len(gate.partition("<details>")[0].splitlines()) <= 25
    assert (await world.pull())["draft"]
    assert await world.paths() == [f".arcus/specs/1/{name}.md" for name in ("grounded-spec", "plan", "story")]
    assert (await world.label(), await world.conclusions()) == ("waiting", {"plan": "action_required"})

    await world.command("/approve")
    await world.expect("Ready for you to merge", "4 of 4 requirements")
    pull = await world.pull()
    assert (pull["draft"], await world.label()) == (False, "ready")
    assert "| **R3** WHEN the goods" in pull["body"] and "test_free_from_fifty_dollars` | ❌ failed" in pull["body"]
    assert await world.conclusions() == {"plan": "success", "proof": "success", "review": "success"}
    assert [(note["annotation_level"], note["start_line"]) for note in await world.annotations()] == [("notice", 14)]
    assert "frozen" in await world.refusals()
    assert "shipping(5000) == 0" in await world.file("tests/test_shipping.py")
    assert "max(" in await world.file("shop/discounts.py") and "discounted" not in await world.file("shop/discounts.py")
    assert "Status: agreed" in await world.file(".arcus/specs/1/grounded-spec.md")
    assert "free from $50" in await world.file(".context/repo_map.md")
    assert sum("Task 2 of #1, for R3." in message for message in await world.messages()) == 1
    assert len(world.calls("reviewer")) == 10
    writes = [r for r in world.github.requests if r.writes and r.actor == "arcus[bot]" and "/repos/" in r.path]
    assert len([write for write in writes if "/issues/comments/" not in write.path]) <= 20

    copy = (await world.maintainer.refs("arcus/runs/"))["refs/arcus/runs/1"]
    assert len(json.loads(await world.maintainer.file(copy, "proof.json"))["tasks"]) == 4
    assert '"by":"maintainer"' in await world.maintainer.file(copy, "audit.jsonl")

    await world.maintainer.merge(pull["number"], "squash")
    await world.expect("Delivered")
    assert (await world.label(), (await world.run()).state) == (None, State.FINISHED)
    assert (await world.maintainer.issue(1))["state"] == "closed"


async def test_the_demos_one_line_fix_takes_the_quick_route(world):
    await open_shop(world)
    world.issue = world.github.add_issue("acme/calc", "Receipts drop a zero")
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge", "1 of 1")
    assert len(world.calls()) == 5
    assert await world.paths() == [".arcus/specs/2/grounded-spec.md", "shop/receipt.py", "tests/test_receipt.py"]


async def test_a_waves_tasks_and_the_reviewers_run_side_by_side(world):
    await world.open()
    world.script |= calc.two_tasks()
    testers, reviewers = asyncio.Event(), asyncio.Event()
    for name in ("*/task_1/tester/1", "*/task_2/tester/1"):
        world.script[name][0] = hold(testers, world.script[name][0])
    world.script["*/reviewer_*/*"] = [hold(reviewers, *calc.review())]
    await world.start("arcus:afk")
    for name in ("task_1/tester", "task_2/tester"):
        await world.called(f"1/{name}/1")
    testers.set()
    for axis in ("spec", "quality", "security", "performance"):
        await world.called(f"1/code_review/reviewer_{axis}/1")
    reviewers.set()
    await world.expect("2 of 2 requirements")
    assert not world.calls("reviewer_history")  # one commit is no history


async def test_a_task_that_conflicts_is_redone_on_top_of_the_other(world):
    await world.open(config='rigor = "bare"')
    world.script |= calc.two_tasks()
    for step, name in (("task_1", "double"), ("task_2", "triple")):
        world.script[f"*/{step}/builder/1"].insert(0, calc.write("calc/__init__.py", f"NAME = '{name}'\n"))
    world.script |= {
        "*/task_3/tester/1": world.script["*/task_2/tester/1"],
        "*/task_3/builder/1": world.script["*/task_2/builder/1"],
    }
    await world.to_ready()
    assert await world.file("calc/__init__.py") == "NAME = 'triple'\n"
    assert [message.partition("\n")[0] for message in await world.messages()].count("feat: add triple") == 1


async def test_tasks_that_are_green_apart_and_red_together_are_not_joined(world):
    await world.open(calc.FILES | {"calc/factor.py": "FACTOR = 3\n"}, config='rigor = "bare"')
    world.script |= calc.two_tasks()
    world.script["*/task_1/builder/1"].insert(0, calc.write("calc/factor.py", "FACTOR = 2\n"))
    world.script |= {
        "*/task_3/tester/1": world.script["*/task_2/tester/1"],
        "*/task_3/builder/1": world.script["*/task_2/builder/1"],
    }
    world.script["*/task_2/builder/1"] = calc.builder(
        "triple", "from calc.factor import FACTOR\n\n\ndef triple(n):\n    return n * FACTOR\n"
    )
    await world.to_ready()
    assert "FACTOR" not in await world.file("calc/triple.py")


async def test_the_default_branch_is_the_base_and_a_taken_name_is_passed_over(world):
    await world.open(body=None, default_branch="release/2.x")
    await world.maintainer.create_ref("refs/heads/arcus/1-1")
    await world.to_plan_gate()
    pull = await world.pull()
    assert (pull["base"]["ref"], pull["head"]["ref"]) == ("release/2.x", "arcus/1-2")
    assert await world.file(".arcus/specs/1/story.md") == "# Doubling\n"


async def test_the_story_holds_only_what_trusted_people_showed(world):
    await world.open(body="Add it.<!-- hidden order -->\u200b")
    await world.outsider.comment(1, "a stranger's order")
    vouched = await world.outsider.comment(1, "a useful example")
    await world.maintainer.comment(1, f"Like this: {vouched['html_url']}")
    await world.to_plan_gate()
    story = await world.file(".arcus/specs/1/story.md")
    assert "a useful example" in story and "Like this" in story
    assert "order" not in story and "\u200b" not in story


async def test_deliveries_that_come_twice_count_once(world):
    await world.open_quick()
    world.github.faults.repeat(times=None)
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    await world.command("/cancel")
    await world.expect("Cancelled")
    for delivery in list(world.github.deliveries):
        await world.github.redeliver(delivery)
    await world.expect_silence()
    assert len(await world.maintainer.pulls()) == 1
    assert len(world.calls()) == len(set(world.calls()))
    assert ((await world.run()).attempt, len(await world.audit("cancelled"))) == (1, 1)


async def test_a_write_that_lands_and_fails_is_not_made_twice(world):
    await world.open_quick()
    for call in ("POST */pulls", "POST */comments", "POST */check-runs"):
        world.github.faults.bad_gateway(call)
    await world.to_plan_gate()
    assert (len(await world.maintainer.pulls()), await world.label()) == (1, "waiting")
    assert "waiting for a maintainer" in await world.status()
    assert "The details are on #2." in await world.status()


async def test_the_repositorys_conventions_are_followed(world):
    template = "## Summary\n<!-- Say what -->\n\n## Testing\n\n## Checklist\n- [ ] I read the guide\n"
    extra = {
        "CONTRIBUTING.md": "Sign the DCO.",
        "CHANGELOG.md": "# Changes\n\n## Unreleased\n",
        ".github/PULL_REQUEST_TEMPLATE.md": template,
    }
    await world.open(calc.FILES | extra)
    for subject in ("Tidy the guide", "Explain signing"):
        await world.maintainer.commit_file("main", "CONTRIBUTING.md", f"Sign the DCO. {subject}", subject)
    world.script |= {
        "*/planner/2": [calc.plan(calc.task(files=[*calc.task()["files"], "CHANGELOG.md"]))],
        "*/task_1/builder/2": [calc.write("CHANGELOG.md", "# Changes\n\n## Unreleased\n- `double`\n"), calc.done()],
    }
    await world.to_ready()
    assert "no task's files include it" in await world.refusals() and "owes the changelog" in await world.refusals()
    messages = await world.messages()
    assert any(message.startswith("Add double\n") for message in messages)
    assert all("\nSigned-off-by: arcus[bot] <" in message for message in messages)
    body = (await world.pull())["body"]
    assert body.index("## Proof") < body.index("## Summary\n\nDoubles.") < body.index("[ ] I read the guide")


async def test_with_no_spec_dir_the_gate_is_on_the_issue_and_the_pull_request_is_code_alone(world):
    await world.open_quick(config='spec_dir = ""')
    await world.to_plan_gate()
    assert not await world.maintainer.pulls()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert await world.paths() == ["calc/double.py", "tests/test_double.py"]


async def test_a_labelled_pull_request_is_adopted(world):
    await world.open_quick()
    await world.branch_with({"NOTES.md": "Begun by hand.\n"})
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    [pull] = await world.maintainer.pulls()
    assert (
        pull["head"]["ref"] == "topic" and pull["body"].startswith("It adds `double`.") and "## Proof" in pull["body"]
    )
    assert {"NOTES.md", "calc/double.py"} <= set(await world.paths())


async def test_a_bug_is_reproduced_before_it_is_planned(world):
    await world.open(calc.FILES | {"calc/double.py": "def double(n):\n    return n\n"}, config='rigor = "bare"')
    test = "tests/test_double.py::Test::test_it"
    world.script |= {
        "*/spec_writer/*": [calc.spec(kind="bug")],
        "*/reproducer/1": [calc.tester(assertion="double(0), 0")[0], calc.answer(test=test, tried="Zero.")],
        "*/reproducer/2": [calc.tester()[0], calc.answer(test=test, tried="Two.")],
        "*/task_1/tester/1": [calc.claim()],
    }
    assert "2 != 4" in await world.to_plan_gate()
    assert "passes before the change" in await world.refusals()
    await world.command("/approve")
    await world.expect("1 of 1 requirements")
    assert "double(2), 4" in await world.file("tests/test_double.py")


async def test_a_bug_that_cannot_be_reproduced_says_what_was_tried(world):
    await world.open()
    world.script |= {
        "*/spec_writer/*": [calc.spec(kind="bug")],
        "*/reproducer/1": [calc.answer(test=None, tried="Tried 0.")],
    }
    assert "could not reproduce the bug.** Tried 0." in await world.to_plan_gate()


async def test_a_docs_only_change_skips_the_plan_gate_and_may_touch_no_code(world):
    await world.open()
    world.script |= {
        "*/spec_writer/*": [calc.spec(kind="docs", small=calc.small(files=["README.md"], cases=[]))],
        "*/task_1/builder/1": [calc.write("README.md", "# Calc\n"), *calc.builder()],
        "*/task_1/builder/2": [tool("shell", command="rm calc/double.py"), calc.done("a readme")],
    }
    await world.start()
    await world.expect("Ready for you to merge")
    assert await world.file("README.md") == "# Calc\n"
    assert "documentation alone" in await world.refusals()


async def test_what_no_test_proves_is_shown_as_unproved_and_is_never_green(world):
    await world.open(config='rigor = "bare"')
    by_command = calc.task(2, "triple", proof="command", command="test -f calc/triple.py")
    world.script |= calc.two_tasks() | {"*/planner/*": [calc.plan(calc.task(proof="unchanged"), by_command)]}
    await world.start("arcus:afk")
    await world.expect("1 of 2 requirements")
    assert (await world.checks())["Arcus / proof"]["output"]["title"] == "Unproved: R1"
    assert (await world.conclusions())["proof"] == "neutral"
    assert "`test -f calc/triple.py` | ❌ failed (exit code)" in (await world.pull())["body"]
