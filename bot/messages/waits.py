"""The comments that ask a person to act. Each says what the run waits for, and how to reply."""

from bot.messages import campaign
from bot.messages.critique import critique_decision
from bot.messages.findings import finding_list, tally
from bot.messages.plan import plan_gate
from bot.messages.run_view import RunView
from bot.messages.status import step_title
from stages.framework.artifacts.description import acceptance_summary, proof_rows, proof_table
from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.framework.artifacts.review import REVIEW_MD
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import Step, Wait, WaitFor
from stages.framework.engine.manifest import Gate, GateBody, Trait
from stages.framework.engine.properties import has_trait
from stages.toolkit.base.untrusted import inert, inline, shorten_markdown

MAX_DETAIL_BYTES = 50_000  # so that how to reply, which comes last, is never what is cut
SMALLEST_SUGGESTED_BUDGET_USD = 5
LISTED_CASES = 12  # more are folded


def wait_text(view: RunView, step: Step | None, wait: Wait) -> str:
    """The comment for one wait. `step` is None when the whole run is halted."""
    match wait.waits_for:
        case WaitFor.GATE if step and step.gate:
            gate = view.manifest.gate[step.gate]
            timeout = "" if gate.waits == "always" else _timeout_notice(view, "approve it")
            return blocks(_gate_text(view, gate, wait.id), timeout)
        case WaitFor.CONSENT:
            return _consent(wait)
        case WaitFor.DECISION if step and has_trait(step, Trait.CRITIQUES):
            return critique_decision(view)
        case WaitFor.DECISION if step:
            return _decision(view, step, wait)
        case WaitFor.BUDGET:
            return _budget_reached(view, wait)
        case WaitFor.BLOCKED if step and has_trait(step, Trait.CONFIRMS_RESTORE) and step.outputs:
            return _restored(wait)
        case WaitFor.MERGE:
            return _ready(view)
    return _blocked(view, step, wait)


def _consent(wait: Wait) -> str:
    return blocks(
        "### Confirm a change that the plan did not name",
        _fitted(inert(wait.message)),
        "**Reply:** `/approve` consents to it, which I recommend if the reason holds · "
        f"`/revise …` asks for another way · id `{wait.id}`",
    )


def _budget_reached(view: RunView, wait: Wait) -> str:
    doubled = max(2 * view.run.options.budget_usd, SMALLEST_SUGGESTED_BUDGET_USD)
    suggested = min(doubled, view.budget_cap_usd)
    return blocks(
        "### Choose: the budget is reached",
        _fitted(inert(wait.message)),
        f"Spent: {view.cost}. No finished work is lost.",
        f"**Reply:** `/budget {suggested:g}` raises the run's budget and goes on (recommended) · `/cancel`",
    )


def _restored(wait: Wait) -> str:
    return blocks(
        "### Confirm: go on with this restored run?",
        _fitted(inert(wait.message)),
        "**Reply:** `/resume` goes on (recommended, unless an automatic check failed) · `/cancel`",
    )


def _blocked(view: RunView, step: Step | None, wait: Wait) -> str:
    title = step_title(view, step) if step else ""
    where = f" at “{title}”" if title else ""
    return blocks(
        f"### Blocked{where}: this needs you",
        _fitted(inert(wait.message)),
        "No finished work is lost. Fix that, then **reply** `/resume`. `/cancel` ends the run.",
    )


def _gate_text(view: RunView, gate: Gate, wait_id: str) -> str:
    if gate.body is GateBody.PLAN_SUMMARY:
        return plan_gate(view, gate, wait_id)
    if gate.body in (GateBody.INTERVIEW_ROUND, GateBody.OPENING, GateBody.CHILD_TABLE):
        return campaign.campaign_gate(view, gate, wait_id)
    also = ", as an approving review does" if gate.review_approves else ""
    return blocks(
        f"### Confirm the {gate.subject}",
        _fitted(_gate_body(view, gate)),
        f"**Reply:** `/approve` goes on (recommended){also} · `/revise …` changes it · `/ask …` · `/cancel`",
        " · ".join(filter(None, [view.links(gate.shows[0]), f"id `{wait_id}`"])),
    )


def _gate_body(view: RunView, gate: Gate) -> str:
    artifacts, review = view.artifacts, view.artifacts.review
    match gate.body:
        case GateBody.TEST_CASES:
            cases = []
            for case in artifacts.cases.cases:
                owner = f"Task {case.task}" if case.task else "All tasks"
                cases.append(f"{owner}, {inline(case.render())}")
            shown, rest = cases[:LISTED_CASES], cases[LISTED_CASES:]
            listed = blocks(bullets(shown), folded(f"{len(rest)} more", bullets(rest)))
            return listed or "No task is proved by test."
        case GateBody.PROOF_TABLE:
            opening = "Every task is built. The review comes next."
            return blocks(opening, proof_table(artifacts), acceptance_summary(artifacts))
        case GateBody.FINDING_LIST:
            return blocks(f"Nothing blocks the change: {tally(review)}.", finding_list(review.open_findings()))
    return inert(artifacts.text(gate.shows[0]))


def _decision(view: RunView, step: Step, wait: Wait) -> str:
    review = view.artifacts.review
    first = next((finding.id for finding in review.blockers()), "F1")
    return blocks(
        f"### Choose what to do about {view.manifest.stage[step.stage].decision_subject}",
        _why_decide(view, step.outcome, wait.bound_reached),
        _fitted(finding_list(review.open_findings(), with_detail=True), view.link(REVIEW_MD)),
        f"**Reply:** `/fix` fixes what blocks (recommended) · `/fix {first}` only that · `/dismiss {first} reason` "
        "drops one · `/waive reason` overrides the verdict",
        "" if wait.bound_reached else _timeout_notice(view, "fix them"),
    )


def _why_decide(view: RunView, outcome: str | None, bound_reached: bool) -> str:
    review, acceptance = view.artifacts.review, acceptance_summary(view.artifacts)
    if outcome == "disputed":
        return blocks(acceptance, "The verifier doubts that the spec asks for what a failing test expects.")
    if outcome == "failed":
        return blocks(acceptance, "The fixes so far have not made the tests pass." if bound_reached else "")
    if outcome == "halted":
        halts = [f"{finding.id}, as {finding.halt}" for finding in review.blockers() if finding.halt]
        return f"The North Star halts the run on {'; and on '.join(halts)}."
    rounds = f"After {review.round} rounds the review still" if bound_reached else "The review"
    return f"{rounds} asks for changes: {tally(review)}."


def _ready(view: RunView) -> str:
    if view.children:
        return "### Ready for you to merge\n\nEvery child is delivered, and the whole suite passes on the joined work."
    if SPEC not in view.artifacts:
        return "### Ready for you to merge\n\nRead the change, then merge it. I never merge."
    rows, review = proof_rows(view.artifacts), view.artifacts.review
    reviewed = f"The review left {tally(review)}." if review.axes else "No reviewer has read it."
    fix = ", and `/fix` takes up the findings" if review.open_findings() else ""
    return blocks(
        "### Ready for you to merge",
        f"{sum(row.proved for row in rows)} of {len(rows)} requirements proved: I saw a check fail before the change "
        f"and pass after it, and the description has the table. {reviewed} Spent: {view.cost}.",
        f"Merging is yours to do. `/revise …` asks for a change{fix}.",
    )


def _fitted(detail: str, link: str | None = None) -> str:
    """Shorten the text to fit in a comment."""
    return shorten_markdown(detail, MAX_DETAIL_BYTES, link)


def _timeout_notice(view: RunView, action: str) -> str:
    """What Arcus will do if nobody replies, in a mode that waits only so long."""
    hours = view.manifest.mode[view.run.options.mode].silence_hours
    return f"If no maintainer speaks for {hours:g} hours, I will {action} and record that I did." if hours else ""
