"""Finds a repository's checks: in `[commands]`, else in CI and its pre-commit hooks, else where the tests are found."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.checks.check import HOOK_PROGRAM, LINTERS, Check
from stages.toolkit.project.checks.hooks import HOOKS_FILE, Hook, read_hooks
from stages.toolkit.project.checks.in_ci import CiCommand, pull_request_jobs
from stages.toolkit.project.checks.look_inside import look_inside, session_of
from stages.toolkit.project.discovery.checks import checking, kind_of, tool_of
from stages.toolkit.project.languages.registry import Package, owner
from stages.toolkit.project.languages.tools import CheckName
from stages.toolkit.project.layout import ASIDE, Layout, strings
from stages.toolkit.project.shell import ShellCommand, is_plain, split

MAX_RUNS_OF_A_TOOL = 4  # In one folder. A matrix can repeat a type checker for each version of the language.
COMMIT_STAGES = {"commit", "pre-commit"}
PRE_COMMIT_OPTIONS = ("--hook-stage", "--config", "-c", "--color", "--from-ref", "--to-ref", "--source", "--origin")
TYPES_HOOK = re.compile(r"mypy|pyright|\btsc\b|type-?check")
FORMAT_HOOK = re.compile(r"fmt|format")


@dataclass(frozen=True)
class FoundChecks:
    checks: tuple[Check, ...]
    programs: tuple[ShellCommand, ...]  # The commands whose programs the project's set-up must provide.
    installs: tuple[ShellCommand, ...]  # What CI installs in the jobs that run those programs.


def find_checks(
    layout: Layout, config: RepoConfig, packages: Sequence[Package], usual: list[list[ShellCommand]]
) -> FoundChecks:
    """`usual` holds the lists of commands to fall back on, best first, such as those that marker files suggest."""
    jobs = [[each for each in job if _is_ours(layout, each.command)] for job in pull_request_jobs(layout, config.env)]
    hooks = list(_hook_checks(layout, [each for job in jobs for each in job]))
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


def _is_ours(layout: Layout, command: ShellCommand) -> bool:
    return not command.folder or (command.folder in layout.folders and not ASIDE.search(f"{command.folder}/"))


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
    return [Check(kind, each) for each in dict.fromkeys(_check(kind, command).command for command in commands)]


def _hook_checks(layout: Layout, in_ci: list[CiCommand]) -> Iterator[Check]:
    """pre-commit.ci leaves no sign in a repository, so each hook that it would run is taken to be enforced."""
    runs = [each for each in in_ci if _runs_pre_commit(each.command)]
    skipped_by_service = set(strings(layout.table("", HOOKS_FILE, "ci").get("skip")))
    has_service = "ci" in layout.table("", HOOKS_FILE) or not runs
    for hook in read_hooks(layout):
        on_commit = not hook.stages or bool(COMMIT_STAGES & {*hook.stages})
        chosen_by = [each for each in runs if _chooses(each.command, hook)]
        by_service = has_service and on_commit and not hook.ids & skipped_by_service
        if on_commit or chosen_by:
            command = ShellCommand((HOOK_PROGRAM, hook.name), source=HOOKS_FILE)
            check = Check("lint", command, by_service or any(each.enforced for each in chosen_by), hook)
            yield replace(check, kind=_kind_of_hook(check, hook))


def _runs_pre_commit(command: ShellCommand) -> bool:
    return command.starts_with("pre-commit", "run") or command.starts_with("prek", "run")


def _chooses(command: ShellCommand, hook: Hook) -> bool:
    """Whether this `pre-commit run` runs the hook."""
    argv = command.without(options=PRE_COMMIT_OPTIONS).argv
    arguments = " ".join(argv[argv.index("run") + 1 :] if "run" in argv else ()).partition("--files")[0].split()
    named = {word for word in arguments if not word.startswith("-")}
    skips = [entry.removeprefix("SKIP=") for entry in command.env if entry.startswith("SKIP=")]
    skipped = {name for entry in skips for name in re.findall(r"[\w.-]+", entry)}
    stages = {*command.values("--hook-stage")} or COMMIT_STAGES
    is_in_stage = not hook.stages or bool(stages & {*hook.stages})
    return is_in_stage and not hook.ids & skipped and (not named or bool(hook.ids & named))


def _kind_of_hook(check: Check, hook: Hook) -> CheckName:
    if check.tool:
        return check.tool.kind
    if TYPES_HOOK.search(hook.name):
        return "types"
    if FORMAT_HOOK.search(hook.name) or (hook.per_file and hook.may_fix):
        return "format"
    return "lint"


def _configured(layout: Layout, kind: CheckName, script: str, found: list[Check], hooks: list[Check]) -> list[Check]:
    """What `[commands]` names. It is enforced if CI enforces the same tool."""
    steps = look_inside(layout, split(script, source=CONFIG_PATH))
    enforced = {check.tool for check in found if check.enforced and check.tool}
    checks = []
    for step in steps:
        if _runs_pre_commit(step):
            checks += [check for check in hooks if check.kind == kind and check.hook and _chooses(step, check.hook)]
        elif named := [check for check in hooks if check.command.argv == step.argv]:
            checks.append(replace(named[0], kind=kind))
        elif tool_of(step) and kind in LINTERS:
            checks.append(_check(kind, step, tool_of(step) in enforced))
        else:
            break
    else:
        if not script or (steps and is_plain(script)):
            return checks
    as_typed = ShellCommand((script,), source=CONFIG_PATH)
    return [Check(kind, as_typed, enforced=any(tool_of(step) in enforced for step in steps))]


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
    installs = []
    for job in jobs:
        # Each tox environment or nox session installs for itself.
        checking_in = {session_of(each.command) for each in job if tool_of(each.command) in tools}
        commands = [each.command for each in job if session_of(each.command) in checking_in]
        installs += [command for command in commands if {"install", "sync"} & {*command.argv[:3]}]
    return tuple(dict.fromkeys(installs))
