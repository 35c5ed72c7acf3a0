"""The commands that CI runs on a pull request, and whether it fails when they do."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from stages.toolkit.project.checks.look_inside import look_inside
from stages.toolkit.project.discovery.workflows import (
    WorkflowJob,
    WorkflowStep,
    action_of,
    without_variables,
    workflow_jobs,
)
from stages.toolkit.project.layout import Layout, mapping, strings
from stages.toolkit.project.shell import ShellCommand

# Actions that stand for a command. `{name:default}` is one of the action's inputs.
ACTIONS = {
    "pre-commit/action": "pre-commit run {extra_args:}",
    "j178/prek-action": "pre-commit run {extra-args:} {extra_args:}",
    "tox-dev/action-pre-commit-uv": "pre-commit run {extra_args:}",
    "astral-sh/ruff-action": "ruff {args:check} {src:.}",
    "chartboost/ruff-action": "ruff {args:check} {src:.}",
    "psf/black": "black {options:--check} {src:.}",
    "isort/isort-action": "isort {configuration:--check-only} {sort-paths:.}",
    "jakebailey/pyright-action": "pyright {extra-args:}",
    "codespell-project/actions-codespell": "codespell {path:.}",
    "golangci/golangci-lint-action": "golangci-lint run {args:}",
    "actions-rs/clippy-check": "cargo clippy {args:}",
    "actions-rs/cargo": "cargo {command:} {args:}",
}
ACTION_INPUT = re.compile(r"\{([\w-]+):([^}]*)\}")
ONLY_FOR_RELEASES = re.compile(r"(?<!!)startsWith\(github\.ref, 'refs/tags|event_name == '(release|schedule)'")
FAILURE_IGNORED = re.compile(r"\|\|\s*(true|:|exit 0|echo\b[^;&\n]*)\s*$")
MAX_ROWS = 40


@dataclass(frozen=True)
class CiCommand:
    command: ShellCommand
    enforced: bool


def pull_request_jobs(layout: Layout, overridden: Collection[str]) -> list[list[CiCommand]]:
    """The commands of each job, once for each different row of its matrix, less the variables in `overridden`."""
    found = []
    for job in filter(_runs_for_pull_requests, workflow_jobs(layout)):
        variants = dict.fromkeys(tuple(_typed_commands(job, row)) for row in job.rows[:MAX_ROWS])
        for variant in variants:
            found.append(
                [
                    CiCommand(without_variables(command, overridden), typed.enforced)
                    for typed in variant
                    for command in look_inside(layout, [typed.command])
                ]
            )
    return found


def _runs_for_pull_requests(job: WorkflowJob) -> bool:
    events = {*strings(job.workflow.get("on")), *mapping(job.workflow, "on")}
    push = mapping(job.workflow, "on", "push")
    only_tags = "tags" in push and "branches" not in push and not events & {"pull_request", "workflow_call"}
    return not only_tags and not _is_for_releases(job.settings)


def _is_for_releases(settings: WorkflowStep) -> bool:
    condition = " ".join(strings(settings.get("if")))
    return bool(ONLY_FOR_RELEASES.search(condition)) and "||" not in condition


def _typed_commands(job: WorkflowJob, row: dict[str, str]) -> Iterator[CiCommand]:
    for step in job.steps:
        if _is_for_releases(step):
            continue
        may_fail = any(job.fill(level.get("continue-on-error"), step, row) == "true" for level in (job.settings, step))
        step = _as_script(step)
        ignored = [line for line in strings(step.get("run")) if FAILURE_IGNORED.search(line)]
        for command in job.commands_of(step, row):
            is_ignored = any(" ".join(command.words) in line for line in ignored)
            yield CiCommand(command, enforced=not (may_fail or is_ignored))


def _as_script(step: WorkflowStep) -> WorkflowStep:
    """A step that uses a well-known action, as the step that runs the same command."""
    template = ACTIONS.get(action_of(step))
    if template is None:
        return step
    inputs = mapping(step, "with")
    script = ACTION_INPUT.sub(lambda match: " ".join(strings(inputs.get(match[1]))) or match[2], template)
    return {**step, "run": script, "working-directory": inputs.get("working-directory")}
