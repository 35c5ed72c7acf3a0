"""The messages of a campaign: its gates, its graph, its children's issues, and problems with its children."""

import re

from bot.messages.plan import question_text
from bot.messages.run_view import RunView
from handlers.events import START_LABEL
from stages.framework.artifacts.campaign import MAX_CHILDREN, CampaignChild
from stages.framework.artifacts.markdown_sections import Section, blocks, bullets, folded
from stages.framework.artifacts.proof import Discovery
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import Gate, GateBody
from stages.framework.engine.properties import has_released_children
from stages.framework.runtime.children import ChildState, child_state, issue_of
from stages.toolkit.base.untrusted import code, fenced, inert, inline, shorten_markdown

LISTED = 10
_MARKS: dict[ChildState, str] = {
    "not started": "⬜",
    "working": "⏳",
    "waiting": "✋",
    "blocked": "⛔",
    "ready": "🟢",
    "delivered": "✅",
    "lost": "❌",
}
_LANDINGS = {
    "direct": "Each child opens its own pull request, and starts once you have merged its blockers.",
    "stack": "The children's pull requests form a chain, which you merge from the bottom.",
    "deep": "I merge green children into this branch, and you merge this one pull request at the end.",
}


def campaign_gate(view: RunView, gate: Gate, wait_id: str) -> str:
    questions, document = view.artifacts.open_questions, gate.shows[0]
    title, body = _title_and_body(view, gate)
    if questions:
        approve = f"`/approve` takes the recommended answers · `/answer {min(questions)}: b` chooses otherwise"
    else:
        approve = "`/approve` goes on (recommended)"
    return blocks(
        f"### {title}",
        body,
        view.artifacts.setup.render() if gate.releases_children else "",
        *(question_text(number, question) for number, question in questions.items()),
        f"**Reply:** {approve} · `/revise …` changes it · `/ask …` · `/cancel`",
        folded(f"All of {document}", inert(view.artifacts.text(document))),
        " · ".join(filter(None, [view.links(document), f"id `{wait_id}`"])),
    )


def _title_and_body(view: RunView, gate: Gate) -> tuple[str, str]:
    artifacts = view.artifacts
    if gate.body is GateBody.INTERVIEW_ROUND:
        summary = inert(shorten_markdown(artifacts.brief.summary, 700))
        return f"Choose: round {artifacts.brief.round} of the {gate.subject}", summary
    if gate.body is GateBody.CHILD_TABLE:
        return f"Confirm the {len(artifacts.campaign.children)} {gate.subject}", _child_table(view)
    _, sections = Section.of(artifacts.text(gate.shows[0])).split(2)
    opening = sections[0].prose if sections else ""
    return f"Confirm the {gate.subject}", inert(shorten_markdown(opening, 1200))


def _child_table(view: RunView) -> str:
    campaign = view.artifacts.campaign
    rows = ["| Child | Blocked by | Mode |", "|---|---|---|"]
    for child in campaign.children[:LISTED]:
        name = f"#{child.issue}" if child.issue else inline(child.title)
        blockers = ", ".join(map(str, child.blocked_by))
        rows.append(f"| {child.key}. {name} | {blockers} | `{child.mode}` |")
    if unlisted := campaign.children[LISTED:]:
        rows.append(f"| and {len(unlisted)} more | | |")
    total = campaign.share_usd * len(campaign.children)
    return blocks(
        "\n".join(rows),
        f"**Landing:** `{campaign.landing}`. {_LANDINGS[campaign.landing]}",
        f"**Budget:** ${total:g} in all, ${campaign.share_usd:g} for each.",
    )


def children_status(view: RunView) -> str:
    """The children as a graph and a task list. On a server with no sub-issues, only the list links them."""
    run, campaign = view.run, view.artifacts.campaign
    filed = [(child, issue) for child in campaign.wanted() if (issue := issue_of(run, child))]
    if not filed or not has_released_children(run):
        return ""
    keys = {child.key for child, _ in filed}
    graph, tasks = ["graph LR"], []
    for child, issue in filed:
        phase = child_state(view.children.get(child.key))
        words = " ".join(re.findall(r"\w+", child.title))[:40]  # nothing that Mermaid could take for syntax
        graph.append(f'  c{child.key}["{_MARKS[phase]} {issue}: {words}"]')
        graph += [f"  c{blocker} --> c{child.key}" for blocker in child.blocked_by if blocker in keys]
        box = "[x]" if phase == "delivered" else "[ ]"
        tasks.append(f"{box} #{issue} {inline(child.title)}: {phase}")
    total = view.usage.cost_usd + view.children_usd
    return blocks(fenced("\n".join(graph), "mermaid"), bullets(tasks), f"Total cost, with the children: ${total:.2f}")


def child_issue(view: RunView, child: CampaignChild, filed: dict[str, int]) -> str:
    blockers = ", ".join(f"#{filed[f'child-{key}']}" for key in child.blocked_by if f"child-{key}" in filed)
    part_of = f"Part of #{view.run.number}, which starts it automatically."
    return blocks(
        inert(child.description),
        f"**Criteria**\n{bullets(map(inline, child.criteria))}",
        f"{part_of} Blocked by {blockers}." if blockers else part_of,
    )


def discovered_issue(run: Checkpoint, discovery: Discovery, _: dict[str, int]) -> str:
    return blocks(
        inert(discovery.description),
        f"I came across this while working on #{run.number}, part of #{run.parent}, and have not taken it up. "
        f"If you agree that it should be done, add the label `{START_LABEL}`.",
    )


def campaign_problems(view: RunView) -> dict[str, str]:
    """A comment for each problem with the children, under a name that keeps it from being posted twice."""
    run, campaign = view.run, view.artifacts.campaign
    found = {}
    for child in campaign.wanted():
        child_run = view.children.get(child.key)
        if child_run and child_state(child_run) == "lost":
            found[f"lost-{child_run.number}-{child_run.attempt}"] = _lost_child(view, child, child_run)
    _, in_a_cycle = campaign.ordered(view.children)
    if in_a_cycle:
        stuck = ", ".join(f"#{issue_of(run, child)}" for child in in_a_cycle)
        found["cycle"] = blocks(
            "### Choose: the blockers form a cycle",
            f"None of {stuck} can start. The other children go on.",
            "**Reply** `/start` on one of them to break the cycle, or `/waive reason` here to go on without them.",
        )
    if campaign.left_out:
        found["left-out"] = blocks(
            f"A campaign has {MAX_CHILDREN} children at most. Those go on, and these {len(campaign.left_out)} are left "
            "out. Give them a campaign of their own afterwards.",
            bullets(map(inline, campaign.left_out)),
        )
    return found


def _lost_child(view: RunView, child: CampaignChild, child_run: Checkpoint) -> str:
    dependants = [other for other in view.artifacts.campaign.wanted() if child.key in other.blocked_by]
    held_up = ", ".join(f"#{issue_of(view.run, other)}" for other in dependants)
    consequence = f"That holds up {held_up}. The others go on." if dependants else "The others go on."
    return blocks(
        f"### Choose: #{child_run.number} will not be delivered",
        f"It ended because {inline(child_run.ended_because)}. {consequence}",
        f"**Reply** `/start` on #{child_run.number} to try it again (recommended), "
        "or `/waive reason` here to go on without it.",
    )


def branch_restored(name: str) -> str:
    return (
        f"The campaign's branch {code(name)} was deleted. I have restored it and reopened the pull requests that this "
        "closed, and the children go on. To end the campaign, say `/cancel`."
    )


def merge_refused(branch: str, cause: str) -> str:
    return f"GitHub does not let me merge this into {code(branch)}: {inline(cause)} Fix that, or merge it yourself."
