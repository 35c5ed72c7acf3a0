"""The runners that Arcus recognises in a command. Any other command must write JUnit XML."""

from stages.toolkit.project.languages.go import go_test as go
from stages.toolkit.project.languages.javascript import jest, mocha, vitest
from stages.toolkit.project.languages.javascript import node_test as node
from stages.toolkit.project.languages.python import pytest, unittest
from stages.toolkit.project.languages.rust import cargo_test as cargo
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand

RUNNERS = tuple(module.RUNNER for module in (pytest, unittest, node, vitest, jest, mocha, go, cargo))
RUNS_NO_TESTS = {"--version", "--help", "--collect-only", "--no-run", "--listTests", "-bench", "-fuzz"}


def runner_of(command: ShellCommand) -> Runner | None:
    if RUNS_NO_TESTS & {argument.partition("=")[0] for argument in command.argv}:
        return None
    return next((runner for runner in RUNNERS if runner.recognises(command)), None)
