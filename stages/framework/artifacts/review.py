"""`review.json`: the findings on a change, and what became of them. `review.md` is rendered from it."""

from typing import Literal

from pydantic import BaseModel

from stages.framework.artifacts.markdown_sections import blocks, bullets, document
from stages.toolkit.base.formats import Format
from stages.toolkit.verify.result import FloorResult, Problem, Verdict

REVIEW = "review.json"
REVIEW_MD = "review.md"
VERIFY_AXIS = "ladder"
PROOF_AXIS = "proof"
ACCEPTANCE_AXIS = "acceptance"
HUNKS_AXIS = "hunks"
BLOCKING_WARNINGS = 3

Severity = Literal["critical", "warning", "suggestion"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "suggestion")


class Finding(BaseModel):
    """A fault that a reviewer, a floor or a blind test found."""

    id: str = ""
    axis: str  # who found it: a reviewer's subject, such as "security", or one of the `…_AXIS` names
    severity: Severity
    path: str  # empty where verification refuses the change as a whole
    start_line: int = 1
    end_line: int = 1
    title: str
    detail: str = ""
    confidence: float = 1
    requirement: str | None = None
    replacement: str | None = None
    testable: bool = False
    expected: str = ""  # what a test of the fix must show, where the title does not say
    dismissible: bool = True
    north_star: bool = False  # it is a blocking North Star action
    halt: str = ""  # why no agent may fix it before a person says so
    status: Literal["open", "fixed", "dismissed"] = "open"
    ruling: str = ""  # who dismissed it, and why
    round: int = 1

    @property
    def by_floor(self) -> bool:
        return self.axis in (VERIFY_AXIS, PROOF_AXIS)

    @property
    def by_reviewer(self) -> bool:
        return not self.by_floor and self.axis not in (ACCEPTANCE_AXIS, HUNKS_AXIS)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.start_line}" if self.path else "the whole change"


class Waiver(BaseModel):
    """A person's decision to go on despite these findings."""

    by: str
    reason: str
    findings: list[str]


class Review(BaseModel):
    """The state of the review, over all of its rounds."""

    format: Format = 1
    tree: str = ""  # of the code that this is evidence for
    reviewed_tree: str = ""  # the last that reviewers read
    reviewed_base: str = ""
    round: int = 0
    ladder: list[FloorResult] = []  # the results of verification
    changed_expectations: list[Problem] = []
    retired_tests: list[str] = []  # tests that proved a task, and no longer pass on the branch
    findings: list[Finding] = []
    axes: list[str] = []  # the subject of each reviewer
    unread: list[str] = []  # changed files that no reviewer was shown
    model: str = ""
    warnings_block: bool = False
    waivers: list[Waiver] = []

    @property
    def verified(self) -> bool:
        """Whether verification decided, and none of its findings is open. Under `/review`, some can be dismissed."""
        escalated = any(result.verdict is Verdict.ESCALATE for result in self.ladder)
        return not escalated and not any(finding.axis == VERIFY_AXIS for finding in self.open_findings())

    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "open"]

    def finding(self, finding_id: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == finding_id), None)

    def waived(self) -> set[str]:
        return {finding_id for waiver in self.waivers for finding_id in waiver.findings}

    def blockers(self) -> list[Finding]:
        """The findings that make the verdict `changes_requested`."""
        waived = self.waived()
        standing = [finding for finding in self.open_findings() if finding.id not in waived]
        warnings = [finding for finding in standing if finding.severity == "warning"]
        critical = [finding for finding in standing if finding.severity == "critical"]
        if self.warnings_block or len(warnings) >= BLOCKING_WARNINGS:
            return critical + warnings
        return critical

    @property
    def verdict(self) -> Literal["approved", "changes_requested"]:
        return "changes_requested" if self.blockers() else "approved"

    def artifacts(self) -> dict[str, str]:
        return {REVIEW: self.model_dump_json(indent=1), REVIEW_MD: self.render()}

    def render(self) -> str:
        readers = f"{', '.join(self.axes)} ({self.model})" if self.axes else "none"
        head = bullets([f"Verdict: {self.verdict}", f"Rounds: {self.round}", f"Reviewers: {readers}"])
        sections = {
            "Automatic checks": bullets(
                f"{result.floor}: {result.verdict}, {result.summary}".rstrip(", ") for result in self.ladder
            ),
            "Findings": blocks(*map(_render_finding, self.findings)) or "None.",
            "Waivers": bullets(f"{', '.join(w.findings)}, by {w.by}: {w.reason}" for w in self.waivers),
            "Not shown to the reviewers": bullets(f"`{path}`" for path in self.unread),
        }
        return document("Review", f"{head}\n- Reviewed tree: {self.reviewed_tree or self.tree}", sections)


def _render_finding(finding: Finding) -> str:
    facts = f"{finding.severity}, {finding.axis}, `{finding.place}`, round {finding.round}: {finding.status}"
    return blocks(f"### {finding.id}: {finding.title}", f"{facts} {finding.ruling}".strip(), finding.detail)
