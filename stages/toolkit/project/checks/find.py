"""Finds a repository's checks: in `[commands]`, else in CI and its pre-commit hooks, else where the tests are found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.checks.check import LINTERS, Check
from stages.toolkit.project.checks.hook_checks import hook_checks, runs_hook, runs_pre_commit
from stages.toolkit.project.checks.in_ci import CiCommand, pull_request_jobs
from stages.toolkit.project.checks.look_inside import look_inside, session_of
from stages.toolkit.project.discovery.checks import checking, kind_of, tool_of
from stages.toolkit.project.languages.registry import Package, owner
from stages.toolkit.project.languages.tools import CheckName, Tool
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, is_plain, split

MAX_RUNS_OF_A_TOOL = 4  # In one folder. A matrix can repeat a type checker for each version of the language.


@dataclass(frozen=True)
class FoundChecks:
    checks: tuple[Check, ...]
    programs: tuple[ShellCommand, ...]  # The commands whose programs the project's set-up must provide.
    installs: tuple[ShellCommand, ...]  # What CI installs in the jobs that run those programs.


def find_checks(
    layout: Layout, config: RepoConfig, packages: Sequence[Package], usual: list[list[ShellCommand]]
) -> FoundChecks:
    """`usual` holds the lists of commands to fall back on, best first, such as those that marker files suggest."""
    jobs = [
        [each for each in job if layout.is_own_folder(each.command.folder)]
        for job in pull_request_jobs(layout, config.env)
    ]
    hooks = list(hook_checks(layout, [each for job in jobs for each in job]))
    usual = [look_inside(layout, commands) for commands in usual]
    checks: list[Check] = []
    for kind in get_args(CheckName):
        found = [check for check in hooks if check.kind == kind]
        for package in packages:
            in_ci = _in_ci(kind, jobs, packages, package)
            found += in_ci
            if all(check.tool and not check.tool.is_supplied for check in in_ci):
                found += _usual(kind, usual, packages, package, hooks)
        script = getattr(config.commands, kind)
        checks += found if script is None else _configured(layout, kind, script, found, hooks)
    programs = _run_in_the_project(layout, checks)
    return FoundChecks(tuple(checks), programs, _installs(programs, jobs))


def _is_check_of(command: ShellCommand, kind: CheckName, packages: Sequence[Package], package: Package) -> bool:
    tool = tool_of(command)
    return kind_of(command) == kind and owner(packages, tool.ecosystem if tool else "node", command.folder) == package


def _check(kind: CheckName, command: ShellCommand, enforced: bool = False) -> Check:
    return Check(kind, replace(checking(command), via=()), enforced)


def _in_ci(kind: CheckName, jobs: list[list[CiCommand]], packages: Sequence[Package], package: Package) -> list[Check]:
    """Those of every job. A build is taken from one job only, since others repeat it for other targets."""
    offers = [[each for each in job if _is_check_of(each.command, kind, packages, package)] for job in jobs]
    offers = list(filter(None, offers))
    if kind == "build":
        offers = offers[:1]
    kept: dict[tuple[str, ...], Check] = {}
    runs: Counter[tuple[str, str]] = Counter()
    for each in (each for offer in offers for each in offer):
        check = _check(kind, each.command, each.enforced)
        same = (check.command.folder, *check.command.argv)
        if same in kept:
            kept[same] = replace(kept[same], enforced=kept[same].enforced or check.enforced)
        elif kind == "build" or runs[check.command.folder, check.label] < MAX_RUNS_OF_A_TOOL:
            runs[check.command.folder, check.label] += 1
            kept[same] = check
    return list(kept.values())


def _usual(
    kind: CheckName, usual: list[list[ShellCommand]], packages: Sequence[Package], package: Package, hooks: list[Check]
) -> list[Check]:
    """Those of the first list that has any, less the tools that a hook runs already."""
    offers = ([command for command in commands if _is_check_of(command, kind, packages, package)] for commands in usual)
    hooked = {hook.tool for hook in hooks if hook.tool}
    commands = [command for command in next(filter(None, offers), []) if tool_of(command) not in hooked]
    distinct = dict.fromkeys(_check(kind, command).command for command in commands)
    return [Check(kind, command) for command in distinct]


def _configured(layout: Layout, kind: CheckName, script: str, found: list[Check], hooks: list[Check]) -> list[Check]:
    """What `[commands]` names: a check for each step if all are known, or else the script as it is typed."""
    if not script:
        return []
    steps = look_inside(layout, split(script, source=CONFIG_PATH))
    enforced = {check.tool for check in found if check.enforced and check.tool}
    by_step = [_configured_step(kind, step, enforced, hooks) for step in steps]
    if by_step and None not in by_step and is_plain(script):
        return [check for checks in by_step for check in checks or ()]
    as_typed = ShellCommand((script,), source=CONFIG_PATH)
    return [Check(kind, as_typed, enforced=any(tool_of(step) in enforced for step in steps))]


def _configured_step(
    kind: CheckName, step: ShellCommand, enforced: set[Tool], hooks: list[Check]
) -> list[Check] | None:
    """None unless the step runs hooks, or a linter that Arcus can switch between checking and fixing."""
    if runs_pre_commit(step):
        return [check for check in hooks if check.kind == kind and check.hook and runs_hook(step, check.hook)]
    if named := [check for check in hooks if check.command.argv == step.argv]:
        return [replace(named[0], kind=kind)]
    if kind in LINTERS and tool_of(step):
        return [_check(kind, step, tool_of(step) in enforced)]
    if session_of(step) and _is_an_install(step):
        return []
    return None


def _is_an_install(command: ShellCommand) -> bool:
    return bool({"install", "sync"} & {*command.argv[:3]})


def _run_in_the_project(layout: Layout, checks: list[Check]) -> tuple[ShellCommand, ...]:
    commands = []
    for check in checks:
        if check.hook is None:
            commands += split(check.command.script, check.command.folder)
        elif check.hook.uses_project:
            commands += split(check.hook.entry)
    return tuple(look_inside(layout, commands))


def _installs(programs: Sequence[ShellCommand], jobs: list[list[CiCommand]]) -> tuple[ShellCommand, ...]:
    tools = {tool for tool in map(tool_of, programs) if tool and tool.kind != "build"}
    installs: list[ShellCommand] = []
    for job in jobs:
        # Each tox environment or nox session installs for itself.
        checking_in = {session_of(each.command) for each in job if tool_of(each.command) in tools}
        commands = [each.command for each in job if session_of(each.command) in checking_in]
        installs += filter(_is_an_install, commands)
    return tuple(dict.fromkeys(installs))
