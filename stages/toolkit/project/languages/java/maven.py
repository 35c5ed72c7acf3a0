"""Maven, whose Surefire plugin runs the tests."""

import re

from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.project.languages.java.reports import SUFFIXES, run_and_read, selected_tests
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand

PHASES_THAT_TEST = ("test", "package", "integration-test", "verify", "install")
SKIPS_TESTS = re.compile(r"(-D)?(skipTests|maven\.test\.skip)(=true)?")
CHOOSES_PROJECTS = ("-f", "--file", "-pl", "--projects")
QUIET = ("--batch-mode", "--no-transfer-progress")
# One failing test must stop neither its own module nor those that depend on it.
KEEP_GOING = ("--fail-at-end", "-Dmaven.test.failure.ignore=true", "-Dsurefire.skipAfterFailureCount=0")
MAY_MATCH_NOTHING = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")


def recognises(command: ShellCommand) -> bool:
    is_maven = command.argv[0] in ("mvn", "./mvnw")
    skips_tests = any(map(SKIPS_TESTS.fullmatch, command.argv))
    return is_maven and not skips_tests and any(phase in command.argv for phase in PHASES_THAT_TEST)


def normalise(command: ShellCommand) -> ShellCommand:
    """CI also signs, documents and publishes, often for another JDK. Only its choice of projects is kept."""
    if command.source == CONFIG_PATH:
        return command.with_words(["mvn", *command.without(("--fail-fast", "-ff")).words[1:]])
    chosen = [word for option in CHOOSES_PROJECTS for value in command.values(option) for word in (option, value)]
    with_dependencies = ["--also-make"] if command.values("-pl", "--projects") else []
    return command.with_words(["mvn", "test"]).plus(*chosen, *with_dependencies)


def fetching(command: ShellCommand) -> ShellCommand:
    """Surefire fetches its provider only once it has test classes, so this selects all classes and no method."""
    no_test = ("-Dtest=*Test*#arcusRunsNoTest", "-Dmaven.compiler.failOnError=false")
    return normalise(command).plus(*QUIET, *KEEP_GOING, *MAY_MATCH_NOTHING, *no_test)


async def run(job: SuiteRun) -> RunnerReport:
    command = job.command.plus(*QUIET, *KEEP_GOING)
    if selected := selected_tests(job):
        patterns = [f"{name}#{method}" if method else f"{name},{name}$*" for name, method in selected]
        command = command.plus(f"-Dtest={','.join(patterns)}", *MAY_MATCH_NOTHING)
    return await run_and_read(job, command)


RUNNER = Runner("maven", "java", recognises, run, SUFFIXES, normalise)
