"""The three checks. Each is shown only on a commit whose code it is evidence for."""

from dataclasses import dataclass, field

from bot.base.json_object import Json
from bot.messages.findings import finding_line, finding_list, tally
from bot.messages.run_view import RunView
from stages.building.tasks.assignment import is_built_as_planned
from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.description import acceptance_summary, only_keeps_behaviour, proof_rows, proof_table
from stages.framework.artifacts.outline import blocks, bullets, folded
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.review import ACCEPTANCE_AXIS, Finding, Review
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import State, WaitFor
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import gates_of, has_trait
from stages.toolkit.base.untrusted import code, inline
from stages.toolkit.verify.result import Verdict

PLAN_CHECK, PROOF_CHECK, REVIEW_CHECK = "Arcus / plan", "Arcus / proof", "Arcus / review"
_LEVELS = {"critical": "failure", "warning": "warning", "suggestion": "notice"}


@dataclass(frozen=True)
class Check:
    name: str
    conclusion: str
    title: str
    summary: str
    annotations: list[Json] = field(default_factory=list)
    approves: str = ""  # the id of the wait that its button approves


def checks_for(view: RunView, code_tree: str) -> list[Check]:
    run, review = view.run, view.artifacts.review
    stuck = any(has_trait(step, Trait.REVIEWS) for step, _ in run.waiting_steps(WaitFor.BLOCKED, WaitFor.BUDGET))
    acceptance = view.artifacts.acceptance
    if acceptance.tree == code_tree and acceptance.result(review) == "FAIL":
        later = [_not_accepted(view)]
    elif review.tree == code_tree and review.ladder and is_built_as_planned(view.artifacts):
        later = [_proof(view), _review(review)]
    elif view.artifacts.integration.tree == code_tree:
        later = [_integration(view)]
    elif stuck:
        later = [Check(REVIEW_CHECK, "failure", "No review took place", "My latest comment says why, and what to do.")]
    else:
        later = []
    return [*_plan(view), *later]


def _plan(view: RunView) -> list[Check]:
    run = view.run
    gate = next((step for step, declared in gates_of(run) if declared.has_check), None)
    if gate is None or PLAN not in view.artifacts:
        return []
    tasks = [task for task in view.artifacts.plan.tasks if not task.fixes]
    summary = blocks(bullets(f"Task {task.number}: {inline(task.title)}" for task in tasks), view.links(SPEC, PLAN))
    if gate.open_wait:
        return [
            Check(PLAN_CHECK, "action_required", "The plan waits for approval", summary, approves=gate.open_wait.id)
        ]
    if gate.complete:
        by = next(approval.by for approval in reversed(run.approvals) if approval.gate == gate.gate)
        return [
            Check(PLAN_CHECK, "success", f"Approved by {by}" if by else f"Passed in mode {run.options.mode}", summary)
        ]
    return [Check(PLAN_CHECK, "cancelled", "The run was cancelled", summary)] if run.state is State.CANCELLED else []


def _not_accepted(view: RunView) -> Check:
    found = [finding for finding in view.artifacts.review.blockers() if finding.axis == ACCEPTANCE_AXIS]
    summary = blocks(acceptance_summary(view.artifacts), finding_list(found, with_detail=True))
    return Check(PROOF_CHECK, "failure", "Acceptance: FAIL", summary)


def _proof(view: RunView) -> Check:
    artifacts, review = view.artifacts, view.artifacts.review
    rows = proof_rows(artifacts) if SPEC in artifacts else []
    rungs = [f"| {rung.floor} | {rung.verdict} | {inline(rung.summary)} |" for rung in review.ladder]
    doubts = [
        inline(str(problem)) for rung in review.ladder if rung.verdict is Verdict.ESCALATE for problem in rung.problems
    ]
    refusals = [finding for finding in review.open_findings() if finding.by_floor]
    summary = blocks(
        proof_table(artifacts) if rows else "",
        acceptance_summary(artifacts),
        "\n".join(["| Floor | Answer | |", "|---|---|---|", *rungs]),
        bullets(doubts),
        finding_list(refusals, with_detail=True),
    )
    untested = any(rung.floor == "tests" and rung.verdict is Verdict.SKIPPED for rung in review.ladder)
    unproved = [row.requirement.id for row in rows if not row.proved and not only_keeps_behaviour(artifacts, row)]
    if refusals:
        conclusion, title = "failure", "A floor refuses this change"
    elif doubts:
        conclusion, title = "action_required", "A floor cannot tell"
    elif artifacts.acceptance.result(review) == "WAIVED":
        conclusion, title = "neutral", "Acceptance: WAIVED"
    elif unproved or untested:
        conclusion, title = "neutral", f"Unproved: {', '.join(unproved)}" if unproved else "No tests are configured"
    else:
        proved = sum(row.proved for row in rows)
        conclusion, title = (
            "success",
            f"{proved} of {len(rows)} requirements seen to fail, then pass" if proved else "The ladder holds",
        )
    return Check(
        PROOF_CHECK, conclusion, title, summary, [_annotation(finding) for finding in refusals if finding.path]
    )


def _integration(view: RunView) -> Check:
    shown, scenarios = view.artifacts.integration.tests, view.artifacts.scenarios
    conclusion = "success" if len(shown) == len(scenarios) else "neutral"
    title = f"{len(shown)} of {len(scenarios)} scenarios have a passing test"
    return Check(PROOF_CHECK, conclusion, title, view.artifacts.text(DESCRIPTION))


def _review(review: Review) -> Check:
    if review.reviewed_tree != review.tree:
        return Check(
            REVIEW_CHECK,
            "skipped",
            "No review took place",
            "The ladder refused this code, or it came after the last review.",
        )
    if not review.axes:
        return Check(REVIEW_CHECK, "neutral", "No review took place", "Rigor `bare` has no reviewers.")
    found = [finding for finding in review.open_findings() if not finding.by_floor and finding.axis != ACCEPTANCE_AXIS]
    closed = [f"{finding_line(f)} ({inline(f'{f.status} {f.ruling}')})" for f in review.findings if f.status != "open"]
    summary = blocks(
        f"Round {review.round}. Reviewers: {', '.join(review.axes)}, on {code(review.model)}.",
        finding_list(found),
        bullets(f"{', '.join(w.findings)} waived by {inline(w.by)}: {inline(w.reason)}" for w in review.waivers),
        folded("Fixed or dismissed", bullets(closed)),
        folded("Not reviewed, as generated or lock files", bullets(map(code, review.unread))),
    )
    blocked = any(finding in found for finding in review.blockers())
    waived = any(finding.id in waiver.findings for finding in found for waiver in review.waivers)
    verdict = "Changes requested" if blocked else "Waived" if waived else "Nothing blocks"
    conclusion = "failure" if blocked else "neutral" if waived else "success"
    return Check(REVIEW_CHECK, conclusion, f"{verdict}: {tally(review)}", summary, list(map(_annotation, found)))


def _annotation(finding: Finding) -> Json:
    return {
        "path": finding.path,
        "start_line": finding.start_line,
        "end_line": finding.end_line,
        "annotation_level": _LEVELS[finding.severity],
        "title": f"{finding.id}: {finding.title}",
        "message": finding.detail or finding.title,
    }
