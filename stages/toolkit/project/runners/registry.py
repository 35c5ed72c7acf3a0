"""The runners that Arcus recognises in a command. Any other command is run by entry_point.py."""

from stages.toolkit.project.languages.registry import LANGUAGES
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand

RUNNERS = [runner for language in LANGUAGES for runner in language.runners]
RUNS_NO_TESTS = {"--version", "--help", "--collect-only", "--no-run", "--listTests", "-bench", "-fuzz"}


def runner_of(command: ShellCommand) -> Runner | None:
    if RUNS_NO_TESTS & {argument.partition("=")[0] for argument in command.argv}:
        return None
    return next((runner for runner in RUNNERS if runner.recognises(command)), None)
