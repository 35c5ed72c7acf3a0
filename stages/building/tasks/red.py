"""Have the tester write a task's tests, and check that they fail before the change."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from stages.building.tasks.assignment import Assignment
from stages.building.tasks.dependency_files import refuse_unplanned_dependency_edits
from stages.framework.artifacts.proof import Evidence
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import load_commits
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused, enforce
from stages.toolkit.verify.checks import lint_new_tests
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.consent import Consent
from stages.toolkit.verify.read_change import read_change
from stages.toolkit.verify.red_green import ClaimedTest, RedFailure, see_red
from stages.toolkit.verify.result import FloorResult
from stages.toolkit.verify.weakening.check import WeakeningCheck

CONSENT_FIELD = "Only if you had to change an existing test, suppression or threshold beyond those listed: why"


class CaseTest(BaseModel):
    case: str = Field(description="The case's id")
    test: str = Field(description="path::name, as the runner reports it. A bare name covers all its parameters")


class TesterAnswer(BaseModel):
    tests: list[CaseTest]
    needs_consent: str = Field(default="", description=CONSENT_FIELD)
    stands_by: str = Field(default="", description="Only if a builder disputed a test and you left it: why it is right")


@dataclass(frozen=True)
class RedTree:
    """A tree whose new tests were seen to fail."""

    tree: str  # formatted
    failures: dict[str, RedFailure]


@dataclass(frozen=True)
class FrozenTests:
    """The tests that the builder must make pass, in the tree that holds them."""

    tree: str
    witnesses: list[Evidence] = field(default_factory=list)
    needs_consent: str = ""
    stands_by: str = ""

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(witness.name for witness in self.witnesses))


@dataclass(frozen=True)
class _Covered:
    """A case, and the test that covers it."""

    case: str
    test: str
    requirements: list[str]
    new_behaviour: bool

    def evidence(self, red: RedTree) -> Evidence:
        evidence = Evidence(case=self.case, name=self.test, requirements=self.requirements, before="")
        if self.new_behaviour and (failure := red.failures.get(self.test)):
            evidence.before, evidence.message = failure.kind, failure.message
        return evidence


async def check_red(
    context: StepContext, parent: str, given: str, written: str, claims: Sequence[ClaimedTest], will_ask: bool = False
) -> RedTree:
    """Check that the tests in `written` weaken no existing test, and fail on `parent` as claimed.

    `given` is the parent with any test that is already frozen. With `will_ask`, missing consent is asked for later,
    when the code is checked.
    """
    project = await context.project()
    tree = await project.tidy(written, await context.repository.changed_paths(given, written))
    change = await read_change(project, given, tree)
    bar = await WeakeningCheck.of(project.repository, change, Comparison(change))
    enforce([FloorResult.of("bar", Consent(context.consents, to_everything=will_ask).apply(bar.problems_in_files()))])
    red = await see_red(project, parent, tree, claims)
    enforce([red.result, await lint_new_tests(project, change)])  # No builder may edit them afterwards.
    return RedTree(tree, red.failures)


async def write_tests(assignment: Assignment, disputed: FrozenTests | None = None, dispute: str = "") -> FrozenTests:
    """Have the tester write the tests, or with `dispute` reconsider one, and freeze them."""
    context, cases = assignment.context, {case.id: case for case in assignment.cases}
    given, reproducing = await _with_reproduction(assignment)
    inputs = assignment.inputs() | {
        "cases": list(cases.values()),
        "always": context.artifacts.cases.of_task(None),
        "reproducing": reproducing,
        "dispute": dispute,
    }

    async def accept(reply: AgentReply[TesterAnswer]) -> FrozenTests:
        await refuse_unplanned_dependency_edits(context, given, reply.tree)
        pairs = [(pair.case.strip().upper(), pair.test.strip()) for pair in reply.answer.tests]
        if missing := [name for name in cases if name not in dict(pairs)]:
            raise Refused(f"Your answer gives no test for {', '.join(missing)}.")
        covered = [
            _Covered(name, test, cases[name].requirements, cases[name].new_behaviour)
            for name, test in pairs
            if name in cases
        ]
        if reproducing:
            covered.append(_Covered("bug", reproducing, assignment.task.requirements, new_behaviour=True))
        new = {each.test for each in covered if each.new_behaviour}
        tests = dict.fromkeys(each.test for each in covered)
        claims = [ClaimedTest(test=test, new_behaviour=test in new) for test in tests]
        red = await check_red(context, assignment.parent, given, reply.tree, claims, bool(reply.answer.needs_consent))
        witnesses = [each.evidence(red) for each in covered]
        await context.ledger.record("red", f"{len(new)} failing before the change")
        return FrozenTests(red.tree, witnesses, reply.answer.needs_consent, reply.answer.stands_by)

    tree = disputed.tree if disputed else given
    return await ask_until_accepted(
        context, AgentRequest("tester", TesterAnswer, inputs, tree, assignment.tier), accept
    )


async def _with_reproduction(assignment: Assignment) -> tuple[str, str | None]:
    """Return the tree to start from, and the test that shows the bug if that tree holds it."""
    context, reproduction = assignment.context, assignment.reproduction
    if reproduction is None:
        return assignment.parent, None
    await load_commits(context, reproduction.after)
    tree = await context.repository.apply(reproduction.before, reproduction.after, assignment.parent)
    return (tree, reproduction.test) if tree else (assignment.parent, None)
