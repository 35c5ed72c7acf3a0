"""Says why a repository's tests cannot be run, and what to do about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import tomli_w

from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.project.first_error import first_error
from stages.toolkit.project.languages.registry import language_of
from stages.toolkit.project.project import Project
from stages.toolkit.project.results import RED, LoadError, SuiteResult
from stages.toolkit.project.setup import HostRefused, SetupFailed
from stages.toolkit.project.shell import is_within

Reason = Literal["no_command", "setup_failed", "nothing_loads", "no_report", "machine"]
Setting = Literal["setup", "test"]

HEADLINES: dict[Reason, str] = {
    "no_command": "Arcus found no test command.",
    "setup_failed": "Set-up failed on the base.",
    "nothing_loads": "The tests do not load on the base.",
    "no_report": "The test command gives no results on the base.",
    "machine": "The machine that runs Arcus lacks something that the tests need.",
}
ADVICE: dict[Setting, str] = {
    "setup": "Make `setup` install all that the tests need.",
    "test": "Make `test` run the tests. A runner that Arcus does not know must write JUnit XML to $ARCUS_REPORT.",
}
TAIL_LINES = 15
TAIL_CHARACTERS = 3000
# Fewer failures than this, with no pass, may be a small project's real bugs.
MANY_FAILURES = 5
NOT_INSTALLED = re.compile(
    r"No module named|Cannot find (module|package)|not found$|unrecognized arguments|Missing required plugins"
    r"|PackageNotFoundError|ImportError"
)
NO_CONNECTION = re.compile(r"(?i)connection refused|ECONNREFUSED|could not connect|connection failed")
NAMED_AS_A_TEST = re.compile(r"(?i)(^|[/._-])(tests?|spec)[._-][^/]*$")


@dataclass(frozen=True, kw_only=True)
class CannotTest:
    reason: Reason
    command: str = ""
    source: str = ""  # The file that the command came from.
    error: str = ""  # The first real error.
    output: str = ""  # The end of what the command printed.
    setting: Setting  # The one under `[commands]` that is most likely to help.
    paste: str  # That setting as a line of TOML.
    advice: str = ""  # What to do, where that is not to change the setting.

    @property
    def headline(self) -> str:
        return HEADLINES[self.reason]


async def diagnose(project: Project) -> CannotTest | None:
    """Set the base up and run its tests. Returns None if they run, whether or not they all pass."""
    try:
        suite = await project.test(project.base)
    except SetupFailed as failure:
        return diagnose_setup(project, failure)
    return await diagnose_run(project, suite)


def explain(cannot: CannotTest, headline: str = "") -> str:
    """The diagnosis as plain text. It quotes a repository's output, so on GitHub it belongs in a code block."""
    facts = {"Command": cannot.command, "From": cannot.source, "Error": cannot.error}
    parts = [headline or cannot.headline, "\n".join(f"{name}: {text}" for name, text in facts.items() if text)]
    tail = "\n".join(f"  {line[:200]}" for line in cannot.output.splitlines()[-TAIL_LINES:])
    if tail.strip() not in ("", cannot.error):
        parts.append(f"The output ends:\n{tail}")
    if cannot.reason == "machine":
        parts.append(cannot.advice)
    else:
        advice = cannot.advice or ADVICE[cannot.setting]
        parts.append(f"{advice} Paste this into {CONFIG_PATH} on the base branch, and edit it:")
        parts.append(f"[commands]\n{cannot.paste}")
    return "\n\n".join(filter(None, parts))


def diagnose_setup(project: Project, failure: SetupFailed) -> CannotTest:
    for_the_operator = _what_the_machine_needs(project, failure)
    return CannotTest(
        reason="machine" if for_the_operator else "setup_failed",
        command=failure.command,
        source=failure.source,
        error=first_error(failure.output) or failure.cause,
        output=failure.output,
        setting="setup",
        paste=_paste(project, "setup"),
        advice=for_the_operator,
    )


def _what_the_machine_needs(project: Project, failure: SetupFailed) -> str:
    """Advice for the operator, or the empty string if the repository can mend this itself."""
    if advice := _version_to_install(project, failure.output):
        return advice
    is_arcus_own = project.commands.setup is None  # A configured command may only be misspelt.
    if isinstance(failure, HostRefused) or (failure.lacks_a_program and is_arcus_own):
        return f"{failure.refusals} {failure.next_step}".strip()
    return ""


def _version_to_install(project: Project, output: str) -> str:
    """Advice for the operator, if the output says that the machine's toolchain does not fit."""
    for ecosystem in (package.ecosystem for package in project.commands.packages):
        if re.search(ecosystem.wrong_version, output):
            return (
                f"Install the version of `{ecosystem.name}` that the project requires on the machine that runs "
                "Arcus, or let set-up download it: see docs/toolchains.md."
            )
    return ""


async def diagnose_run(project: Project, suite: SuiteResult) -> CannotTest | None:
    """Judge a run of the base's whole suite."""
    if suite.fault == "not_configured":
        return CannotTest(reason="no_command", setting="test", paste=_paste(project, "test"))
    notes = (await project.filled(project.base)).notes()
    if suite.fault:
        return _fault(project, suite, notes)
    passing_files = {test.path for test in suite.tests if test.status == "passed"}
    if len({error.path for error in suite.load_errors}) > len(passing_files):
        return diagnose_load_errors(project, suite.load_errors, notes)
    failures = [test for test in suite.tests if test.status in RED]
    if not passing_files and len(failures) >= MANY_FAILURES:
        return _broken(project, failures[0].id, failures[0].message, notes)
    if not suite.tests and any(_is_a_test_file(project, path) for path in await project.repository.files(project.base)):
        return _about_tests(project, "no_report", "test", "It ran no test.", suite.output)
    return None


def diagnose_load_errors(project: Project, errors: Sequence[LoadError], notes: Sequence[str] = ()) -> CannotTest:
    return _broken(project, errors[0].path, errors[0].message, notes)


def _broken(project: Project, place: str, message: str, notes: Sequence[str]) -> CannotTest:
    """A test file that does not load, or a test that fails as all the others do."""
    error, output = f"{place}: {first_error(message)}", "\n".join([message.strip(), *notes])
    if advice := _lacking_for_tests(project, message):
        return _about_tests(project, "machine", "setup", error, output, advice)
    return _about_tests(project, "nothing_loads", "setup", error, output, path=place)


def _fault(project: Project, suite: SuiteResult, notes: Sequence[str]) -> CannotTest:
    output = "\n".join([suite.output.strip(), *notes])
    if suite.fault == "needs_loopback":
        return _about_tests(project, "machine", "test", "", "", suite.fault_message)
    if suite.fault in ("time", "memory"):
        advice = "Make `test` run a part of the suite that stays within the limits."
        return _about_tests(project, "no_report", "test", suite.fault_message, output, advice)
    if suite.fault == "foreign_code":
        return _about_tests(project, "nothing_loads", "setup", suite.fault_message, "")
    error = first_error(suite.output) or suite.fault_message.partition("\n")[0]
    if advice := _lacking_for_tests(project, suite.output):
        return _about_tests(project, "machine", "setup", error, output, advice)
    if NOT_INSTALLED.search(error):
        return _about_tests(project, "nothing_loads", "setup", error, output)
    return _about_tests(project, "no_report", "test", error, output)


def _lacking_for_tests(project: Project, output: str) -> str:
    """Advice for the operator, if the tests failed for want of a service or a toolchain."""
    if project.missing_services and NO_CONNECTION.search(output):
        return " ".join(project.missing_services)
    return _version_to_install(project, output)


def _about_tests(
    project: Project, reason: Reason, setting: Setting, error: str, output: str, advice: str = "", path: str = ""
) -> CannotTest:
    """`path` narrows it to the suites that hold that file."""
    commands = [suite.command for suite in project.commands.suites]
    commands = [command for command in commands if is_within(path, command.folder)] or commands
    return CannotTest(
        reason=reason,
        command=" && ".join(command.from_root for command in commands),
        source=", ".join(dict.fromkeys(command.source for command in commands)),
        error=error,
        output=output.strip()[-TAIL_CHARACTERS:],
        setting=setting,
        paste=_paste(project, setting),
        advice=advice,
    )


def _paste(project: Project, setting: Setting) -> str:
    """The setting with the value that is in force now, which is the best start for an edit."""
    if setting == "setup":
        value = project.setup_script or "COMMAND THAT INSTALLS THE DEPENDENCIES"
    else:
        value = project.commands.test_command or "COMMAND THAT RUNS THE TESTS"
    return tomli_w.dumps({setting: value}).strip()


def _is_a_test_file(project: Project, path: str) -> bool:
    return bool(NAMED_AS_A_TEST.search(path)) and language_of(path) is not None and project.is_test_side(path)
