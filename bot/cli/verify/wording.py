"""What the terminal and the job summary both say about a report."""

import re
import shlex

from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.test_names import without_row

MAX_ALLOWED_BY_NAME = 6


def printable(text: str) -> str:
    """A test's name or message must not move the cursor or reorder a line."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", text)


def outcome(result: FloorResult) -> str:
    consent = sum(problem.needs_consent for problem in result.blockers)
    counts = {
        "to fix": len(result.blockers) - consent if result.verdict == Verdict.REFUSE else 0,
        "to consent to": consent,
        "noted": len(result.problems) - len(result.blockers),
    }
    words = [f"{count} {what}" for what, count in counts.items() if count]
    if result.verdict == Verdict.ESCALATE:
        return "cannot tell"
    return "; ".join(filter(None, [", ".join(words), result.summary]))


def standing(result: FloorResult, problem: Problem) -> str:
    if result.verdict == Verdict.ESCALATE:
        return "cannot tell"
    if problem.blocking:
        return "needs consent" if problem.needs_consent else "refused"
    return "changed expectation" if problem.needs_consent else "noted"


def conclusion(report: VerifyReport) -> str:
    if report.verdict == Verdict.ESCALATE:
        return "Cannot tell. This is not a pass."
    if report.verdict == Verdict.REFUSE:
        return "Refused."
    if any(result.floor == "tests" and result.verdict == Verdict.SKIPPED for result in report.results):
        return "Passed, with no tests run."
    count = len({problem.subject for problem in report.changed_expectations})
    passed = f"Passed, with {count} changed expectation{'' if count == 1 else 's'}." if count else "Passed."
    return f"{passed} Not run: {', '.join(report.not_run)}." if report.not_run else passed


def consent_flags(report: VerifyReport) -> str:
    """The options that would consent to all that waits for it."""
    waiting = [problem for result in report.results for problem in result.blockers if problem.needs_consent]
    subjects = sorted({without_row(problem.subject) for problem in waiting})
    if len(subjects) > MAX_ALLOWED_BY_NAME:
        subjects = sorted({problem.path or problem.subject for problem in waiting})
    return " ".join(f"--allow {shlex.quote(subject)}" for subject in subjects)
