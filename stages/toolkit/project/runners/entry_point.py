"""Runs any command as typed, and listens for the test runners that it starts."""

from stages.toolkit.project.languages.registry import LANGUAGES
from stages.toolkit.project.runners import junit
from stages.toolkit.project.runners.runner import ReportError, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.runners.tap import read_printed_tap


async def run(job: SuiteRun) -> RunnerReport:
    listeners = [language.listen(job) for language in LANGUAGES if language.listen]
    old_reports = await junit.possible_reports(job)
    heard = await job.run_listening(job.command, listeners, {"ARCUS_REPORT": str(job.file("report.xml"))})
    written = await junit.new_reports(job, old_reports)
    if heard is None and not written:
        if printed := read_printed_tap(job):
            return printed
        raise ReportError("no_report", f"wrote no report. {job.last_words()}{junit.WHERE}")
    report = heard or RunnerReport()
    for content in written:
        # pytest's own XML loses the ids that people type, so what the listener heard replaces it.
        if heard is None or b'<testsuite name="pytest"' not in content[:1000]:
            junit.read_junit(job, content, report)
    return report


RUNNER = Runner("entry point", "", lambda command: False, run)
