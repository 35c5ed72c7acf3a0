"""A review's findings, in words."""

from stages.documents.outline import blocks, bullets, folded
from stages.documents.review import SEVERITIES, Finding, Review
from stages.untrusted import code, inert, inline

LISTED = 15


def tally(review: Review) -> str:
    counts = {severity: sum(f.severity == severity for f in review.open_findings()) for severity in SEVERITIES}
    names = {
        "critical": ("critical", "critical"),
        "warning": ("warning", "warnings"),
        "suggestion": ("suggestion", "suggestions"),
    }
    return ", ".join(f"{n} {names[severity][n > 1]}" for severity, n in counts.items() if n) or "no open finding"


def finding_line(finding: Finding) -> str:
    place = f" in {code(finding.place)}" if finding.path else ""
    return f"**{finding.id}** ({finding.severity}, {finding.axis}){place}: {inline(finding.title)}"


def finding_list(findings: list[Finding], with_detail: bool = False) -> str:
    lines = [finding_line(finding) for finding in sorted(findings, key=lambda f: SEVERITIES.index(f.severity))]
    detail = blocks(*(blocks(f"**{f.id}**", inert(f.detail)) for f in findings if f.detail and with_detail))
    return blocks(
        bullets(lines[:LISTED]),
        folded(f"{len(lines) - LISTED} more", bullets(lines[LISTED:])),
        folded("Details", detail),
    )
