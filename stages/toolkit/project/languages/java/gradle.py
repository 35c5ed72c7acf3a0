"""Gradle. bin/arcus.gradle holds the settings that have no command-line flag."""

from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.project.languages.java.reports import SUFFIXES, run_and_read, selected_tests
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand

TASKS_THAT_TEST = ("test", "check", "build")
WRAPPER_FILES = ("gradlew", "gradle/wrapper/gradle-wrapper.jar")
PLAIN = ("--console=plain", "--continue")


def recognises(command: ShellCommand) -> bool:
    is_gradle = command.argv[0] in ("gradle", "./gradlew")
    skips_tests = "test" in command.values("-x", "--exclude-task")
    return is_gradle and not skips_tests and any(word.rpartition(":")[2] in TASKS_THAT_TEST for word in command.argv)


def normalise(command: ShellCommand) -> ShellCommand:
    """`gradle` is the script in bin/, which prefers the project's own wrapper."""
    if command.source == CONFIG_PATH:
        return command.with_words(["gradle", *command.without(("--fail-fast", "--continuous", "-t")).words[1:]])
    return command.with_words(["gradle", "test"])


def fetching(command: ShellCommand) -> ShellCommand:
    """Compiling fetches what plugins ask for late, such as Kotlin's compiler. The tests report it if that fails."""
    fetch = f"gradle {' '.join(PLAIN)}"
    return command.with_words([f"{fetch} arcusFetch\n{fetch} testClasses || true"])


async def run(job: SuiteRun) -> RunnerReport:
    command = job.command
    if command.argv[-1].rpartition(":")[2] == "test":  # `--tests` belongs to the task before it.
        for name, method in selected_tests(job):
            command = command.plus("--tests", f"*{name}.{method}" if method else f"*{name}*")
    # A cached task would bring back its old report without running a test.
    return await run_and_read(job, command.plus(*PLAIN, "--no-build-cache"))


RUNNER = Runner("gradle", "java", recognises, run, SUFFIXES, normalise, entry_files=lambda command: WRAPPER_FILES)
