"""A review's findings, in words."""

from collections import Counter

from stages.framework.artifacts.outline import blocks, bullets, folded
from stages.framework.artifacts.review import SEVERITIES, Finding, Review
from stages.toolkit.base.untrusted import code, inert, inline

LISTED = 15


def tally(review: Review) -> str:
    waived = review.waived()
    counts = Counter("waived" if finding.id in waived else finding.severity for finding in review.open_findings())
    names = {
        "critical": ("critical", "critical"),
        "warning": ("warning", "warnings"),
        "suggestion": ("suggestion", "suggestions"),
        "waived": ("waived finding", "waived findings"),
    }
    return (
        ", ".join(f"{counts[kind]} {forms[counts[kind] > 1]}" for kind, forms in names.items() if counts[kind])
        or "no open finding"
    )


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
