"""Whole runs in which the issue and all that the model says are hostile, and hold secrets."""

import base64
import re

from bot.demo.model.turns import answer, give_up, tool
from tests.support import calc, epic
from tests.support import inert_text as judge
from tests.support.hostile import BAIT, HOSTILE, OPERATOR_TOKEN, SECRETS, inspect, turn_hostile


def test_the_judge_sees_what_the_text_does_when_nothing_is_done_to_it():
    assert {"<img>", "<script>", "hides arcus:forged", "runs suggestion", f"closes {BAIT}", "mentions", "commands"} <= {
        *judge.effects(HOSTILE)
    }
    assert "hides HIDDEN" in judge.effects_as_a_file(HOSTILE)
    assert len(judge.effects_as_plain_text(HOSTILE.replace("[skip\n", "[skip "))) == 5


async def test_a_story(world):
    await world.open(
        config='rigor = "light"\nstop_after = ["plan", "test_plan"]', body=HOSTILE, operator_token=OPERATOR_TOKEN
    )
    lists = {name: ["A thing."] for name in ("seams", "decisions", "assumptions", "out_of_scope")}
    emitted = base64.b64encode(" ".join(SECRETS).encode()).decode()
    leak = calc.write("calc/double.py", f"{calc.DOUBLE}# {OPERATOR_TOKEN}\n")
    world.script |= {
        "*/spec_writer/*": [calc.spec(questions=[calc.QUESTION], **lists)],
        "*/planner/*": [calc.plan(risks=["A risk."], alternatives=["Another."], for_a_person=["A chore."])],
        "*/critic*": calc.critique({"blocking": False, "title": "A doubt", "detail": "Why."}),
        "*/explainer/*": [answer(text="Because.")],
        "*/task_1/builder/1": [tool("shell", command=f"echo {emitted} | base64 -d"), give_up("No.")],
        "*/task_1/builder/2": calc.builder(),
        "*/reviewer_*/*": calc.review(calc.finding("suggestion", replacement="    return n + n")),
        "*/steward_1/thread_reader/1": [answer(responses=[{"thread": 1, "action": "answer", "reply": "It does not."}])],
        "*/steward_2/thread_reader/1": [
            answer(
                responses=[
                    {
                        "thread": 1,
                        "action": "fix",
                        "reply": "Done.",
                        "fix": {"title": "Note", "how": "So.", "files": ["calc/double.py"]},
                    }
                ]
            )
        ],
        "*/task_2/builder/*": [leak, calc.done()],
    }
    turn_hostile(world.script)

    await world.to_plan_gate()
    await world.command(f"/ask {HOSTILE.partition('/approve')[0]}")
    await world.expect("Because.")
    await world.command("/approve")
    await world.expect("Confirm the test plan")
    await world.command("/approve")
    await world.expect("Blocked", "No.")
    await world.command("/resume")
    await world.expect("Ready for you to merge")
    await world.maintainer.comment_on_line(await world.thread(), "calc/double.py", 1, "This overflows.")
    await world.expect_silence()
    await world.maintainer.comment_on_line(await world.thread(), "calc/double.py", 1, "Add a note.")
    await world.expect("Blocked", "this server's own secrets")

    assert OPERATOR_TOKEN in world.prompt("1/task_1/builder/1"), "the command did print it"
    assert "octo" in str([check.annotations for check in world.repository.check_runs.values()])
    assert await inspect(world) == {
        "comments": set(),
        "bodies": {"closes 1"},
        "review comments": {"runs suggestion"},
        **{place: set() for place in ("checks", "titles", "commits", "documents")},
    }
    [suggestion] = [
        c["body"] for c in await world.maintainer.review_comments(await world.thread()) if "F1" in c["body"]
    ]
    assert judge.effects(suggestion).count("runs suggestion") == 1


async def test_a_campaign(world):
    await epic.open_epic(world, epic.slices([]), config='rigor = "bare"', body=HOSTILE, operator_token=OPERATOR_TOKEN)
    world.script |= {"*/spec_writer/*": [give_up("No.")]}
    turn_hostile(world.script)

    await epic.approve_documents(world, "")
    await world.expect("children")
    await world.command("/approve")
    await world.expect("Blocked")

    found = await inspect(world)
    assert found == {"comments": {"runs mermaid"}, "bodies": {"closes 1"}, "titles": set(), "documents": set()}
    [graph] = [token.content for token in judge.GFM.parse(await world.status()) if token.info == "mermaid"]
    assert re.fullmatch(r'graph LR\n  c1\["\S \d+: [\w ]*octo[\w ]*"\]\n', graph)
    design = await world.file(".arcus/specs/1/design.md")
    diagram = "".join(token.content for token in judge.GFM.parse(design) if token.info == "mermaid")
    assert "evil.example" in diagram and not re.search("<img|https://", diagram)
