"""From an epic to merged code."""

import asyncio
from functools import partial

import pytest

from bot.demo.model.turns import answer
from bot.demo.shop import scripted_name
from bot.demo.stories import abroad
from tests.conversations.test_story import open_shop
from tests.support import calc, epic
from tests.support.epic import child_pull, children, merged_by_arcus, to_children


async def test_the_demos_campaign_needs_only_approvals_and_squash_merges(world):
    await open_shop(world)
    for title in ("Two", "Sell abroad"):
        world.issue = world.github.add_issue("acme/calc", title)
    world.model.name_of = partial(scripted_name, world.repository, abroad.CHILDREN)
    await world.start("arcus:campaign")
    for gate in ("round 1 of the interview", "Confirm the design", "Confirm the PRP", "Confirm the 3 children"):
        await world.expect(gate)
        await world.command("/approve", on=3)
    for _ in range(2):
        await world.expect("Ready for you to merge")
    currency, vat, invoice = await children(world)
    assert {issue["number"] for issue in await world.maintainer.blocked_by(invoice)} == {currency, vat}
    status = await world.status()
    assert "```mermaid\ngraph LR" in status and "c1 --> c3" in status and "Total cost" in status
    assert f"[ ] #{invoice} Print an invoice with its VAT: not started" in status

    for child in (currency, vat):
        await world.maintainer.merge((await child_pull(world, child))["number"], "squash")
        await world.expect("Delivered")
    await world.expect("Confirm the plan: Print an invoice")
    await world.command("/approve", on=invoice)
    await world.expect("Ready for you to merge")
    assert (await world.pull())["draft"]
    await world.maintainer.merge((await child_pull(world, invoice))["number"], "squash")
    await epic.expect_all(world, "Delivered", "Every child is delivered")
    assert "tests/test_invoice.py::test_invoice` | ✅" in (await world.pull())["body"]
    assert await world.conclusions() == {"proof": "success"}
    assert [path.rpartition("/")[2] for path in await world.paths()] == [
        "brief.md",
        "campaign.md",
        "design.md",
        "prp.md",
        "story.md",
    ]
    await world.maintainer.merge(await world.thread(), "squash")
    await world.expect("Delivered", "by the children")
    assert ((await world.maintainer.issue(3))["state"], merged_by_arcus(world)) == ("closed", [])


async def test_a_stack_of_signed_commits_survives_squash_merges_without_a_force_push(world):
    world.github.faults.require_signed_commits = True
    await to_children(world, "landing=stack", epic.slices([], []))
    await epic.expect_all(world, "Ready for you", "Ready for you")
    lower, upper = [await child_pull(world, child) for child in await children(world)]
    assert (lower["base"]["ref"], upper["base"]["ref"]) == ("main", lower["head"]["ref"])
    world.github.faults.hold(times=None)  # so that the branch is gone before Arcus can retarget
    await world.maintainer.merge(lower["number"], "squash")
    await world.maintainer.delete_branch(lower["head"]["ref"])
    world.github.faults.clear()
    await world.github.release()
    await epic.skip_comments(world)
    assert not await world.maintainer.refs(f"heads/{lower['head']['ref']}")
    moved = await world.maintainer.pull(upper["number"])
    assert moved["base"]["ref"] == "main"
    assert upper["head"]["sha"] in [commit["sha"] for commit in await world.maintainer.commits(upper["number"])]
    assert not [
        file for file in await world.maintainer._all(f"/pulls/{upper['number']}/files") if "part1" in file["filename"]
    ]
    assert (await world.maintainer.checks(moved["head"]["sha"]))["Arcus / proof"]["conclusion"] == "success"
    await world.maintainer.merge(upper["number"], "squash")
    await epic.expect_all(world, "Delivered", "Every child is delivered")
    assert (len(world.calls("reviewer")), merged_by_arcus(world)) == (2, [])


async def test_in_a_deep_landing_arcus_merges_into_the_campaigns_branch_and_restores_it(world):
    world.github.faults.refuse("PUT */merge", 405, "Squash merges are not allowed on this repository.")
    await to_children(world, "landing=deep", epic.slices([], [1], needs_person=[2]))
    await epic.expect_all(world, "Ready for you", "Delivered", "Confirm the plan")
    first, second = await children(world)
    assert (await world.maintainer.issue(first))["state"] == "closed"
    await world.maintainer.delete_branch("arcus/1-1")
    await world.expect("was deleted. I have restored it")
    await world.command("/approve", on=second)
    await epic.expect_all(world, "Ready for you", "Delivered", "Every child is delivered")
    assert merged_by_arcus(world) == ["arcus/1-1", "arcus/1-1"]
    assert {"calc/part1.py", "calc/part2.py"} <= set(await world.paths())
    assert not (await world.pull())["merged"]


async def test_a_story_that_proves_compound_gets_children_and_discovered_work_is_filed(world):
    await epic.open_epic(world, epic.slices([], scenarios="R"))
    found = [{"title": "add overflows @octocat", "description": "See add."}]
    world.script |= {
        "1/spec_finalizer/spec_writer/*": [calc.spec(several=True)],
        "Part 1/task_1/builder/1": [
            calc.write("calc/part1.py", "def part1():\n    return 1\n"),
            calc.done(discovered=found),
        ],
        "*/integrator/1": [answer(matches=[{"scenario": "R1", "tests": ["tests/test_gone.py::Test::test_it"]}])],
    }
    await world.start()
    await world.expect("Confirm the 1 children")
    await world.command("/approve")
    await world.expect("Ready for you")
    [child] = await children(world)
    [filed] = [issue for issue in await world.maintainer._all("/issues") if "overflows" in issue["title"]]
    assert (
        f"working on #{child}, part of #1" in filed["body"] and "@octocat" not in filed["title"] and not filed["labels"]
    )
    await world.maintainer.merge((await child_pull(world, child))["number"])
    await epic.expect_all(world, "Delivered", "Every child is delivered")
    assert "did not run and pass" in await world.refusals()


async def test_peoples_sub_issues_are_milestones_and_a_cycle_or_a_lost_child_holds_up_no_other(world):
    await epic.open_epic(world, [])
    bodies = ["Rigor: light\nmode = hold", "", "", "", "", ""]
    own, looped, looping, closed, moved, cancelled = [
        world.github.add_issue("acme/calc", f"Part {n}", body) for n, body in enumerate(bodies, 1)
    ]
    for number in (own, looped, looping, closed, moved, cancelled):
        await world.maintainer.add_sub_issue(1, number)
    for number, blocker in ((looped, looping), (looping, looped)):
        await world.maintainer.add_blocker(number, blocker)
    await epic.approve_documents(world, "")
    await world.expect("Confirm the 6 children", "`hold`")
    await world.maintainer.close(closed)
    await world.command("/approve")
    said = await epic.skip_comments(world)
    assert said.count("form a cycle") == said.count(f"#{closed} will not be delivered") == 1
    assert said.count("Confirm the plan") == 3 and not world.calls("slicer")

    world.github.transfer_issue("acme/calc", moved)
    await world.command("/cancel", on=cancelled)
    said = await epic.skip_comments(world)
    assert said.count(f"#{moved} will not be delivered") == said.count(f"#{cancelled} will not be delivered") == 1
    assert sum(request.status == 404 and request.method == "PATCH" for request in world.github.requests) < 10
    run = await world.runs.load(world.key._replace(number=own))
    assert (run.options.mode, run.options.rigor, run.ended) == ("hold", "light", False)

    await world.command("/waive not needed")
    await world.idle()
    assert "Part 2" not in await world.status()
    await world.command("/cancel")
    await epic.expect_all(world, "Cancelled: maintainer said", "which this is part of, was cancelled")


@pytest.mark.parametrize("has_sub_issues", [True, False])
async def test_a_crash_while_filing_creates_no_issue_twice(world, has_sub_issues):
    await epic.open_epic(world, epic.slices([], [1], [2], needs_person=[1]))
    epic.set_sub_issues(world, has_sub_issues)
    await epic.approve_documents(world, "")
    await world.expect("Confirm the 3 children")
    world.github.faults.bad_gateway("POST */issues", times=2)
    await world.command("/approve")
    while not any(request.status == 502 for request in world.github.requests):
        await asyncio.sleep(0.02)
    await world.stop_worker()
    await world.start_worker(data="elsewhere")
    await world.expect("Confirm the plan")
    issues = [issue for issue in await world.maintainer._all("/issues") if "pull_request" not in issue]
    assert sorted(issue["title"] for issue in issues) == ["Doubling", "Part 1", "Part 2", "Part 3"]
    assert (await world.status()).count("- [ ] #") == 3
    assert not has_sub_issues or len(await world.maintainer.sub_issues(1)) == 3


async def test_the_interview_the_floors_and_the_gates_that_wait_in_every_mode(world):
    await epic.open_epic(world, epic.slices([], needs_person=[1]))
    sliced = epic.slices([], [])
    world.script |= {
        "*/interviewer/1": [answer(summary="Parts.")],
        "*/interviewer/2": [answer(summary="Parts.", questions=[calc.QUESTION])],
        "*/design/designer/1": [answer(**abroad.DESIGN | {"diagram": "graph LR"})],
        "*/prp_writer/1": [answer(**abroad.PRP | {"validation": ["By eye"]})],
        "*/slicer/1": [answer(slices=[sliced[0] | {"blocked_by": [2]}, sliced[1] | {"blocked_by": [1]}])],
        "*/slicer/2": [answer(slices=[sliced[0] | {"scenarios": []}])],
    }
    await world.command("/start campaign mode=intelligent")
    await world.expect("round 1 of the interview", "What about floats?")
    await world.command("/answer 1: b")
    await world.expect("**Refuse them**")
    await world.expect("Confirm the design", "C4Component")
    assert "Refuse them" in world.prompt("1/grill/interviewer/3")
    path = ".arcus/specs/1/design.md"
    await world.push(path, (await world.file(path)).replace("Three small", "Four small"))
    await epic.expect_all(world, "I took in the edit", "Four small")
    await world.command("/approve")
    await world.expect("Confirm the PRP")
    world.script["*/prp_writer/3"] = [answer(**abroad.PRP | {"goal": "Another goal."})]
    await world.command("/revise aim higher")
    await world.expect("Confirm the PRP", "Another goal.")
    await world.push(".arcus/specs/1/NORTHSTAR.md", "1. Is it still small?\n")
    await world.command("/approve")
    await world.expect("Confirm the plan")
    child = await world.runs.load(world.key._replace(number=(await children(world))[0]))
    assert (await world.runs.artifacts(child)).star_questions == {1: "Is it still small?"}
    for reason in ("no scenario", "not a Mermaid C4", "leaves out S1", "form a cycle", "No slice completes S1"):
        assert reason in await world.refusals()


async def test_past_a_hundred_children_the_rest_are_left_out(world):
    await epic.open_epic(world, epic.slices(*[[]] * 102))
    await epic.approve_documents(world, "")
    await world.expect("Confirm the 100 children")
    assert (await world.runs.artifacts(await world.run())).campaign.left_out == ["Part 101", "Part 102"]
