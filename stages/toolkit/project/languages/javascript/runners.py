"""Recognises the commands that run JavaScript tests. All of them run as typed, and the listener hears their results."""

import posixpath
import re
from collections.abc import Callable

from stages.toolkit.project.languages.javascript.listener import listen
from stages.toolkit.project.languages.javascript.tools import TOOLS
from stages.toolkit.project.languages.tools import find_tool
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.runners.tap import read_printed_tap
from stages.toolkit.project.shell import ShellCommand

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
INTERPRETERS = ("node", "tsx", "ts-node", "babel-node")
NAMED_AS_A_TEST = re.compile(r"(^|[/._-])(tests?|specs?)([/._-]|$)")
NOT_A_RUNNER = ("echo", "exit", "true", "false", "rm", "rimraf", "mkdir", "cp", "npm", "pnpm", "yarn")


async def run(job: SuiteRun) -> RunnerReport:
    heard = await job.run_listening(job.command, [listen(job, is_package_script=True)])
    if report := heard or read_printed_tap(job):
        return report
    raise job.no_report()


def _starts(*programs: str) -> Callable[[ShellCommand], bool]:
    def recognises(command: ShellCommand) -> bool:
        installed = [word for word in command.argv if "node_modules/" in word and command.starts_with("node")]
        return any(posixpath.basename(word).partition(".")[0] in programs for word in (command.argv[0], *installed))

    return recognises


def _is_jest(command: ShellCommand) -> bool:
    return _starts("jest")(command) or command.starts_with("react-scripts", "test")


def _is_vitest(command: ShellCommand) -> bool:
    return command.starts_with("vitest") and not {"bench", "list", "related", "--browser"} & set(command.argv)


def _is_node_test(command: ShellCommand) -> bool:
    return command.starts_with("borp") or (command.argv[0] in INTERPRETERS and "--test" in command.argv)


def _is_test_program(command: ShellCommand) -> bool:
    is_in_the_test_script = "test" in command.via
    named_as_a_test = any(NAMED_AS_A_TEST.search(word) for word in command.argv[1:] if not word.startswith("-"))
    return command.argv[0] in INTERPRETERS and is_in_the_test_script and named_as_a_test


def _may_start_a_runner(command: ShellCommand) -> bool:
    """Any other program in the `test` script, such as a toolkit's own command."""
    is_in_the_test_script = command.package_script is not None and command.via[-1:] == ("test",)
    return is_in_the_test_script and command.argv[0] not in NOT_A_RUNNER and not find_tool(TOOLS, command)


def _runner(name: str, recognises: Callable[[ShellCommand], bool], is_guess: bool = False) -> Runner:
    return Runner(name, "node", recognises, run, SUFFIXES, is_heard=True, is_guess=is_guess)


RUNNERS = (
    _runner("node:test", _is_node_test),
    _runner("vitest", _is_vitest),
    _runner("jest", _is_jest),
    _runner("mocha", _starts("mocha", "_mocha", "ts-mocha")),
    *(_runner(name, _starts(name)) for name in ("ava", "tape", "tap", "jasmine", "uvu")),
    _runner("test program", _is_test_program, is_guess=True),
    _runner("test script", _may_start_a_runner, is_guess=True),
)
