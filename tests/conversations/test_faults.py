"""GitHub on a bad day, and repositories with strict rules."""

import asyncio
import re
import subprocess
from collections import Counter

from bot.demo.github.state import Comment
from bot.demo.model.turns import answer, hold
from stages.framework.engine.checkpoint import State
from tests.support import calc
from tests.support.world import REPOSITORY

QUICK = {"*/spec_writer/*": [calc.spec(small=calc.small())]}
WORKFLOW = ".github/workflows/test.yml"
HALF = "def half(n):\n    return n / 2\n"
BOTH = f"{calc.DOUBLE}\n\n{HALF}"
RESOLVER = {"*/conflict_resolver/1": [calc.write("calc/double.py", BOTH), answer(summary="Keeps both.")]}


def held_builder(world, step="task_1", turns=None):
    first, *rest = turns or calc.builder()
    release = asyncio.Event()
    world.script[f"*/{step}/builder/1"] = [hold(release, first), *rest]
    return release


def requests(world, ending):
    return [r for r in world.github.requests if r.actor == "arcus[bot]" and r.path.endswith(ending)]


async def subjects(world):
    return Counter(message.partition("\n")[0] for message in await world.messages())


async def test_dead_tokens_rate_limits_and_writes_that_land_and_fail_lose_and_double_nothing(world):
    await world.open()
    world.script |= QUICK
    faults, release = world.github.faults, held_builder(world)
    faults.bad_gateway("POST */git-receive-pack")
    faults.bad_gateway("POST */labels")
    faults.secondary_limit("POST */pulls", status=429, retry_after=1)
    await world.to_plan_gate()
    for call in ("POST */reactions", "DELETE */labels/*", "PATCH */pulls/*", "POST */graphql"):
        faults.bad_gateway(call)
    await world.command("/approve")
    await world.called("1/task_1/builder/1")
    faults.expire_tokens()
    release.set()

    await world.expect("Ready for you to merge")
    pull = await world.pull()
    assert (pull["draft"], pull["body"].count("## Proof"), await world.label()) == (False, 1, "ready")
    assert list(await world.maintainer.refs("heads/arcus")) == ["refs/heads/arcus/1-1"]
    assert (await subjects(world))["feat: add double"] == 1
    assert len(world.calls()) == len(set(world.calls()))
    assert not faults.unspent()


async def test_signed_commits_through_a_lost_answer_a_lost_disk_a_persons_push_and_a_conflict(world):
    await world.open()
    world.script |= QUICK | RESOLVER
    faults, release = world.github.faults, held_builder(world)
    faults.protected_by_signatures = ["main"]  # so no push of the run's is ever refused
    faults.bad_gateway("POST */git/refs")
    await world.to_plan_gate()
    await world.command("/approve")
    await world.called("1/task_1/builder/1")
    await world.stop_worker()
    await world.maintainer.commit_file("arcus/1-1", "NOTES.md", "Mine.\n", "Add notes")
    for call in ("POST */git/commits", "PATCH */git/refs/*"):
        faults.bad_gateway(call)
    release.set()
    world.script["*/task_1/builder/*"] = calc.builder()
    await world.start_worker(data="elsewhere")
    await world.expect("Ready for you to merge")
    tip = await world.maintainer.commit_file("main", "calc/double.py", HALF)
    await world.expect("Ready for you to merge")

    run, pull, commits = await world.run(), await world.pull(), await world.maintainer.commits(await world.thread())
    assert all(commit["commit"]["verification"]["verified"] for commit in commits)
    assert run.branch.head == pull["head"]["sha"]
    assert (await world.file("NOTES.md"), await world.file("calc/double.py")) == ("Mine.\n", BOTH)
    assert any(tip == commit["parents"][-1]["sha"] for commit in commits if len(commit["parents"]) == 2)
    [built] = [commit["sha"] for commit in commits if commit["commit"]["message"].startswith("feat: add double")]
    assert f"- {built[:7]} Adds double." in pull["body"]
    assert not any(own[:7] in pull["body"] for own in run.signed)
    assert set((await world.conclusions()).values()) == {"success"}
    assert not faults.unspent()
    await world.maintainer.merge(pull["number"])
    await world.expect("Delivered.")


async def test_a_long_thread_a_long_plan_and_a_workflow_on_an_enterprise_server_without_drafts(world, tmp_path):
    await world.open(config='rigor = "bare"')
    world.github.faults.enterprise_server = world.github.faults.refuse_drafts = True
    issue = world.repository.issues[1]
    for number in range(1000):
        user = world.github.add_user(f"fan{number}", "write" if number == 999 else "none")
        long_ago = dict.fromkeys(["created_at", "updated_at"], "2020-01-01T00:00:00Z")
        issue.comments.append(Comment(issue, user, f"Voice {number}.", id=number + 1, **long_ago))
    issue.comments[-1].body += " See #issuecomment-1 and #issuecomment-2."
    issue.comments[1].updated_at = "2999-01-01T00:00:00Z"  # after the writer had read it
    long = "\n\n".join(f"Paragraph {n:03}: {'加倍' * 17} {'word ' * 10}ends." for n in range(700))
    workflow = calc.FILES[WORKFLOW] + "      - run: echo doubled\n"
    world.script["*/planner/*"] = [calc.plan(approach=long, workflows=[{"path": WORKFLOW, "content": workflow}])]
    world.script["*/task_1/builder/1"][-1] = answer(commit_subject="add double", summary=long)

    world.github.faults.protected_by_signatures = ["main"]
    await world.start()
    await world.expect("must turn on web commit signing")
    await world.command("/resume")
    gate = await world.expect("the plan")
    assert f"`{WORKFLOW}`, so that part comes as a patch" in gate and "**Reply:**" in gate
    assert re.search(r"ends\.\s+</details>\s+\*Shortened\. \[Read the whole text\]\(\S+/plan\.md\)", gate)
    assert long in await world.file(".arcus/specs/1/plan.md")
    story = await world.file(".arcus/specs/1/story.md")
    assert re.findall(r"Voice \d+", story) == ["Voice 0", "Voice 999"]
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    await world.say("/status", on=1)
    await world.expect("Ready to merge")
    assert len(requests(world, "/issues/1/comments")) <= 30  # read whole for the story, and once for the markers
    assert len(requests(world, "/permission") + requests(world, "/collaborators")) <= 10

    body = (await world.pull())["body"]
    copy = re.search(r"Read the whole text\]\(\S+/blob/(\w+)/PR_DESCRIPTION\.md\)", body)[1]
    assert "Paragraph 699" in await world.maintainer.file(copy, "PR_DESCRIPTION.md")
    assert body.startswith("<!-- arcus:description -->\n\n## Proof") and "Closes #1" in body
    (tmp_path / WORKFLOW).parent.mkdir(parents=True)
    (tmp_path / WORKFLOW).write_text(await world.file(WORKFLOW))
    patch = re.search(r"(?s)```diff\n(.*?)```", body)[1]
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / WORKFLOW).read_text() == workflow


async def test_a_denied_push_and_workflows_that_change_on_the_base(world):
    await world.open(config='rigor = "bare"')
    world.script |= QUICK | RESOLVER
    faults, workflow = world.github.faults, calc.FILES[WORKFLOW]
    faults.refuse("GET *.git/git-receive-pack", 403, "Write access to repository not granted.")
    await world.start()
    said = await world.expect("Git cannot reach the repository", f"{world.github.url}/{REPOSITORY}", "403")
    assert "ghs_" not in said and "x-access-token" not in said

    # The branch would now bring back the old workflow, so Arcus takes the new one in.
    await world.maintainer.commit_file("main", WORKFLOW, f"{workflow}# one\n")
    await world.command("/resume")
    await world.expect("the plan")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert WORKFLOW not in await world.paths()

    faults.refuse_merged_workflows = True
    await world.maintainer.commit_file("main", WORKFLOW, f"{workflow}# two\n")
    tip = await world.maintainer.commit_file("main", "calc/double.py", HALF)
    await world.expect("Merge `main` into `arcus/1-1` yourself")
    git, head = world.repository.git, (await world.pull())["head"]["sha"]
    theirs = {"calc/double.py": f"{HALF}\n\n{calc.DOUBLE}", WORKFLOW: f"{workflow}# two\n"}
    merge = git.write_commit(git.write_tree(head, theirs), [head, tip], "Merge main by hand", "maintainer")
    await world.maintainer.request("PATCH", "/git/refs/heads/arcus/1-1", json={"sha": merge})
    await world.command("/resume")
    await world.expect("Ready for you to merge")
    assert await world.file("calc/double.py") == theirs["calc/double.py"]


async def test_a_failed_commit_status_is_fixed_and_a_merge_meanwhile_is_delivery(world):
    await world.open(config='rigor = "bare"')
    world.github.faults.refuse_drafts = True
    world.github.faults.protected_by_signatures = ["arcus/1-1"]  # which only the refused push brings to light
    fix = {"title": "Document it", "how": "Add a docstring.", "files": ["calc/double.py"]}
    diagnosis = {"checks": [1], "action": "fix", "cause": "It has no docstring.", "fix": fix}
    world.script |= QUICK | {"*/ci_reader/1": [answer(diagnoses=[diagnosis])]}
    release = held_builder(world, "task_2", calc.fix())
    await world.to_ready()
    pull = await world.pull()
    world.github.faults.bad_gateway("* */git/refs*", landed=False, times=None)  # so the new plan stays unpushed
    status = {"state": "failure", "context": "jenkins", "description": "D103 in calc/double.py"}
    await world.maintainer.request("POST", f"/statuses/{pull['head']['sha']}", json=status)
    await world.called("1/task_2/builder/1")
    assert "D103 in calc/double.py" in world.prompt("1/steward_1/ci_reader/1")

    await world.maintainer.merge(pull["number"], "squash")
    await world.expect("Delivered: it was merged while I was still working")
    release.set()
    assert ((await world.run()).state, await world.label()) == (State.FINISHED, None)
    assert "### Delivered" in await world.status()


async def test_every_file_of_a_huge_pull_request_is_reviewed_and_suggestions_arrive_once(world):
    await world.open(config='rigor = "light"')
    files = {f"notes/n{n}.txt": "".join(f"{n}.{line}\n" for line in range(75)) for n in range(400)}
    git = world.repository.git
    base = git.resolve("main")
    head = git.write_commit(git.write_tree(base, files), [base], "Add notes", "maintainer")
    await world.maintainer.create_ref("refs/heads/topic", head)
    world.issue = (await world.maintainer.open_pull("topic", "Notes", "Many notes."))["number"]
    inside = [calc.finding("suggestion", path="notes/n0.txt", start_line=9 * n, replacement="0") for n in range(1, 6)]
    outside = calc.finding(path="calc/add.py", requirement="R1", title="Unmet", replacement="    return b + a")
    world.script["*/reviewer_all/1"] = calc.review(*inside, outside)
    world.github.faults.bad_gateway("POST */reviews")
    await world.command("/review")
    await world.expect("Reviewed")

    read = "".join(map(world.prompt, world.calls("reviewer")))
    assert all(f"+{n}.74" in read for n in range(400))
    assert (len(await world.maintainer.review_comments(world.issue)), len(await world.annotations())) == (5, 6)
    assert not world.github.faults.unspent()
