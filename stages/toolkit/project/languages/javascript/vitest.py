"""Vitest."""

from stages.toolkit.project.languages.javascript.reports import SUFFIXES, name_pattern, read_json_report, without_paths
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand

PROVIDERS = ("v8", "istanbul")


def recognises(command: ShellCommand) -> bool:
    return command.starts_with("vitest") and not {"bench", "list", "related", "--browser"} & set(command.argv)


def normalise(command: ShellCommand) -> ShellCommand:
    flags = ("run", "watch", "dev", "--run", "--watch", "-w", "--ui", "-u", "--update", "--changed")
    words = command.without(flags, ("--reporter", "--outputFile", "--bail", "--shard")).words[1:]
    return command.with_words(["vitest", "run", *(word for word in words if not word.startswith("--coverage"))])


async def run(job: SuiteRun) -> RunnerReport:
    command = without_paths(job).plus(*job.selected()) if job.selection else job.command
    if job.selection and job.selection.names:
        command = command.plus(f"--testNamePattern={name_pattern(job.selection.names)}")
    command = command.plus("--reporter=default", "--reporter=json", f"--outputFile.json={job.file('report.json')}")
    places = (job.worktree.path / folder / "node_modules/@vitest" for folder in (job.command.folder, ""))
    providers = [name for place in places for name in PROVIDERS if (place / f"coverage-{name}").exists()]
    if job.coverage and providers:
        measure = [
            "enabled",
            f"provider={providers[0]}",
            "reporter=lcovonly",
            f"reportsDirectory={job.file('coverage')}",
        ]
        limits = [f"thresholds.{kind}=0" for kind in ("lines", "functions", "branches", "statements")]
        command = command.plus(*(f"--coverage.{setting}" for setting in (*measure, *limits, "reportOnFailure")))
    else:
        command = command.plus("--coverage.enabled=false")
    await job.run(command.plus("--bail=0"))
    return read_json_report(job)


RUNNER = Runner("vitest", "node", recognises, run, SUFFIXES, normalise)
