"""Turn the story into numbered requirements. For a small change, the same answer holds its one task and its cases."""

from pydantic import BaseModel, Field

from stages.building.tasks.docs_only import only_docs
from stages.framework.artifacts.markdown_sections import Line, Name, Prose
from stages.framework.artifacts.plan import PLAN, Plan, ProofKind, Task
from stages.framework.artifacts.spec import SPEC, Spec, SpecContent
from stages.framework.artifacts.test_plan import TEST_PLAN, Case, CasePlan
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.children import MAX_DEPTH
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.planning.prompt_inputs import keeping_fix_tasks, planning_inputs


class SmallChange(BaseModel):
    description: Prose
    files: list[Name] = Field(min_length=1, max_length=6, description="Every file that it changes, tests included")
    cases: list[Case] = Field(default=[], description="All with task 1. None if no behaviour changes")
    changes_expectations: list[Name] = Field(default=[], description="Existing tests that must change")
    risks: list[Line] = []


class SpecAnswer(SpecContent):
    small: SmallChange | None = None
    several: bool = False


async def run(context: StepContext) -> Outcome:
    # The quick route has no critique, so a story that needs one may not take it.
    challenged = context.run.options.north_star_critical or bool(context.artifacts.critique.blockers())
    may_be_small = context.rigor.allows_quick and not challenged
    may_be_several = (
        context.run.requested.depth < MAX_DEPTH and not context.run.on_pull_request and PLAN not in context.artifacts
    )
    inputs = await planning_inputs(context) | {
        "previous_spec": context.artifacts.text(SPEC),
        "may_be_small": may_be_small,
        "may_be_several": may_be_several,
        "points": {},
    }

    async def accept(reply: AgentReply[SpecAnswer]) -> Outcome:
        spec = Spec(**dict(reply.answer), grounded_on=context.branch.head)
        if reply.answer.several and may_be_several:
            return await check_outcome(context, Outcome("several", {SPEC: spec.render()}))
        if reply.answer.small is None or not may_be_small:
            return await check_outcome(context, Outcome(artifacts={SPEC: spec.render()}))
        return await check_outcome(
            context, await _small(context.with_artifacts({SPEC: spec.render()}), reply.answer.small)
        )

    return await ask_until_accepted(context, AgentRequest("spec_writer", SpecAnswer, inputs), accept)


async def _small(context: StepContext, change: SmallChange) -> Outcome:
    """Return the outcome for the quick route: the spec, a plan of one task, and that task's cases."""
    spec = context.artifacts.spec
    cases = CasePlan(cases=[]).joined_by([case.model_copy(update={"task": 1}) for case in change.cases])
    task = Task(
        number=1,
        title=spec.title,
        description=change.description,
        requirements=[requirement.id for requirement in spec.requirements],
        files=change.files,
        weight="light",
        proof=_proof_kind(spec, change),
    )
    plan = Plan(approach="", tasks=[task], changes_expectations=change.changes_expectations, risks=change.risks)
    artifacts = {SPEC: spec.render(), TEST_PLAN: cases.render()}
    artifacts |= context.artifacts.with_plan(keeping_fix_tasks(context, plan))
    head = await commit_specs(context.with_artifacts(artifacts), "add the spec", route="quick")
    name = "docs_only" if only_docs(change.files) and not change.changes_expectations else "small"
    return Outcome(name, artifacts, head=head, open_questions=len(spec.questions))


def _proof_kind(spec: Spec, change: SmallChange) -> ProofKind:
    if change.cases:
        return "test"
    return "unchanged" if spec.kind in ("refactor", "docs") else "manual"
