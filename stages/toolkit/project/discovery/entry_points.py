"""Decides when the tests run through the script, make target or just recipe that the project itself calls."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stages.toolkit.project.discovery.checks import tool_of
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.languages.python.tasks import TASK_RUNNERS
from stages.toolkit.project.languages.registry import Package, owner
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners import entry_point
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.shell import ShellCommand, join

CALLS_THE_TESTS = re.compile(
    r"(make|just) (unit-?)?tests?$|((ba)?sh |\./|(?=\w+/))([\w.-]+/)*(run[-_]?)?tests?(\.sh)?$"
)
TASK_FILES = ("GNUmakefile", "Makefile", "makefile", "justfile", "Justfile", ".justfile")


def through_callers(
    layout: Layout, suites: Sequence[Suite], job: Sequence[ShellCommand], packages: Sequence[Package]
) -> list[Suite]:
    """Replace the suites that were found inside a caller with the caller itself, where that can be run."""
    found: list[Suite] = []
    for suite in suites:
        caller = suite.command.caller
        inside = [command for command in job if caller and command.caller == caller]
        if caller is None or not _can_run_as_typed(caller, inside, suite, packages):
            found.append(suite)
        elif all(known.command != caller for known in found):
            found.append(_as_typed(layout, caller, inside, [each for each in suites if each.command.caller == caller]))
    return found


def through_unread_call(layout: Layout, suites: list[Suite], ci: Sequence[ShellCommand]) -> list[Suite]:
    """Where CI calls something named for the tests, in which Arcus sees no runner, that is tried before `suites`."""
    if not all(suite.runner.is_heard for suite in suites):
        return suites
    for call in ci:
        if CALLS_THE_TESTS.match(" ".join(call.argv)) and call.folder == suites[0].command.folder and not call.caller:
            inside = [command for command in ci if command.caller == call]
            if not any(tool_of(command) or runner_of(command) for command in inside):
                return [_as_typed(layout, call, inside, suites)]
    return suites


def _can_run_as_typed(
    caller: ShellCommand, inside: Sequence[ShellCommand], suite: Suite, packages: Sequence[Package]
) -> bool:
    """Not if it also runs checks, which are judged apart, or a tool that would want to build an environment."""
    if any(tool_of(command) or {*TASK_RUNNERS} & {*command.via} for command in inside):
        return False
    ecosystem = suite.runner.ecosystem
    tests = [(command, runner) for command in inside if (runner := runner_of(command))]
    owners = {owner(packages, ecosystem, command.folder) for command in (caller, *(command for command, _ in tests))}
    return len(owners) == 1 and all(runner.is_heard and runner.ecosystem == ecosystem for _, runner in tests)


def _as_typed(layout: Layout, caller: ShellCommand, inside: Sequence[ShellCommand], direct: list[Suite]) -> Suite:
    first = direct[0]
    runner = replace(entry_point.RUNNER, ecosystem=first.runner.ecosystem, suffixes=first.runner.suffixes)
    files = {path for command in inside for path in command.read_from}
    files |= {join(caller.folder, word) for word in caller.argv[:2]}
    if caller.argv[0] in ("make", "just"):
        files |= {join(caller.folder, name) for name in TASK_FILES}
        files |= {path for path in layout.oids if path.endswith((".mk", ".just"))}
    # A Makefile that the base lacks stays on the list, since make would prefer a new GNUmakefile.
    entry_files = [path for path in sorted(files) if path in layout.oids or path.endswith(TASK_FILES)]
    before = tuple(step for step in first.before if step.caller != caller)
    return Suite(caller, runner, before, tuple(entry_files), tuple(direct))
