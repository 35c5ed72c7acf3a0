"""Jest."""

from stages.toolkit.project.languages.javascript.reports import SUFFIXES, name_pattern, read_json_report, without_paths
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand


def recognises(command: ShellCommand) -> bool:
    through_node = command.starts_with("node") and any(a.endswith(("/jest.js", "/.bin/jest")) for a in command.argv)
    return through_node or command.starts_with("jest") or command.starts_with("react-scripts", "test")


def normalise(command: ShellCommand) -> ShellCommand:
    flags = (
        "--watch",
        "--watchAll",
        "--bail",
        "-b",
        "--coverage",
        "--collectCoverage",
        "-u",
        "--updateSnapshot",
        "--ci",
    )
    return command.without((*flags, "--json", "--onlyChanged"), ("--outputFile", "--reporters", "--shard"))


async def run(job: SuiteRun) -> RunnerReport:
    command = without_paths(job) if job.selection else job.command
    command = command.plus("--ci", "--bail=0", "--json", f"--outputFile={job.file('report.json')}", "--passWithNoTests")
    command = command.plus(f"--cacheDirectory={job.worktree.build / 'jest'}", "--coverageThreshold={}")
    if job.coverage:
        command = command.plus(
            "--coverage", "--coverageReporters=lcovonly", f"--coverageDirectory={job.file('coverage')}"
        )
    else:
        command = command.plus("--coverage=false")
    if job.selection:
        names = [f"--testNamePattern={name_pattern(job.selection.names)}"] if job.selection.names else []
        command = command.plus(*names, "--runTestsByPath", *job.selected())
    await job.run(command)
    return read_json_report(job)


RUNNER = Runner("jest", "node", recognises, run, SUFFIXES, normalise)
