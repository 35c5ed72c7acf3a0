"""Floors on a campaign's artifacts and on its children."""

import re

from stages.framework.artifacts.brief import DESIGN, PRP
from stages.framework.artifacts.markdown_sections import Section
from stages.framework.runtime.children import child_runs, undelivered
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.floor import floor
from stages.toolkit.verify.result import Problem


def _sections(text: str) -> dict[str, str]:
    return {section.title.lower(): section.prose for section in Section.of(text).split(2)[1]}


def _unless(conditions: dict[str, object]) -> list[Problem]:
    """Return a problem for each message whose condition is false."""
    return [Problem(message=message) for message, holds in conditions.items() if not holds]


@floor
async def has_scenarios(context: StepContext) -> list[Problem]:
    brief = context.artifacts.brief
    ids = [scenario.id for scenario in brief.scenarios]
    return _unless(
        {
            "The brief has no summary.": brief.summary,
            "The brief has no scenario.": ids or brief.questions,  # they may depend on the answers
            "Two scenarios have the same id.": len(set(ids)) == len(ids),
        }
    )


@floor
async def design_complete(context: StepContext) -> list[Problem]:
    sections = _sections(context.artifacts.text(DESIGN))
    return _unless(
        {
            "The design has no Overview.": sections.get("overview"),
            "The design has no Components.": sections.get("components"),
            "The Diagram is not a Mermaid C4 diagram.": re.search(r"mermaid\s+C4\w+\s+\S", sections.get("diagram", "")),
            "The design has no Decision records.": sections.get("decision records"),
        }
    )


@floor
async def prp_complete(context: StepContext) -> list[Problem]:
    sections = _sections(context.artifacts.text(PRP))
    validated = re.findall(r"\bS\d+\b", sections.get("validation", "").upper())
    parts = {
        f"The PRP has no {name}.": sections.get(name.lower()) for name in ("Goal", "Reason", "Context", "Approach")
    }
    return _unless(
        parts | {f"The Validation leaves out {name}.": name in validated for name in context.artifacts.scenarios}
    )


@floor
async def children_cover_scenarios(context: StepContext) -> list[Problem]:
    """The slices are complete, can be ordered, and cover every scenario.

    Sub-issues that people wrote are not checked: a cycle among them holds up only its members.
    """
    campaign = context.artifacts.campaign
    if any(child.issue for child in campaign.children):
        return []
    keys = [child.key for child in campaign.children]
    covered = {name for child in campaign.children for name in child.scenarios}
    stuck = ", ".join(str(child.key) for child in campaign.ordered()[1])
    conditions: dict[str, object] = {"Two slices have the same key.": len(set(keys)) == len(keys)}
    conditions[f"The blockers of slices {stuck} form a cycle."] = not stuck
    for child in campaign.children:
        conditions[f"Slice {child.key} has no criteria."] = child.criteria
        conditions[f"Slice {child.key} is blocked by one that does not exist."] = set(child.blocked_by) <= set(keys)
    conditions |= {
        f"No slice completes {name}.": name in covered or campaign.left_out for name in context.artifacts.scenarios
    }
    return _unless(conditions)


@floor
async def children_delivered(context: StepContext) -> list[Problem]:
    campaign = context.artifacts.campaign
    missing = undelivered(campaign, await child_runs(context.children, context.run, campaign))
    return [Problem(message=f"“{child.title}” is not delivered.") for child in missing]
