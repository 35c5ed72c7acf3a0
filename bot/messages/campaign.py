"""A campaign in words: its gates, its graph, its children's issues, and what has gone wrong with them."""

import re

from bot.messages.plan import question_text
from bot.messages.run_view import RunView
from handlers.events import START_LABEL
from stages.framework.artifacts.campaign import MAX_CHILDREN, Child
from stages.framework.artifacts.outline import Section, blocks, bullets, folded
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
    artifacts, questions = view.artifacts, view.artifacts.open_questions
    shown = gate.shows[0]
    whole = folded(f"All of {shown}", inert(artifacts.text(shown)))
    if gate.body is GateBody.INTERVIEW_ROUND:
        title, body = (
            f"Choose: round {artifacts.brief.round} of the {gate.subject}",
            inert(shorten_markdown(artifacts.brief.summary, 700)),
        )
    elif gate.body is GateBody.CHILD_TABLE:
        title, body = f"Confirm the {len(artifacts.campaign.children)} {gate.subject}", _children(view)
    else:
        opening = next((part.prose for part in Section.of(artifacts.text(shown)).split(2)[1]), "")
        title, body = f"Confirm the {gate.subject}", inert(shorten_markdown(opening, 1200))
    ways = (
        ["`/approve` takes the recommended answers", f"`/answer {min(questions)}: b` chooses otherwise"]
        if questions
        else ["`/approve` goes on (recommended)"]
    )
    return blocks(
        f"### {title}",
        body,
        *(question_text(number, question) for number, question in questions.items()),
        f"**Reply:** {' · '.join(ways)} · `/revise …` changes it · `/ask …` · `/cancel`",
        whole,
        " · ".join(filter(None, [view.links(shown), f"id `{wait_id}`"])),
    )


def _children(view: RunView) -> str:
    campaign = view.artifacts.campaign
    rows = [
        f"| {child.key}. {f'#{child.issue}' if child.issue else inline(child.title)} "
        f"| {', '.join(map(str, child.blocked_by))} | `{child.mode}` |"
        for child in campaign.children[:LISTED]
    ]
    more = len(campaign.children) - LISTED
    total = campaign.share_usd * len(campaign.children)
    return blocks(
        "\n".join(
            [
                "| Child | Blocked by | Mode |",
                "|---|---|---|",
                *rows,
                *([f"| and {more} more | | |"] if more > 0 else []),
            ]
        ),
        f"**Landing:** `{campaign.landing}`. {_LANDINGS[campaign.landing]}",
        f"**Budget:** ${total:g} in all, ${campaign.share_usd:g} for each.",
    )


def children_status(view: RunView) -> str:
    """The graph, and a task list, which is also what links the children where the server has no sub-issues."""
    run, campaign = view.run, view.artifacts.campaign
    filed = [(child, issue) for child in campaign.wanted() if (issue := issue_of(run, child))]
    if not filed or not has_released_children(run):
        return ""
    keys, graph, tasks = {child.key for child, _ in filed}, ["graph LR"], []
    for child, issue in filed:
        phase = child_state(view.children.get(child.key))
        words = " ".join(re.findall(r"\w+", child.title))[:40]  # nothing that Mermaid could take for syntax
        graph.append(f'  c{child.key}["{_MARKS[phase]} {issue}: {words}"]')
        graph += [f"  c{blocker} --> c{child.key}" for blocker in child.blocked_by if blocker in keys]
        tasks.append(f"[{'x' if phase == 'delivered' else ' '}] #{issue} {inline(child.title)}: {phase}")
    total = view.usage.cost_usd + view.children_usd
    return blocks(fenced("\n".join(graph), "mermaid"), bullets(tasks), f"Total cost, with the children: ${total:.2f}")


def child_issue(view: RunView, child: Child, filed: dict[str, int]) -> str:
    blockers = ", ".join(f"#{filed[f'child-{key}']}" for key in child.blocked_by if f"child-{key}" in filed)
    return blocks(
        inert(child.description),
        f"**Criteria**\n{bullets(map(inline, child.criteria))}",
        f"Part of #{view.run.number}, which starts it by itself." + (f" Blocked by {blockers}." if blockers else ""),
    )


def discovered_issue(run: Checkpoint, discovery: Discovery, _: dict[str, int]) -> str:
    return blocks(
        inert(discovery.description),
        f"I came across this while working on #{run.number}, part of #{run.parent}, and have not taken it up. "
        f"If you agree that it should be done, add the label `{START_LABEL}`.",
    )


def troubles(view: RunView) -> dict[str, str]:
    """One comment for each, by a name of its own."""
    run, campaign = view.run, view.artifacts.campaign
    found = {}
    for child in campaign.wanted():
        lost = view.children.get(child.key)
        if lost and child_state(lost) == "lost":
            held = ", ".join(f"#{issue_of(run, other)}" for other in campaign.wanted() if child.key in other.blocked_by)
            found[f"lost-{lost.number}-{lost.attempt}"] = blocks(
                f"### Choose: #{lost.number} will not be delivered",
                f"It ended because {inline(lost.ended_because)}. {held and f'That holds up {held}. '}The others go on.",
                f"**Reply** `/start` on #{lost.number} to try it again (recommended), "
                "or `/waive reason` here to go on without it.",
            )
    if stuck := ", ".join(f"#{issue_of(run, child)}" for child in campaign.ordered(view.children)[1]):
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


def branch_restored(name: str) -> str:
    return (
        f"The campaign's branch {code(name)} was deleted. I have restored it and reopened the pull requests that this "
        "closed, and the children go on. To end the campaign, say `/cancel`."
    )


def merge_refused(branch: str, cause: str) -> str:
    return f"GitHub does not let me merge this into {code(branch)}: {inline(cause)} Mend that, or merge it yourself."
