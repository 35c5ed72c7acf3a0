"""pytest, through a plugin that selects and reports."""

import os
import re
from dataclasses import replace

from stages.toolkit.project.runners.events import read_events, reporter_settings
from stages.toolkit.project.runners.runner import REPORTERS, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand


def runs_module(command: ShellCommand, module: str) -> bool:
    pairs = zip(command.argv, command.argv[1:], strict=False)
    return command.starts_with("python") and any(
        re.fullmatch(r"-\w*m", flag) and name == module for flag, name in pairs
    )


def normalise(command: ShellCommand) -> ShellCommand:
    flags = ("-x", "--exitfirst", "--cov-branch", "--cov-append", "--no-cov", "-I")
    options = (
        "--maxfail",
        "--cov-report",
        "--cov-config",
        "--cov-fail-under",
        "--junitxml",
        "--junit-xml",
        "--basetemp",
    )
    words = command.without(flags, options).words
    # The value of --cov is optional.
    pairs = zip(words, ("", *words), strict=False)
    kept = [w for w, before in pairs if w.partition("=")[0] != "--cov" and (before != "--cov" or w.startswith("-"))]
    return command.with_words(["-m" if word == "-Im" else word for word in kept])


def plugin_settings(job: SuiteRun) -> dict[str, str]:
    """With these, any pytest that a command starts reports to Arcus."""
    path = os.pathsep.join(filter(None, [str(REPORTERS), job.worktree.env.get("PYTHONPATH")]))
    return {**reporter_settings(job), "PYTHONPATH": path, "PYTEST_PLUGINS": "arcus_pytest"}


async def run(job: SuiteRun) -> RunnerReport:
    await job.run(keeping_the_reporter(job.command), plugin_settings(job))
    return read_events(job)


def keeping_the_reporter(command: ShellCommand) -> ShellCommand:
    env = tuple(f'{entry}:"$PYTHONPATH"' if entry.startswith("PYTHONPATH=") else entry for entry in command.env)
    return replace(command, env=env)


SUFFIXES = (".py", ".txt", ".rst", ".md", ".yml", ".yaml", ".ipynb")
RUNNER = Runner("pytest", "python", lambda command: runs_module(command, "pytest"), run, SUFFIXES, normalise)
