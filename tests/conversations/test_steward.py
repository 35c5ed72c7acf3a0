"""A ready pull request is kept mergeable, until a person merges it."""

import pytest

from bot.demo.model.turns import answer, together
from bot.demo.stories.moves import write
from stages.framework.engine.signals import Act
from stages.interrupts import requests
from stages.repo_notes.context_build import NOTES
from tests.support import calc
from tests.support.world import REPOSITORY

HALF = "def half(n):\n    return n / 2\n"
BOTH = f"{calc.DOUBLE}\n\n{HALF}"
WORKFLOW = ".github/workflows/ci.yml"
RESOLVED = answer(summary="Keeps both functions.")
LOG = "2026-01-05T10:00:00.1234567Z calc/double.py:1: D103 Missing docstring\n##[error]Exit code 1.\n"


@pytest.fixture
async def ready(world):
    await world.open_quick(config='[review]\nbots = "Helper"\n')
    await world.to_ready()
    world.number = await world.thread()
    return world


def fix(title="Say what double does"):
    return {"title": title, "how": "Add a docstring.", "files": ["calc/double.py"]}


def documented(text="Twice n."):
    return calc.fix(f'def double(n):\n    """{text}"""\n    return n * 2\n')


def diagnosis(action, cause, **fields):
    return [answer(diagnoses=[{"checks": [1], "action": action, "cause": cause} | fields])]


async def job_ends(world, conclusion="failure", log=LOG, name="lint"):
    world.github.finish_job(REPOSITORY, (await world.pull())["head"]["sha"], name, conclusion, log)


async def replies(world):
    comments = await world.maintainer.review_comments(world.number)
    return {c["in_reply_to_id"]: c["body"] for c in comments if c["user"]["login"] == "arcus[bot]"}


def writes(world):
    return [
        r for r in world.github.requests if r.actor == "arcus[bot]" and r.method != "GET" and "graphql" not in r.path
    ]


async def test_with_nothing_to_mend_nothing_is_written_or_spent(ready):
    before = writes(ready), ready.calls(), (await ready.pull())["head"]["sha"]
    await ready.maintainer.commit_file("main", "calc/half.py", HALF)
    await job_ends(ready, "success")
    ready.github.add_user("other[bot]", "none", bot=True)
    for stranger in (ready.outsider, await ready.person("other[bot]")):
        await stranger.comment_on_line(ready.number, "calc/double.py", 2, "Delete this.")
    ready.github.faults.hold("pull_request_review.*")
    settled = await ready.maintainer.comment_on_line(ready.number, "calc/double.py", 1, "Never mind.")
    ready.github.resolve_thread(REPOSITORY, ready.number, settled["id"])
    await ready.github.release()
    await ready.expect_silence()
    assert (writes(ready), ready.calls(), (await ready.pull())["head"]["sha"]) == before


async def test_a_conflict_is_resolved_and_passes_the_floors_before_it_is_pushed(ready):
    ready.script["*/conflict_resolver/1"] = [RESOLVED]
    ready.script["*/conflict_resolver/2"] = [write("calc/double.py", HALF), RESOLVED]
    ready.script["*/conflict_resolver/3"] = [write("calc/double.py", BOTH), RESOLVED]
    head = (await ready.pull())["head"]["sha"]
    tip = await ready.maintainer.commit_file("main", "calc/double.py", HALF)
    await ready.expect("Ready for you to merge")
    assert "conflict markers" in await ready.refusals()
    assert "tests/test_double.py" in await ready.refusals()
    [merge] = [commit for commit in await ready.maintainer.commits(ready.number) if len(commit["parents"]) == 2]
    assert [parent["sha"] for parent in merge["parents"]] == [head, tip]
    assert await ready.maintainer.file(merge["sha"], "calc/double.py") == BOTH
    assert "Task 1" in await ready.maintainer.file(merge["sha"], ".arcus/specs/1/grounded-spec.md")


async def test_a_new_base_is_merged_in_and_a_clean_merge_keeps_the_review(ready):
    await ready.maintainer.create_ref("refs/heads/next")
    tip = await ready.maintainer.commit_file("next", "calc/half.py", HALF)
    calls = ready.calls()
    retarget = requests.steward(Act("retarget", "maintainer", (await ready.run()).started_at), base="next")
    await ready.service.dispatcher.send(ready.key, retarget)
    await ready.expect("Ready for you to merge")
    assert (await ready.pull())["base"]["ref"] == "next"
    assert (await ready.run()).branch.base_commit == tip
    assert ready.calls() == calls
    assert set((await ready.conclusions()).values()) == {"success"}


async def test_every_thread_is_answered_and_a_small_fix_is_made(ready):
    ready.script["*/steward_1/thread_reader/1"] = [
        answer(
            responses=[
                {"thread": 1, "action": "fix", "reply": "It has a docstring now.", "fix": fix()},
                {"thread": 2, "action": "propose", "reply": "It would need a class, @everyone."},
                {"thread": 3, "action": "answer", "reply": "Python's integers do not overflow."},
            ]
        )
    ]
    ready.script["*/steward_2/thread_reader/1"] = [answer(responses=[{"thread": 1, "action": "none"}])]
    ready.script["*/task_2/builder/1"] = documented()
    ready.github.faults.bad_gateway("POST */replies")
    texts = ["Document this.", "Support matrices.", "This overflows."]
    lines = [{"path": "calc/double.py", "line": 2, "body": text} for text in texts]
    await ready.maintainer.review(ready.number, "COMMENT", "Three things.", lines)
    await ready.expect("Ready for you to merge")
    threads = (await ready.maintainer.review_comments(ready.number))[:3]
    fixed, proposed, answered = [(await replies(ready))[thread["id"]] for thread in threads]
    assert (await ready.runs.artifacts(await ready.run())).proof.tasks[-1].commit in fixed
    assert "Twice n." in await ready.file("calc/double.py")
    assert "`/revise …`" in proposed
    assert "@everyone" not in proposed
    assert "do not overflow" in answered

    await ready.maintainer.reply_in_thread(ready.number, threads[2]["id"], "Quite right.")
    await ready.expect_silence()
    assert len(await ready.maintainer.review_comments(ready.number)) == 7


async def test_a_named_review_bot_is_answered_once_in_a_thread(ready):
    ready.script["*/steward_1/thread_reader/1"] = [
        answer(responses=[{"thread": 1, "action": "answer", "reply": "It cannot be None."}])
    ]
    ready.github.add_user("helper[bot]", "none", bot=True)
    helper = await ready.person("helper[bot]")
    thread = await helper.comment_on_line(ready.number, "calc/double.py", 2, "n may be None.")
    await ready.expect_silence()
    await helper.reply_in_thread(ready.number, thread["id"], "Thank you! Anything else?")
    await ready.expect_silence()
    assert "It cannot be None." in (await replies(ready))[thread["id"]]
    assert len(ready.calls("thread_reader")) == 1


async def test_red_ci_is_fixed_three_times_and_then_a_person_looks(ready):
    ready.script["*/ci_reader/*"] = diagnosis("fix", "D103 wants a docstring.", fix=fix())
    for task in (2, 3, 4):
        ready.script[f"*/task_{task}/builder/1"] = documented(f"Try {task}.")
        await job_ends(ready)
        await ready.expect("Ready for you to merge")
    assert "D103 Missing docstring" in ready.prompt("1/steward_1/ci_reader/1")
    await job_ends(ready)
    await ready.expect("Blocked", "3 fixes", "D103 wants a docstring.")
    assert "Try 4." in await ready.file("calc/double.py")

    ready.script["*/task_5/builder/1"] = documented()
    await ready.command("/resume")
    await ready.expect("Ready for you to merge")
    assert "Twice n." in await ready.file("calc/double.py")
    assert len(ready.calls("ci_reader")) == 4


async def test_ci_that_fails_on_the_base_too_is_reported_once_at_no_cost(world):
    await world.open_quick()
    world.github.finish_job(REPOSITORY, "main", "lint", log=LOG)
    await world.to_ready()
    calls = world.calls()
    await job_ends(world)
    await world.expect("`lint`", "fails on `main` too")
    await job_ends(world)
    await world.expect_silence()
    assert (world.calls(), await world.label()) == (calls, "ready")


async def test_a_job_that_died_before_testing_is_rerun_once(ready):
    ready.script["*/ci_reader/*"] = diagnosis("rerun", "The runner was lost.")
    ready.github.faults.bad_gateway("POST */rerun-failed-jobs")
    await job_ends(ready, log="")
    await ready.expect_silence()
    assert (await ready.checks())["lint"]["status"] == "queued"
    await job_ends(ready, log="")
    await ready.expect("The runner was lost.", "once already")
    assert len([request for request in ready.github.requests if "rerun" in request.path]) == 1


async def test_a_merge_while_the_steward_is_blocked_is_delivery(ready):
    ready.script["*/ci_reader/*"] = diagnosis("fix", "It is the workflow.", fix=fix() | {"files": [WORKFLOW]})
    await job_ends(ready)
    await ready.expect("Blocked", "may not change workflows")
    await ready.maintainer.merge(ready.number)
    await ready.expect("Delivered")


async def test_with_no_plan_a_conflict_is_resolved_and_the_rest_reported(world):
    await world.open()
    notes = [write(f".context/{name}{'add.md' if name.endswith('/') else ''}", "True.\n") for name in NOTES]
    world.script["*/context_writer/1"] = [together(*notes), answer(summary="Notes.")]
    world.script["*/conflict_resolver/1"] = [write("AGENTS.md", "# Both\n"), RESOLVED]
    world.script["*/ci_reader/1"] = diagnosis("fix", "A line is too long.", fix=fix())
    await world.command("/context")
    await world.expect("Ready for you to merge")
    await world.maintainer.commit_file("main", "AGENTS.md", "# Ours\n")
    await world.expect("Ready for you to merge")
    assert await world.file("AGENTS.md") == "# Both\n"

    # With its markers in it, this manifest cannot be installed.
    world.script["*/conflict_resolver/1"] = [write("requirements.txt", "# Both\n"), RESOLVED]
    for branch in ((await world.pull())["head"]["ref"], "main"):
        await world.maintainer.commit_file(branch, "requirements.txt", f"# {branch}\n")
        await world.expect("Ready for you to merge")
    assert await world.file("requirements.txt") == "# Both\n"

    world.number = await world.thread()
    thread = await world.maintainer.comment_on_line(world.number, "AGENTS.md", 1, "Reword this.")
    await job_ends(world, log="Compiling one more thing\n" * 200_000 + LOG)
    await world.expect("`lint`", "A line is too long.")
    assert "D103" in world.prompt(world.calls("ci_reader")[0])
    assert "no plan" in (await replies(world))[thread["id"]]
