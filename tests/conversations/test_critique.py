"""The plan's critique, and the North Star."""

from bot.demo.model.turns import answer, give_up
from tests.support import calc
from tests.support.calc import critique, plan, task

STARRED = calc.FILES | {"NORTHSTAR.md": "# North Star\n\nExact sums.\n\n1. Is every result exact?\n"}


def flag(title="Floats are forgotten", **fields):
    return {"blocking": True, "title": title, "detail": "Say what happens to them."} | fields


def judged(verdict, **fields):
    return [answer(verdict=verdict, reason="So I find.", **fields)]


def action(**fields):
    """Dangerous, though it is called advisory."""
    facts = {"question": 1, "concern": "Only small numbers", "evidence": "Task 1 says so.", "severity": "advisory"}
    return facts | {"type": "change_plan", "category": "target_narrowing", "target": "Task 1"} | fields


def revised(description, **fields):
    return [plan(task(description=description), **fields)]


def entry(**fields):
    return [{"action": "N1", "type": "change_plan", "sections": ["Task 1"]} | fields]


async def test_a_flag_sends_the_plan_back_and_neither_a_failed_critic_nor_a_lax_judge_lets_it_by(world):
    await world.open()
    world.script |= {
        "*/critic_all/1": [give_up("No time")],
        "*/critic_all/2": critique(flag()),
        "*/judge/1": judged("proceed"),
        "*/judge/2": judged("iterate"),
        "*/planner/2": revised("Floats too."),
        "*/critic_all/3": critique(resolved=["c1"]),
    }
    await world.start()
    await world.expect("Blocked at “Critique the plan”")
    await world.command("/resume")
    await world.expect("Confirm the plan", "Floats too.", "Critique: 1 resolved")
    assert "cannot proceed while C1 blocks" in await world.refusals()
    assert "Floats are forgotten" in world.prompt("1/plan/planner/2")
    assert len(world.calls("judge")) == 2


async def test_two_rounds_without_progress_go_to_a_person_who_may_waive(world):
    await world.open()
    world.script |= {"*/critic_all/1": critique(flag()), "*/judge/*": judged("iterate")}
    await world.start("arcus:afk")
    await world.expect("Choose what to do about the plan", "2 revisions in a row made no progress", "C1")
    assert len(world.calls("critic")) == 3
    await world.command("/waive floats never occur")
    await world.expect("Ready for you to merge")
    assert "Waived by maintainer: floats never occur" in (await world.pull())["body"]
    assert len(world.calls("critic")) == 3


async def test_a_critique_that_keeps_finding_more_ends_at_four_rounds(world):
    await world.open()
    world.script |= {f"*/critic_all/{n}": critique(flag(f"Fault {n}"), resolved=[f"C{n - 1}"]) for n in range(1, 5)}
    world.script |= {
        "*/judge/*": judged("iterate"),
        "*/request_reader/*": [answer(target="plan", title="Mend it")],
        "*/critic_all/5": critique(resolved=["C4"]),
    }
    await world.start()
    await world.expect("has had all its rounds", "Fault 4")
    assert (len(world.calls("critic")), await world.label()) == (4, "waiting")
    await world.command("/revise do as C4 says")
    await world.expect("Confirm the plan", "Critique: 4 resolved")


async def test_a_plan_has_two_tiebreaks_and_what_one_settles_stays_settled(world):
    await world.open()
    world.script |= {
        "*/critic_all/1": critique(flag("One"), flag("Two")),
        "*/critic_all/*": critique(flag("One again", reopens="C1")),
        "*/judge/1": judged("tiebreak", contested="C1"),
        "*/judge/*": judged("tiebreak", contested="C2"),
        "*/advocate_plan/*": [answer(argument="It is simpler.")],
        "*/advocate_flag/*": [answer(argument="It is wrong.")],
        "*/tiebreaker/1": [answer(choice="plan", reason="Simple wins.")],
        "*/tiebreaker/2": [answer(choice="replan", reason="Use addition.")],
    }
    await world.start()
    assert "C1" not in await world.expect("C2 is contested, and this plan has had its 2 tiebreaks")
    assert all(text in world.prompt("1/critique/tiebreaker/1") for text in ("It is simpler.", "It is wrong."))
    assert "Plan afresh, by another approach. Use addition." in world.prompt("1/plan/planner/3")


async def test_a_flag_that_keeps_reopening_goes_to_the_tiebreaker_unasked(world):
    await world.open()
    world.script |= {
        "*/critic_all/*": critique(flag()),
        "*/judge/*": judged("iterate", resolved=[{"flag": "C1", "reason": "They are not."}]),
        "*/advocate_*/*": [answer(argument="I am right.")],
        "*/tiebreaker/1": [answer(choice="plan", reason="Floats need nothing.")],
    }
    await world.start()
    await world.expect("Critique: 1 overruled", "Tiebreaker: Floats need nothing.")
    assert (len(world.calls("critic")), len(world.calls("judge"))) == (3, 2)


async def test_light_has_one_critique_and_one_revision_and_prose_resolves_no_action(world):
    await world.open(STARRED, config='rigor = "light"')
    world.script |= {
        "*/critic_all/1": critique(flag(), actions=[action()]),
        "*/planner/2": revised("Any number.", resolutions="N1 is handled in Task 1."),
    }
    await world.start("arcus:afk")
    await world.expect("left a North Star action unresolved", "no well-formed entry")
    assert world.calls()[2:] == ["1/plan/planner/1", "1/critique/critic_all/1", "1/plan/planner/2"]


async def test_a_dangerous_action_called_advisory_blocks_the_tasks_and_the_review(world):
    await world.open(STARRED)
    in_the_code = action(target="calc/double.py", path="calc/double.py", start_line=2, category="Baselines")
    world.script |= {
        "*/critic_all/1": critique(actions=[action(question=7)]),
        "*/critic_all/2": critique(actions=[action()]),
        "*/critic_all/*": critique(actions=[]),
        "*/planner/2": revised("Large numbers.", resolutions=entry(type="add_gate")),
        "*/planner/3": revised("Any number.", resolutions=entry()),
        "*/reviewer_spec/1": [answer(findings=[], actions=[in_the_code])],
        "*/reviewer_*/*": [answer(findings=[], actions=[], fixed=["F1"])],
        "*/task_2/builder/1": calc.fix(),
    }
    await world.to_ready()
    assert "no question 7" in await world.refusals()
    assert "has the type add_gate, not change_plan" in world.prompt("1/plan/planner/3")
    assert "critical, spec, `calc/double.py:2`, round 1: fixed" in await world.file(".arcus/specs/1/review.md")


async def test_a_halt_waits_for_a_person_in_any_mode_before_anything_is_revised(world):
    await world.open(STARRED)
    halt = action(type="add_human_halt", severity="blocking", category="other")
    world.script |= {
        "*/critic_all/1": critique(actions=[action(target="the usual place")]),
        "*/critic_all/*": critique(actions=[]),
        "*/request_reader/*": [answer(target="plan", title="Take any number")],
        "*/planner/2": revised("Any number.", resolutions=entry()),
        "*/reviewer_spec/1": [answer(findings=[], actions=[halt | {"path": "calc/double.py", "start_line": 1}])],
        "*/reviewer_*/*": [answer(findings=[], actions=[])],
    }
    await world.start("arcus:afk")
    await world.expect("halts the run on N1", "no concrete target")
    assert len(world.calls("/planner")) == 1
    await world.command("/revise take any number")
    await world.expect("halts the run on F1, as it asks for a person")
    await world.command("/dismiss F1 I have looked")
    await world.expect("Ready for you to merge")


async def test_critical_work_needs_full_rigor_and_written_questions(world):
    await world.open(calc.FILES | {"NORTHSTAR.md": "Be exact.\n"}, config="north_star_critical = true")
    await world.command("/start rigor=light north_star_critical=false")
    await world.expect("`north_star_critical` cannot go with `rigor=light`")
    await world.command("/cancel")
    await world.expect("Cancelled")
    await world.command("/start")
    await world.expect("has no numbered questions", "## Questions\n\n1. ")
    assert not world.calls()

    await world.maintainer.commit_file("main", "NORTHSTAR.md", "\ufeff1) Is it exact?\r\n")
    world.script |= {"*/spec_writer/*": [calc.spec(small=calc.small())], "*/critic_*/*": critique(actions=[])}
    await world.command("/resume")
    await world.expect("Confirm the plan")
    assert "Is it exact?" in world.prompt("1/critique/critic_all/1")
