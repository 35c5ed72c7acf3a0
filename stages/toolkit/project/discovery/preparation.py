"""Which of the commands ahead of the tests must run again for each tree: builds, generators and migrations."""

import re
from collections.abc import Sequence

from stages.toolkit.project.discovery.checks import kind_of, tool_of
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand

GENERATOR = re.compile(r"((ba)?sh |python |node )?[\w./-]*(generate|codegen|compile)[\w./-]*\.(sh|py|[cm]?js)\b")
MIGRATION = re.compile(r"(python -m )?alembic upgrade|flask db upgrade|prisma (migrate deploy|db push)")
ONLY_CHECKS = re.compile(r"--noEmit|type|check|lint")


def preparation(
    layout: Layout, earlier: Sequence[ShellCommand], test: ShellCommand, runner: Runner
) -> list[ShellCommand]:
    """Of the commands that a job runs before `test`, those that it needs."""
    migrations = [step.caller or step for step in earlier if MIGRATION.match(" ".join(step.argv))]
    return [*builds(layout, earlier, runner), *(step for step in migrations if step != test.caller)]


def builds(layout: Layout, steps: Sequence[ShellCommand], runner: Runner) -> list[ShellCommand]:
    return [step for step in steps if _builds(layout, step, runner) and not step.is_in_a_script]


def _builds(layout: Layout, command: ShellCommand, runner: Runner) -> bool:
    if GENERATOR.match(" ".join(command.argv)):
        return any(layout.has(command.folder, word.removeprefix("./")) for word in command.argv[:2])
    other = runner_of(command)
    if runner.ecosystem != "node" or (other and not other.is_guess):
        return False
    emits = command.starts_with("tsc") and not ONLY_CHECKS.search(" ".join([*command.via, *command.argv]))
    return emits or kind_of(command) == "build" or ("pretest" in command.via and not tool_of(command))
