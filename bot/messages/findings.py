"""Formats a review's findings for comments and checks."""

from collections import Counter

from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.framework.artifacts.review import SEVERITIES, Finding, Review
from stages.toolkit.base.untrusted import code, inert, inline

LISTED = 15  # more are folded
_PLURALS = {
    "critical": "critical",
    "warning": "warnings",
    "suggestion": "suggestions",
    "waived finding": "waived findings",
}


def tally(review: Review) -> str:
    """Count the open findings, as in "1 critical, 2 warnings"."""
    waived = review.waived()
    counts = Counter("waived finding" if each.id in waived else each.severity for each in review.open_findings())
    parts = []
    for singular, plural in _PLURALS.items():
        if count := counts[singular]:
            parts.append(f"{count} {singular if count == 1 else plural}")
    return ", ".join(parts) or "no open finding"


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
