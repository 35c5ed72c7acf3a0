"""The text of Arcus's three checks on GitHub: plan, proof and review.

The proof and the review are shown only on a commit whose code they were made for.
"""

from dataclasses import dataclass, field

from bot.messages.findings import finding_line, finding_list, tally
from bot.messages.run_view import RunView
from stages.building.tasks.assignment import is_built_as_planned
from stages.framework.artifacts.access import DESCRIPTION, Artifacts
from stages.framework.artifacts.description import acceptance_summary, only_keeps_behaviour, proof_rows, proof_table
from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.proof import ProofRow
from stages.framework.artifacts.review import ACCEPTANCE_AXIS, Finding, Review
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import State, WaitFor
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import gates_of, has_trait
from stages.toolkit.base.json_object import Json
from stages.toolkit.base.untrusted import code, inline
from stages.toolkit.verify.result import Verdict

PLAN_CHECK, PROOF_CHECK, REVIEW_CHECK = "Arcus / plan", "Arcus / proof", "Arcus / review"
_LEVELS = {"critical": "failure", "warning": "warning", "suggestion": "notice"}
_NOT_REVIEWED = "No review took place"


@dataclass(frozen=True)
class CheckRunContent:
    name: str
    conclusion: str
    title: str
    summary: str
    annotations: list[Json] = field(default_factory=list)
    approves: str = ""  # the id of the wait that its button approves


def checks_for(view: RunView, code_tree: str) -> list[CheckRunContent]:
    """The checks to show on a commit. `code_tree` is its tree without the run's own documents."""
    return _plan(view) + _evidence(view, code_tree)


def _evidence(view: RunView, code_tree: str) -> list[CheckRunContent]:
    artifacts, review = view.artifacts, view.artifacts.review
    if artifacts.acceptance.tree == code_tree and artifacts.acceptance.result(review) == "FAIL":
        return [_not_accepted(view)]
    if review.tree == code_tree and review.ladder and is_built_as_planned(artifacts):
        return [_proof(view), _review(review)]
    if artifacts.integration.tree == code_tree:
        return [_integration(view)]
    stuck = view.run.waiting_steps(WaitFor.BLOCKED, WaitFor.BUDGET)
    if any(has_trait(step, Trait.REVIEWS) for step, _ in stuck):
        return [CheckRunContent(REVIEW_CHECK, "failure", _NOT_REVIEWED, "My latest comment says why, and what to do.")]
    return []


def _plan(view: RunView) -> list[CheckRunContent]:
    run = view.run
    gate = next((step for step, declared in gates_of(run) if declared.has_check), None)
    if gate is None or PLAN not in view.artifacts:
        return []
    tasks = [task for task in view.artifacts.plan.tasks if not task.fixes]
    summary = blocks(bullets(f"Task {task.number}: {inline(task.title)}" for task in tasks), view.links(SPEC, PLAN))
    if wait := gate.open_wait:
        return [
            CheckRunContent(PLAN_CHECK, "action_required", "The plan waits for approval", summary, approves=wait.id)
        ]
    if gate.complete:
        by = next(approval.by for approval in reversed(run.approvals) if approval.gate == gate.gate)
        title = f"Approved by {by}" if by else f"Passed in mode {run.options.mode}"
        return [CheckRunContent(PLAN_CHECK, "success", title, summary)]
    if run.state is State.CANCELLED:
        return [CheckRunContent(PLAN_CHECK, "cancelled", "The run was cancelled", summary)]
    return []


def _not_accepted(view: RunView) -> CheckRunContent:
    found = [finding for finding in view.artifacts.review.blockers() if finding.axis == ACCEPTANCE_AXIS]
    summary = blocks(acceptance_summary(view.artifacts), finding_list(found, with_detail=True))
    return CheckRunContent(PROOF_CHECK, "failure", "Acceptance: FAIL", summary)


def _proof(view: RunView) -> CheckRunContent:
    artifacts, review = view.artifacts, view.artifacts.review
    rows = proof_rows(artifacts) if SPEC in artifacts else []
    table = ["| Check | Result | |", "|---|---|---|"]
    undecided = []
    for result in review.ladder:
        table.append(f"| {result.floor} | {result.verdict} | {inline(result.summary)} |")
        if result.verdict is Verdict.ESCALATE:
            undecided += [inline(str(problem)) for problem in result.problems]
    failures = [finding for finding in review.open_findings() if finding.by_floor]
    summary = blocks(
        proof_table(artifacts) if rows else "",
        acceptance_summary(artifacts),
        "\n".join(table),
        bullets(undecided),
        finding_list(failures, with_detail=True),
    )
    if failures:
        conclusion, title = "failure", "An automatic check failed"
    elif undecided:
        conclusion, title = "action_required", "An automatic check could not decide"
    else:
        conclusion, title = _what_is_proved(artifacts, rows)
    annotations = [_annotation(finding) for finding in failures if finding.path]
    return CheckRunContent(PROOF_CHECK, conclusion, title, summary, annotations)


def _what_is_proved(artifacts: Artifacts, rows: list[ProofRow]) -> tuple[str, str]:
    """The conclusion and title of the proof check, when no automatic check objects."""
    review = artifacts.review
    if artifacts.acceptance.result(review) == "WAIVED":
        return "neutral", "Acceptance: WAIVED"
    if unproved := [row.requirement.id for row in rows if not row.proved and not only_keeps_behaviour(artifacts, row)]:
        return "neutral", f"Unproved: {', '.join(unproved)}"
    if any(result.floor == "tests" and result.verdict is Verdict.SKIPPED for result in review.ladder):
        return "neutral", "No tests are configured"
    if not_run := [result.floor for result in review.ladder if result.verdict is Verdict.NOT_RUN]:
        return "neutral", f"Not run: {', '.join(not_run)}"
    if proved := sum(row.proved for row in rows):
        return "success", f"{proved} of {len(rows)} requirements seen to fail, then pass"
    return "success", "The automatic checks pass"


def _integration(view: RunView) -> CheckRunContent:
    shown, scenarios = view.artifacts.integration.tests, view.artifacts.scenarios
    conclusion = "success" if len(shown) == len(scenarios) else "neutral"
    title = f"{len(shown)} of {len(scenarios)} scenarios have a passing test"
    return CheckRunContent(PROOF_CHECK, conclusion, title, view.artifacts.text(DESCRIPTION))


def _review(review: Review) -> CheckRunContent:
    if review.reviewed_tree != review.tree:
        reason = "This code failed an automatic check, or it came after the last review."
        return CheckRunContent(REVIEW_CHECK, "skipped", _NOT_REVIEWED, reason)
    if not review.axes:
        return CheckRunContent(REVIEW_CHECK, "neutral", _NOT_REVIEWED, "Rigor `bare` has no reviewers.")
    found = [finding for finding in review.open_findings() if not finding.by_floor and finding.axis != ACCEPTANCE_AXIS]
    closed = [f"{finding_line(f)} ({inline(f'{f.status} {f.ruling}')})" for f in review.findings if f.status != "open"]
    summary = blocks(
        f"Round {review.round}. Reviewers: {', '.join(review.axes)}, on {code(review.model)}.",
        finding_list(found),
        bullets(f"{', '.join(w.findings)} waived by {inline(w.by)}: {inline(w.reason)}" for w in review.waivers),
        folded("Fixed or dismissed", bullets(closed)),
        folded("Not reviewed, as generated or lock files", bullets(map(code, review.unread))),
    )
    if any(finding in found for finding in review.blockers()):
        conclusion, verdict = "failure", "Changes requested"
    elif any(finding.id in review.waived() for finding in found):
        conclusion, verdict = "neutral", "Waived"
    else:
        conclusion, verdict = "success", "Nothing blocks"
    return CheckRunContent(
        REVIEW_CHECK, conclusion, f"{verdict}: {tally(review)}", summary, list(map(_annotation, found))
    )


def _annotation(finding: Finding) -> Json:
    return {
        "path": finding.path,
        "start_line": finding.start_line,
        "end_line": finding.end_line,
        "annotation_level": _LEVELS[finding.severity],
        "title": f"{finding.id}: {finding.title}",
        "message": finding.detail or finding.title,
    }
