"""Ask the reviewers, side by side. Each sees the diff, the spec and the proof, and none of the builder's reasoning."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from stages.building.tasks.docs_only import only_docs
from stages.framework.artifacts.markdown_sections import Line, Prose
from stages.framework.artifacts.north_star import Concern
from stages.framework.artifacts.review import Finding, Review, Severity
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted, side_by_side
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.north_star import check_cited_questions, north_star_inputs
from stages.framework.runtime.stops import Refused
from stages.review.reviewers.diff_pages import PagedDiff

AXES = ("spec", "quality", "security", "performance", "history")
EVERY_AXIS = "all"
PAGES_AT_ONCE = 2


class ReportedFinding(BaseModel):
    severity: Severity
    path: Line
    start_line: int = Field(ge=1)
    end_line: int | None = None
    title: Line
    detail: Prose = Field(description="The input or situation, what goes wrong, and the fix")
    confidence: float = Field(ge=0, le=1)
    requirement: str | None = Field(default=None, description="The id of the requirement that it breaks, if any")
    replacement: str | None = Field(
        default=None, description="Text that replaces exactly those lines, if that is the fix"
    )
    testable: bool = Field(default=False, description="A new test would fail today and pass once this is fixed")


class ReviewerAnswer(BaseModel):
    findings: list[ReportedFinding] = Field(max_length=200)
    fixed: list[str] = Field(default=[], description="The ids of the open findings that you checked and found fixed")


class PlacedConcern(Concern):
    target: str = Field(default="", description="The file to change")
    path: Line
    start_line: int = Field(ge=1)

    def report(self) -> ReportedFinding:
        facts = f"North Star question {self.question} ({self.type}, {self.category or 'other'})"
        return ReportedFinding(
            severity="critical" if self.blocks else "suggestion",
            path=self.path,
            start_line=self.start_line,
            title=self.concern,
            detail=f"{facts}: {self.evidence}",
            confidence=1,
        )


class NorthStarAnswer(ReviewerAnswer):
    actions: list[PlacedConcern] = Field(max_length=20)


@dataclass(frozen=True)
class ReviewerResult:
    findings: list[Finding]
    fixed: set[str]
    model: str


async def choose_axes(context: StepContext, paths: list[str]) -> list[str]:
    """Return the subject of each reviewer that this change gets."""
    if context.rigor.reviewers == "none":
        return []
    if context.rigor.reviewers == "one" or context.route.quick:
        return [EVERY_AXIS]
    if only_docs(paths):
        return list(AXES[:3])
    has_history = len(await context.repository.log(context.branch.base_commit, limit=2)) > 1
    return list(AXES if has_history else AXES[:-1])


async def ask_reviewers(context: StepContext, review: Review, diff: PagedDiff, tool_notes: str) -> list[ReviewerResult]:
    """Ask each reviewer about each page of the diff. One that gives no answer blocks the step."""
    artifacts, pages = context.artifacts, diff.pages or ["(nothing that is meant for reading)"]
    history = await context.repository.log(context.branch.base_commit, list(diff.hunks)[:100], limit=30)
    inputs = north_star_inputs(context) | {
        "intent": artifacts.intent,
        "requests": artifacts.requests,
        "built": artifacts.proof.tasks,
        "retired": review.retired_tests,
        "rules": artifacts.config.prose_rules,
        "tool_notes": tool_notes,
        "failed_checks": [problem for result in review.ladder for problem in result.blockers][:30],
        "later_round": bool(review.reviewed_tree),
        "pages": len(pages),
        "history": history,
        "known": [finding for finding in review.findings if finding.status == "dismissed"],
    }
    results: list[ReviewerResult] = []
    numbered = list(enumerate(pages, 1))
    for at in range(0, len(numbered), PAGES_AT_ONCE):
        seats = [(axis, number, page) for number, page in numbered[at : at + PAGES_AT_ONCE] for axis in review.axes]
        results += await side_by_side(_ask_reviewer(context, review, inputs, *seat) for seat in seats)
    return results


async def _ask_reviewer(
    context: StepContext, review: Review, inputs: dict[str, object], axis: str, number: int, page: str
) -> ReviewerResult:
    # Each reviewer checks its own open findings. Those of a reviewer that is no longer asked go to the first.
    to_check = [f for f in review.open_findings() if f.by_reviewer and number == 1]
    own = [finding for finding in to_check if axis == (finding.axis if finding.axis in review.axes else review.axes[0])]

    async def accept(reply: AgentReply[ReviewerAnswer]) -> ReviewerResult:
        findings = [await _checked_finding(context, report, axis, review.round) for report in reply.answer.findings]
        if isinstance(reply.answer, NorthStarAnswer):
            for action in check_cited_questions(context, reply.answer.actions):
                finding = await _checked_finding(context, action.report(), axis, review.round)
                finding.north_star = action.blocks
                finding.halt = action.why_it_halts(await context.repository.files(context.branch.head))
                findings.append(finding)
        fixed = {name.strip().upper() for name in reply.answer.fixed} & {finding.id for finding in own}
        return ReviewerResult(findings, fixed, reply.saved.model)

    seat = axis if number == 1 else f"{axis}_page{number}"
    seat_inputs = inputs | {"axis": axis, "page": number, "diff": page, "open_findings": own}
    answer = NorthStarAnswer if context.artifacts.star_questions else ReviewerAnswer
    return await ask_until_accepted(context, AgentRequest("reviewer", answer, seat_inputs, seat=seat), accept)


async def _checked_finding(context: StepContext, report: ReportedFinding, axis: str, review_round: int) -> Finding:
    """Return a reviewer's report as a finding. Raises `Refused` if its file or lines do not exist."""
    path, end = report.path.removeprefix("./"), report.end_line or report.start_line
    content = await context.repository.read(context.branch.head, path)
    if content is None:
        raise Refused(f"`{report.title}` names {path}, which does not exist. Place it on the code that is affected.")
    length = max(len(content.splitlines()), 1)
    if not report.start_line <= end <= length:
        raise Refused(f"`{report.title}` names lines {report.start_line} to {end} of {path}, which has {length}.")
    return Finding(**(dict(report) | {"path": path, "end_line": end}), axis=axis, round=review_round)
