"""Decide which children start next, on which branch, and with which options and story. These functions are pure."""

from collections.abc import Mapping

from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.brief import BRIEF, DESIGN
from stages.framework.artifacts.campaign import Campaign, CampaignChild
from stages.framework.artifacts.markdown_sections import blocks, bullets
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.params import StartOptions
from stages.framework.runtime.children import child_state
from stages.toolkit.base.untrusted import shorten_markdown

DESIGN_BYTES = 20_000


def startable(campaign: Campaign, runs: Mapping[int, Checkpoint], base: str) -> list[tuple[CampaignChild, str]]:
    """Return each child that may start now, with the branch that it starts from and targets."""
    order, _ = campaign.ordered(runs)
    states = {child.key: child_state(runs.get(child.key)) for child in campaign.wanted()}
    stacked = campaign.landing == "stack"
    enough = ("delivered", "ready") if stacked else ("delivered",)
    free = [
        child
        for child in order
        if states[child.key] == "not started"
        and all(states.get(key, "delivered") in enough for key in child.blocked_by)
    ]
    if not stacked:
        return [(child, base) for child in free]
    # A stack grows by one child at a time, on top of the latest open one.
    live = [run for run in runs.values() if not run.ended]
    top = max(live, key=lambda run: run.started_at, default=None)
    if top is None:
        return [(child, base) for child in free[:1]]
    below = top.branch.name if top.branch and child_state(top) == "ready" else None
    return [(child, below) for child in free[:1] if below]


def to_retarget(runs: Mapping[int, Checkpoint]) -> list[tuple[Checkpoint, str]]:
    """Return each open child of a stack whose base has been merged, with the branch that it must now target."""
    landed = {
        run.branch.name: run.branch.base for run in runs.values() if run.branch and child_state(run) == "delivered"
    }
    return [
        (run, landed[run.branch.base])
        for run in runs.values()
        if run.branch and not run.ended and run.branch.base in landed
    ]


def child_options(run: Checkpoint, artifacts: Artifacts, child: CampaignChild, base: str) -> StartOptions:
    """Return the options for a child's run, which starts from the branch `base`."""
    campaign = artifacts.campaign
    assert run.branch
    is_stacked = campaign.landing == "stack" and base != run.branch.base
    return StartOptions(
        parent=run.number,
        depth=run.requested.depth + 1,
        base=base,
        mode=child.mode,
        rigor=child.options.rigor or run.options.rigor,
        budget_usd=campaign.share_usd,
        # What builds on a compound child needs all of it on one branch.
        landing="direct" if campaign.landing == "direct" else "deep",
        stacked_on=base if is_stacked else None,
        north_star_critical=run.options.north_star_critical or None,
    )


def child_story(run: Checkpoint, artifacts: Artifacts, child: CampaignChild) -> str:
    """Write a child's story from the approved documents. Its issue is not used, since that can be edited later."""
    scenarios = [f"{name}: {text}" for name, text in artifacts.scenarios.items() if name in child.scenarios]
    others = [other.title for other in artifacts.campaign.wanted() if other.key in child.blocked_by]
    decisions = artifacts.brief.decisions if BRIEF in artifacts else artifacts.spec.decisions + artifacts.spec.seams
    sections = {
        "Criteria": bullets(child.criteria),
        "Scenarios that must have a passing test when this is done": bullets(scenarios),
        "Already built": bullets(others),
        "Out of scope": bullets((artifacts.brief if BRIEF in artifacts else artifacts.spec).out_of_scope),
        f"Decided for the whole of “{run.title}”, of which this is only one part": bullets(decisions),
        "The design of the whole": shorten_markdown(artifacts.text(DESIGN), DESIGN_BYTES),
    }
    return blocks(f"# {child.title}", child.description, *(f"## {k}\n\n{v}" for k, v in sections.items() if v)) + "\n"
