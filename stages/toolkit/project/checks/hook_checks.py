"""Turns pre-commit's hooks into checks: which of them CI runs, and what kind of check each is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stages.toolkit.project.checks.check import HOOK_PROGRAM, Check
from stages.toolkit.project.checks.hooks import HOOKS_FILE, Hook, read_hooks
from stages.toolkit.project.checks.in_ci import CiCommand
from stages.toolkit.project.languages.tools import CheckName
from stages.toolkit.project.layout import Layout, strings
from stages.toolkit.project.shell import ShellCommand

COMMIT_STAGES = {"commit", "pre-commit"}
PRE_COMMIT_OPTIONS = ("--hook-stage", "--config", "-c", "--color", "--from-ref", "--to-ref", "--source", "--origin")
TYPES_HOOK = re.compile(r"mypy|pyright|\btsc\b|type-?check")
FORMAT_HOOK = re.compile(r"fmt|format")


def hook_checks(layout: Layout, in_ci: list[CiCommand]) -> Iterator[Check]:
    """pre-commit.ci leaves no sign in a repository, so each hook that it would run is taken to be enforced."""
    runs = [each for each in in_ci if runs_pre_commit(each.command)]
    skipped_by_service = set(strings(layout.table("", HOOKS_FILE, "ci").get("skip")))
    has_service = "ci" in layout.table("", HOOKS_FILE) or not runs
    for hook in read_hooks(layout):
        on_commit = not hook.stages or bool(COMMIT_STAGES & {*hook.stages})
        chosen_by = [each for each in runs if runs_hook(each.command, hook)]
        by_service = has_service and on_commit and not hook.is_among(skipped_by_service)
        if on_commit or chosen_by:
            command = ShellCommand((HOOK_PROGRAM, hook.name), source=HOOKS_FILE)
            check = Check("lint", command, by_service or any(each.enforced for each in chosen_by), hook)
            yield replace(check, kind=_kind_of_hook(check, hook))


def runs_pre_commit(command: ShellCommand) -> bool:
    return command.starts_with("pre-commit", "run") or command.starts_with("prek", "run")


def runs_hook(command: ShellCommand, hook: Hook) -> bool:
    """Whether this `pre-commit run` runs the hook."""
    argv = command.without(options=PRE_COMMIT_OPTIONS).argv
    arguments = " ".join(argv[argv.index("run") + 1 :] if "run" in argv else ()).partition("--files")[0].split()
    named = {word for word in arguments if not word.startswith("-")}
    skips = [entry.removeprefix("SKIP=") for entry in command.env if entry.startswith("SKIP=")]
    skipped = {name for entry in skips for name in re.findall(r"[\w.-]+", entry)}
    stages = {*command.values("--hook-stage")} or COMMIT_STAGES
    is_in_stage = not hook.stages or bool(stages & {*hook.stages})
    return is_in_stage and not hook.is_among(skipped) and (not named or hook.is_among(named))


def _kind_of_hook(check: Check, hook: Hook) -> CheckName:
    if check.tool:
        return check.tool.kind
    if TYPES_HOOK.search(hook.name):
        return "types"
    if FORMAT_HOOK.search(hook.name) or (hook.per_file and hook.may_fix):
        return "format"
    return "lint"
