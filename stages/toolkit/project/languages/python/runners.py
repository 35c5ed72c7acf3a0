"""The commands that run Python's tests. Each runs as it is, and listener.py hears the results."""

import re

from stages.toolkit.project.languages.python.listener import run
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand

# pytest's plugins also collect tests from documents and data.
PYTEST_SUFFIXES = (".py", ".txt", ".rst", ".md", ".yml", ".yaml", ".ipynb")


def runs_module(command: ShellCommand, module: str) -> bool:
    pairs = zip(command.argv, command.argv[1:], strict=False)
    names_it = any(re.fullmatch(r"-\w*m", flag) and name == module for flag, name in pairs)
    return command.starts_with("python") and names_it


def _without_reports(command: ShellCommand) -> ShellCommand:
    """Drop the options of pytest that measure coverage or write files for CI, and those that stop early."""
    flags = ("-x", "--exitfirst", "--cov-branch", "--cov-append", "--no-cov", "-I")
    coverage_options = ("--cov-report", "--cov-config", "--cov-fail-under", "--cov-context")
    words = command.without(flags, (*coverage_options, "--maxfail", "--junitxml", "--junit-xml", "--basetemp")).words
    kept = []
    for word, before in zip(words, ("", *words), strict=False):
        is_what_to_cover = before == "--cov" and not word.startswith("-")  # That value is optional.
        if word.partition("=")[0] != "--cov" and not is_what_to_cover:
            kept.append("-m" if word == "-Im" else word)
    return command.with_words(kept)


RUNNERS = (
    Runner("pytest", "python", lambda command: runs_module(command, "pytest"), run, PYTEST_SUFFIXES, _without_reports),
    Runner("unittest", "python", lambda command: runs_module(command, "unittest"), run, (".py",)),
)
