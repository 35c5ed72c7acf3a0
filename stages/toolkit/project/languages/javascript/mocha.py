"""Mocha."""

from stages.toolkit.project.languages.javascript.reports import SUFFIXES, name_pattern, without_paths
from stages.toolkit.project.runners.events import read_events, reporter_settings
from stages.toolkit.project.runners.runner import REPORTERS, ReportError, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand


def normalise(command: ShellCommand) -> ShellCommand:
    return command.without(("--watch", "-w", "--bail", "-b"), ("--reporter", "-R", "--reporter-option", "-O"))


async def run(job: SuiteRun) -> RunnerReport:
    command = without_paths(job).plus(*job.selected()) if job.selection else job.command
    if job.selection and job.selection.names:
        command = command.plus("--grep", f"/{name_pattern(job.selection.names)}/")
    command = command.plus("--no-bail", "--reporter", str(REPORTERS / "mocha.cjs"))
    finished = await job.run(command, reporter_settings(job))
    try:
        return read_events(job)
    except ReportError as error:
        # Mocha loads every file before it starts a reporter, and stops at the first that fails.
        named = [path for path in job.layout.oids if f"{job.worktree.path}/{path}" in finished.output]
        if error.fault != "no_report" or not (tests := [path for path in named if "test" in path or "spec" in path]):
            raise
    report = RunnerReport()
    report.load_error(tests[0], finished.output)
    return report


RUNNER = Runner("mocha", "node", lambda command: command.argv[0] in ("mocha", "_mocha"), run, SUFFIXES, normalise)
