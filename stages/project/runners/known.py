"""The runners that Arcus recognises in a command. Any other command must write JUnit XML."""

from stages.project.runners import cargo, go, jest, mocha, node, pytest, unittest, vitest
from stages.project.runners.runner import Runner
from stages.project.shell import Command

RUNNERS = tuple(module.RUNNER for module in (pytest, unittest, node, vitest, jest, mocha, go, cargo))
RUNS_NO_TESTS = {"--version", "--help", "--collect-only", "--no-run", "--listTests", "-bench", "-fuzz"}


def runner_of(command: Command) -> Runner | None:
    if RUNS_NO_TESTS & {argument.partition("=")[0] for argument in command.argv}:
        return None
    return next((runner for runner in RUNNERS if runner.recognises(command)), None)
