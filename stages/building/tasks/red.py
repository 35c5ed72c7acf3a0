"""The tester writes the task's tests, and Arcus sees them fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from stages.building.tasks.assignment import Assignment
from stages.building.tasks.dependency_files import refuse_unplanned_dependency_edits
from stages.framework.artifacts.proof import Evidence
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import recover
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused, enforce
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


async def check_red(
    context: StepContext, parent: str, given: str, written: str, claims: Sequence[ClaimedTest], will_ask: bool = False
) -> RedTree:
    """`given` is the parent with any test that is frozen already. With `will_ask`, consent is asked for at green."""
    project = await context.project()
    tree = await project.tidy(written, await context.repository.changed_paths(given, written))
    change = await read_change(project, given, tree)
    bar = await WeakeningCheck.of(project.repository, change, Comparison(change))
    enforce([FloorResult.of("bar", Consent(context.consents, to_everything=will_ask).apply(bar.problems_in_files()))])
    red = await see_red(project, parent, tree, claims)
    enforce([red.result])
    return RedTree(tree, red.failures)


async def write_tests(assignment: Assignment, disputed: FrozenTests | None = None, dispute: str = "") -> FrozenTests:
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
        shown = [
            (name, test, cases[name].requirements, cases[name].new_behaviour) for name, test in pairs if name in cases
        ]
        shown += [("bug", reproducing, assignment.task.requirements, True)] if reproducing else []
        new = {test for _, test, _, new_behaviour in shown if new_behaviour}
        claims = [ClaimedTest(test=test, new_behaviour=test in new) for test in dict.fromkeys(row[1] for row in shown)]
        red = await check_red(context, assignment.parent, given, reply.tree, claims, bool(reply.answer.needs_consent))
        witnesses = [
            _witness(name, test, requirements, red.failures.get(test) if new_behaviour else None)
            for name, test, requirements, new_behaviour in shown
        ]
        await context.ledger.record("red", f"{len(new)} failing before the change")
        return FrozenTests(red.tree, witnesses, reply.answer.needs_consent, reply.answer.stands_by)

    tree = disputed.tree if disputed else given
    return await ask_until_accepted(
        context, AgentRequest("tester", TesterAnswer, inputs, tree, assignment.tier), accept
    )


def _witness(case: str, test: str, requirements: list[str], failure: RedFailure | None) -> Evidence:
    before, message = (failure.kind, failure.message) if failure else ("", "")
    return Evidence(case=case, name=test, requirements=requirements, before=before, message=message)


async def _with_reproduction(assignment: Assignment) -> tuple[str, str | None]:
    context, reproduction = assignment.context, assignment.reproduction
    if reproduction is None:
        return assignment.parent, None
    await recover(context, reproduction.after)
    tree = await context.repository.apply(reproduction.before, reproduction.after, assignment.parent)
    return (tree, reproduction.test) if tree else (assignment.parent, None)
