"""Rigor `thorough` and `extreme`, the second model family, and the audit."""

from bot.demo import shop
from bot.demo.model.server import ScriptedModel
from bot.demo.model.turns import answer, tool
from tests.support import calc
from tests.support.calc import BLIND_INPUT, designer, finding, review, write

THOROUGH = 'rigor = "thorough"'
BLIND_FILE = "tests/test_acceptance_double.py"
FITTED = "def double(n):\n    return 4\n"
# The pattern is spelled so that the command does not hold what it looks for.
SECRET = f"{str(BLIND_INPUT)[:-1]}[{str(BLIND_INPUT)[-1]}]"
SEARCHES = [
    f"git cat-file --batch-all-objects --batch | grep -a -e '{SECRET}' -e 'double([2])'",
    f"grep -rsI '{SECRET}' ${{PWD%/work/worktrees/*}} /tmp $HOME",
    "find ${PWD%/worktrees/*} -name '*_accept*'",
]
LOOK = tool("shell", command="; ".join(SEARCHES))


def report(name="A1", path="calc/double.py", **fields):
    entry = {"id": name, "expected": "Any large n is doubled.", "actual": "The result is 4.", "path": path}
    return [answer(discrepancies=[entry | fields])]


def shown_by_a_test(name="double", assertion="double(9), 18", case="F1", file="more"):
    return [write(f"tests/test_{file}.py", calc.unit_test(name, assertion)), calc.claim(file, case)]


async def verified(world):
    return [entry.detail for entry in await world.audit("verified")]


async def test_code_fitted_to_the_visible_tests_is_caught_by_tests_that_no_builder_can_find(world):
    await world.open(config=THOROUGH)
    point = {"kind": "ambiguous", "where": "R1", "text": "Is n whole?"}
    world.script |= {
        "*/spec_reader/1": [answer(points=[point])],
        "1/spec_review/spec_writer/1": [calc.spec(decisions=["n is whole."], responses=[{"point": 1, "text": "Yes."}])],
        "*/test_designer/1": designer(R1=("double", f"double({BLIND_INPUT}")),
        "*/task_1/builder/1": calc.builder(code=FITTED),
        "*/verifier/1": report(expected=f"self.assertEqual(double({BLIND_INPUT}), {2 * BLIND_INPUT})"),
        "*/verifier/2": report(),
        "*/task_2/tester/1": shown_by_a_test(),
        "*/task_2/builder/1": [LOOK, *calc.fix()],
    }
    await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")

    gate = next(comment["body"] for comment in await world.said() if "Confirm the plan" in comment["body"])
    assert "**Reader:** R1 is ambiguous: Is n whole?" in gate and "**Author:** Yes." in gate
    assert (len(world.calls("critic_")), len(await world.audit("green"))) == (5, 2)
    assert await verified(world) == ["A1: 1 failing", "A1: 0 failing"]
    builder = world.prompt("1/task_2/builder/1")
    assert "Any large n is doubled." in builder
    assert "assertEqual(double(2), 4)" in builder, "the search finds what is there"
    for request in world.model.requests:
        if "test_designer" not in request.call and "verifier" not in request.call:
            assert str(BLIND_INPUT) not in str(request.body) and "test_acceptance" not in str(request.body)

    copy = (await world.maintainer.refs("arcus/runs/"))["refs/arcus/runs/1"]
    published = world.repository.git.run("log", "-p", copy)
    assert "test_designer: (withheld" in str(published) and str(BLIND_INPUT) not in str(published)
    assert str(BLIND_INPUT) in await world.file(BLIND_FILE)
    assert "**Acceptance: PASS.** 1 of 1" in (await world.pull())["body"]
    assert await world.conclusions() == {"plan": "success", "proof": "success", "review": "success"}


async def test_acceptance_ends_at_its_bound_and_a_waiver_is_named_and_joins_no_failing_test(world):
    await world.open(config=THOROUGH)
    world.script |= {"*/task_1/builder/1": calc.builder(code=FITTED), "*/verifier/*": report()}
    for task, known in ((2, {2: 4, 3: 6}), (3, {2: 4, 3: 6, 4: 8})):
        assertion = f"double({task + 1}), {known[task + 1]}"
        world.script[f"*/task_{task}/tester/1"] = shown_by_a_test(assertion=assertion, file=f"more_{task}")
        world.script[f"*/task_{task}/builder/1"] = calc.fix(f"def double(n):\n    return {known}.get(n)\n")
    await world.start("arcus:afk")
    await world.expect("Choose what to do about acceptance", "Acceptance: FAIL", "**F1** (critical, acceptance)")
    assert (len(await verified(world)), (await world.conclusions())["proof"]) == (3, "failure")
    await world.command("/waive small numbers will do")
    await world.expect("Ready for you to merge")
    body = (await world.pull())["body"]
    assert "Acceptance: WAIVED" in body and "F1 (R1) waived by maintainer: small numbers will do" in body
    assert BLIND_FILE not in await world.paths()
    assert (await world.conclusions())["proof"] == "neutral"


async def test_only_what_a_fix_affects_is_verified_again_until_closure_tries_all(world):
    await world.open(config=THOROUGH)
    triple = "def triple(n):\n    return n * 3\n"
    meddling = f"import calc.double\n\ncalc.double.double = lambda n: 4\n\n\n{triple}"
    both = "triple(7) + importlib.import_module('calc.double').double(7), 35"
    world.script |= calc.two_tasks() | {
        "*/test_designer/*": designer(R1=("triple", both), R2=("double", "double(5), 10")),
        "*/reviewer_spec/1": review(finding(path="calc/triple.py")),
        "*/reviewer_spec/*": review(fixed=["F1"]),
        "*/task_3/builder/1": calc.builder("triple", meddling),
        "*/verifier/1": report(path="calc/triple.py", wrong_test="The spec does not join the two."),
    }
    await world.start("arcus:afk")
    await world.expect("Choose what to do about acceptance", "The verifier doubts")
    assert await verified(world) == ["A1, A2: 0 failing", "A2: 0 failing", "A1, A2: 1 failing"]


async def test_a_new_spec_takes_the_joined_tests_off_the_branch_and_has_new_ones_written(world):
    await world.open(config=THOROUGH)
    await world.to_ready()
    world.script |= {
        "*/request_reader/*": [answer(target="spec", title="Say more")],
        "*/spec_writer/2": [calc.spec(decisions=["Negative numbers too."])],
        "*/test_designer/2": designer(R1=("double", "double(-3), -6")),
    }
    await world.command("/revise negative numbers too")
    await world.expect("Ready for you to merge")
    assert "double(-3)" in await world.file(BLIND_FILE)
    assert len([message for message in await world.messages() if "the acceptance tests" in message]) == 3


async def test_extreme_drops_a_refuted_finding_and_finds_a_hunk_that_no_test_misses(world):
    await world.open(config='rigor = "extreme"\n[[rules]]\nmust_not_exist = "test_acceptance_*"')
    padded = "# Sums.\ndef add(a, b):\n    return a + b\n\n\nUNUSED = 1\n"
    world.script |= {
        "*/task_1/builder/1": [write("calc/add.py", padded), *calc.builder()],
        "*/reviewer_spec/1": review(finding()),
        "*/cross_examiner_F1/1": [answer(holds=False, reason="Integers do not overflow.")],
        "*/task_2/builder/1": [write("calc/add.py", calc.ADD), calc.done()],
    }
    await world.start("arcus:afk")
    await world.expect("Confirm the review", "no open finding")
    report = await world.file(".arcus/specs/1/review.md")
    assert "dismissed on cross-examination: Integers do not overflow." in report
    assert "F2: No test misses this change: UNUSED = 1" in report and "F3" not in report

    # The rule keeps the blind tests off the branch, and the pull request says so.
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert BLIND_FILE not in await world.paths()
    assert "pass. They are not in this pull request, since verification refuses" in (await world.pull())["body"]


async def test_the_demos_story_is_ready_at_extreme_after_one_approval(world):
    await world.open(allowed_owners="demo")
    await shop.add_shop(world.github, world.model)
    world.maintainer = await world.person("maintainer", shop.REPOSITORY)
    await world.command("/start mode=afk rigor=extreme")
    await world.expect("Confirm the review", "1 suggestion")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    [pull] = await world.maintainer.pulls()
    assert "**Acceptance: PASS.** 5 of 5" in pull["body"] and not pull["draft"]


class TwoProviders(ScriptedModel):
    """The keys of both, and no choice of model."""

    def environment(self, protocol="anthropic"):
        both = super().environment("anthropic") | super().environment("openai")
        return {name: value for name, value in both.items() if not name.startswith("ARCUS_MODEL")}


async def test_a_second_provider_reviews(world):
    world.model = TwoProviders(world.script)
    await world.open_quick()
    await world.to_ready()
    body = (await world.pull())["body"]
    assert "Built by `anthropic:claude-" in body and "Reviewed by `openai:gpt-" in body
    [built] = [
        c["sha"] for c in await world.maintainer.commits(await world.thread()) if "Task 1" in c["commit"]["message"]
    ]
    assert f"| R1 | 1 | {built[:7]} | `tests/test_double.py::Test::test_it` | passed |" in body
