"""The review's loop, what people do about findings, `/review` and `/context`."""

from bot.demo.model.turns import answer, give_up, say, together
from stages.repo_notes.context_build import NOTES
from tests.support import calc
from tests.support.calc import finding, review, write
from tests.support.world import REPOSITORY

HONEST = {"calc/double.py": calc.DOUBLE, "tests/test_double.py": calc.unit_test("double", "double(2), 4")}


async def test_the_loop_ends_at_three_rounds_and_a_waiver_is_on_the_record(world):
    await world.open_quick()
    world.script |= {
        "*/reviewer_all/1": review(finding()),
        # Each later round also finds something new, in lines that no fix touched.
        "*/reviewer_all/2": review(finding(path="tests/test_double.py", start_line=1, title="An import")),
        "*/reviewer_all/3": review(finding(path="tests/test_double.py", start_line=5, title="A class name")),
        "*/task_2/builder/1": calc.fix(),
        "*/task_3/builder/1": calc.fix("def double(n):\n    return 2 * n\n"),
    }
    await world.start("arcus:afk")
    await world.expect("After 3 rounds the review still asks for changes")
    assert (await world.conclusions())["review"] == "failure"
    await world.command("/waive we accept the risk")
    await world.expect("Ready for you to merge")
    assert (await world.conclusions())["review"] == "neutral"
    assert "F1 waived by maintainer: we accept the risk" in (await world.pull())["body"]
    assert len(world.calls("reviewer_all")) == 3


async def test_code_decides_which_findings_stand(world):
    await world.open()
    world.script |= {
        "*/reviewer_spec/1": review(finding("warning", start_line=99)),
        "*/reviewer_spec/2": review(finding("warning", title="Strings are repeated"), finding(confidence=0.3)),
        "*/reviewer_quality/1": review(finding("suggestion", title="Strings are repeated, not refused")),
        "*/reviewer_security/1": review(finding(path="calc/add.py")),
    }
    await world.to_ready()
    assert "lines 99 to 99" in await world.refusals()
    assert [(note["annotation_level"], note["title"]) for note in await world.annotations()] == [
        ("warning", "F1: Strings are repeated")
    ]


async def test_dismiss_drops_a_finding_for_good_and_fix_takes_only_those_named(world):
    await world.open(config='mode = "hold"\nrigor = "light"')
    found = [finding(title="Overflow"), finding("warning", title="Bad name", start_line=1)]
    world.script |= {
        "*/reviewer_all/1": review(*found),
        "*/reviewer_all/2": review(found[0], fixed=["F2"]),
        "*/task_2/builder/1": calc.fix(),
    }
    await world.start()
    for _ in range(3):
        await world.expect("onfirm")
        await world.command("/approve")
    await world.expect("Choose what to do")
    await world.command("/dismiss f1: integers do not overflow")
    await world.expect("Confirm the review", "1 warning")
    await world.command("/fix F2")
    await world.expect("Confirm the implementation")
    await world.command("/approve")
    await world.expect("Confirm the review", "no open finding")
    assert "dismissed by maintainer: integers do not overflow" in await world.file(".arcus/specs/1/review.md")


async def test_a_reviewer_that_gives_no_answer_is_never_an_approval(world):
    await world.open()
    world.script["*/reviewer_security/1"] = [say("")] * 3
    await world.start("arcus:afk")
    await world.expect("Blocked at “Review”")
    check = (await world.checks())["Arcus / review"]
    assert (check["conclusion"], check["output"]["title"]) == ("failure", "No review took place")
    await world.maintainer.request("POST", f"/check-runs/{check['id']}/rerequest")
    await world.expect("Ready for you to merge")
    assert len(world.calls("reviewer_spec")) == 1


async def test_a_push_that_breaks_a_check_fails_the_proof_until_it_is_fixed(world):
    await world.open_quick()
    await world.to_ready()
    world.script["*/builder/*"] = [write("NOTES.md", "A try.\n"), give_up("It is their code")]
    await world.push("calc/add.py", "def add(a, b):\n    return 0\n")
    await world.expect("Blocked at “Task 2: Fix F1")
    assert (await world.conclusions())["proof"] == "failure" and (await world.pull())["draft"]


async def test_review_of_a_forks_pull_request_with_suggestions_and_no_second_bill(world):
    await world.open()
    await world.outsider.request("POST", "/forks", json={})
    fork = await world.person("outsider", REPOSITORY.replace("acme", "outsider"))
    await fork.create_ref("refs/heads/topic")
    for path, content in HONEST.items():
        head = await fork.commit_file("topic", path, content)
    world.issue = (await world.outsider.open_pull("outsider:topic", "Doubling", "Fixes #1"))["number"]
    outside = finding(path="calc/add.py", requirement="R1", title="Unmet", replacement="    return b + a")
    world.script["*/reviewer_spec/1"] = review(finding("suggestion", replacement="    return n + n"), outside)

    await world.command("/review")
    await world.expect("Reviewed: changes requested (1 critical, 1 suggestion)")
    assert "Add `double`." in world.prompt(f"{world.issue}/pull_review/reviewer_spec/1")
    await world.command("/review")
    await world.expect_silence()
    [suggestion] = await world.maintainer.review_comments(world.issue)
    assert "```suggestion\n    return n + n\n```" in suggestion["body"]
    assert (len(await world.annotations()), len(world.calls())) == (2, 4)
    assert (await world.pull())["head"]["sha"] == head

    await world.start()
    await world.expect("in a fork", "/review")


async def test_under_review_consent_is_a_finding_that_a_writer_dismisses(world):
    await world.open()
    await world.branch_with({"tests/test_add.py": calc.unit_test("add", "add(2, 2), 4")})
    await world.command("/review")
    await world.expect("changes requested", "**F1** (critical, ladder)")
    assert await world.conclusions() == {"proof": "failure", "review": "success"}
    await world.command("/dismiss F1 the old numbers were arbitrary")
    await world.expect("nothing blocks this")
    assert (await world.conclusions())["proof"] == "success"


async def test_auto_review_reads_a_writers_pull_request_and_then_only_what_is_new(world):
    await world.open(config="[review]\nauto = true")
    await world.branch_with(HONEST)
    await world.expect("Reviewed: nothing blocks this")
    await world.push("calc/half.py", "HALF = 0.5\n")
    await world.expect("Reviewed: nothing blocks this")
    latest = world.prompt(world.calls("reviewer_spec")[-1])
    assert "HALF" in latest and "n * 2" not in latest


async def test_a_long_diff_is_paged_and_many_annotations_arrive_once_each(world):
    await world.open(config='rigor = "light"')
    lines = "".join(f"VALUE_{number} = {'1' * 40}\n" for number in range(2500))
    await world.branch_with({"calc/table.py": lines, "poetry.lock": "# generated\n"})
    many = [finding("suggestion", path="calc/table.py", start_line=line) for line in range(1, 144)]
    world.script["*/reviewer_all/1"] = review(*many)
    world.github.faults.bad_gateway("PATCH */check-runs/*")
    await world.command("/review")
    await world.expect("143 suggestions")
    assert len(await world.annotations()) == 143
    assert "VALUE_2499" in world.prompt(world.calls("reviewer_all_page2")[0])
    assert "poetry.lock" in (await world.checks())["Arcus / review"]["output"]["summary"]


async def test_context_opens_a_pull_request_with_stamped_and_indexed_notes(world):
    await world.open(calc.FILES | {"AGENTS.md": "# Ours\n"})
    notes = [write(f".context/{name}{'add.md' if name.endswith('/') else ''}", "True.\n") for name in NOTES]
    world.script |= {
        "*/context_writer/1": [notes[0], answer(summary="One.")],
        "*/context_writer/2": [together(*notes), answer(summary="All.")],
    }
    await world.command("/context")
    await world.expect("Ready for you to merge")
    assert "These are missing" in await world.refusals()
    assert (await world.file(".context/repo_map.md")).startswith("<!-- as of commit ")
    index = await world.file("AGENTS.md")
    assert index.startswith("# Ours\n") and "(<.context/flows/add.md>)" in index
    await world.maintainer.merge(await world.thread())
    await world.expect("Delivered")
    assert (await world.maintainer.issue(1))["state"] == "open"


async def test_context_sync_updates_the_notes_on_a_pull_request(world):
    await world.open(calc.FILES | {".context/repo_map.md": "Only add.\n"})
    await world.branch_with(HONEST)
    world.script["*/context_keeper/1"] = [write(".context/repo_map.md", "Two.\n"), answer(reason="Two now.")]
    await world.command("/context sync")
    await world.expect("is up to date", "Two now.")
    assert (await world.file(".context/repo_map.md")).endswith("Two.\n")


async def test_dismissing_a_false_finding_gets_past_its_blocked_fix(world):
    await world.open_quick()
    world.script |= {"*/reviewer_all/1": review(finding()), "*/task_2/builder/1": [give_up("It is right as it is")]}
    await world.start("arcus:afk")
    await world.expect("It is right as it is")
    await world.command("/dismiss F1 the builder is right")
    await world.expect("Ready for you to merge")
    assert "Fix F1" not in await world.file(".arcus/specs/1/grounded-spec.md")


async def test_a_sync_of_the_notes_carries_no_review_to_code_that_nobody_read(world):
    await world.open(calc.FILES | {".context/repo_map.md": "Only add.\n"}, config='rigor = "light"')
    await world.branch_with(HONEST)
    await world.command("/review")
    await world.expect("nothing blocks this")
    await world.push("calc/half.py", "HALF = 0.5\n")
    world.script["*/context_keeper/1"] = [write(".context/repo_map.md", "Two.\n"), answer(reason="Two now.")]
    await world.command("/context sync")
    await world.expect("is up to date")
    assert (await world.conclusions())["review"] == "skipped"
