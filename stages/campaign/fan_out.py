"""Cut the work into children, or adopt the sub-issues that people have written. The publisher files new ones."""

import re

from pydantic import BaseModel, Field

from stages.campaign.design_record import draft_description
from stages.framework.artifacts.brief import BRIEF_MD, DESIGN, PRP
from stages.framework.artifacts.campaign import MAX_CHILDREN, Campaign, CampaignChild, Slice
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import StartOptions
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.children import SubIssue
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.toolkit.base.untrusted import clean, redact


class Slices(BaseModel):
    slices: list[Slice] = Field(min_length=1)


async def run(context: StepContext) -> Outcome:
    artifacts = context.artifacts
    if written := await context.children.sub_issues(context.run.number):
        return await _outcome(context, _adopt_sub_issues(context, written))

    async def accept(reply: AgentReply[Slices]) -> Outcome:
        return await check_outcome(
            context, await _outcome(context, [CampaignChild(**dict(each)) for each in reply.answer.slices])
        )

    inputs = {
        "documents": artifacts.documents(BRIEF_MD, DESIGN, PRP, SPEC),
        "scenarios": artifacts.scenarios,
        "requests": artifacts.requests,
        "previous_slices": artifacts.campaign.children,
    }
    return await ask_until_accepted(context, AgentRequest("slicer", Slices, inputs), accept)


async def _outcome(context: StepContext, children: list[CampaignChild]) -> Outcome:
    run, artifacts = context.run, context.artifacts
    order, stuck = Campaign(children=children).ordered()
    kept = {child.key for child in (order + stuck)[:MAX_CHILDREN]}  # in this order, so that none loses a blocker
    campaign = Campaign(
        children=[child for child in children if child.key in kept],
        left_out=[child.title for child in children if child.key not in kept],
        landing=run.requested.landing or artifacts.config.landing,
        share_usd=round(min(run.options.budget_usd, context.budget_cap_usd / len(kept)), 2),
    )
    outputs = campaign.artifacts() | draft_description(artifacts.summary)
    head = await commit_specs(context.with_artifacts(outputs), "cut the work into children")
    name = "deep" if campaign.landing == "deep" else "done"
    return Outcome(name, outputs, head=head, open_questions=len(artifacts.open_questions))


def _adopt_sub_issues(context: StepContext, issues: list[SubIssue]) -> list[CampaignChild]:
    """Return a child for each sub-issue. They run in order, unless people have linked what blocks what."""
    keys = {issue.number: key for key, issue in enumerate(issues, 1)}
    linked = any(number in keys for issue in issues for number in issue.blocked_by)

    def blockers(key: int, issue: SubIssue) -> list[int]:
        if linked:
            return [keys[number] for number in issue.blocked_by if number in keys]
        return [key - 1] if key > 1 else []

    return [
        CampaignChild(
            key=key,
            issue=issue.number,
            title=redact(issue.title).strip() or f"Issue {issue.number}",
            description=redact(clean(issue.body)),
            criteria=[],
            scenarios=[],
            blocked_by=blockers(key, issue),
            options=_own_options(context, issue),
        )
        for key, issue in enumerate(issues, 1)
    ]


def _own_options(context: StepContext, issue: SubIssue) -> StartOptions:
    """Read a sub-issue's mode and rigor from a label such as `arcus:afk`, or a line such as `rigor: thorough`."""
    options = {"mode": context.run.options.mode}
    for name, values in (("mode", context.manifest.mode), ("rigor", context.manifest.rigor)):
        written = re.findall(rf"(?im)^[\s*-]*{name}\**\s*[:=][\s*`]*(\w+)", clean(issue.body))
        labelled = [label.removeprefix("arcus:") for label in issue.labels if label.startswith("arcus:")]
        if chosen := [value for value in map(str.lower, labelled + written) if value in values]:
            options[name] = chosen[0]
    return StartOptions.model_validate(options)
