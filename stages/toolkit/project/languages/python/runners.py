"""The commands that run Python's tests. Each runs as it is, and listener.py hears the results."""

import posixpath
import re

from stages.toolkit.project.languages.python import tox_nox
from stages.toolkit.project.languages.python.listener import run
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand

TEST_SCRIPT = re.compile(r"run[-_]?(all[-_]?)?tests?\.py")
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


def _test_script(command: ShellCommand) -> list[str]:
    """`runtests.py`, or the `manage.py` that is told to test."""
    if not command.starts_with("python"):
        return []
    script = next((word for word in command.argv if word.endswith(".py")), "")
    name = posixpath.basename(script)
    return [script] if TEST_SCRIPT.fullmatch(name) or (name == "manage.py" and "test" in command.argv) else []


def _is_django_or_a_script(command: ShellCommand) -> bool:
    is_django = command.argv[0] in ("django-admin", "django-admin.py") or runs_module(command, "django")
    return (is_django and "test" in command.argv) or bool(_test_script(command))


RUNNERS = (
    Runner(
        "pytest",
        "python",
        lambda command: runs_module(command, "pytest"),
        run,
        PYTEST_SUFFIXES,
        _without_reports,
        is_heard=True,
    ),
    Runner("unittest", "python", lambda command: runs_module(command, "unittest"), run, (".py",), is_heard=True),
    Runner(
        "test script", "python", _is_django_or_a_script, run, PYTEST_SUFFIXES, is_heard=True, entry_files=_test_script
    ),
    Runner("tox or nox", "python", tox_nox.runs_tests, run, PYTEST_SUFFIXES, tox_nox.normalise),
)
