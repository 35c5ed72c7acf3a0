"""Reads a repository's GitHub Actions jobs and the commands in them."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from stages.toolkit.project.discovery.expressions import OTHER_SYSTEM, fill, matrix_rows
from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand, join, split

SIDE_JOB = re.compile(
    r"release|publish|deploy|nightly|bench|fuzz|e2e|integration|downstream|docs|miri|wasm|cross|browser",
    re.IGNORECASE,
)
# These would undo the sandbox's own settings, or need what only the CI machine has.
MACHINE_VARIABLE = re.compile(
    r"(UV|PIP|CIBW|RUFF|CARGO|RUSTUP|GITHUB|GO|NPM|npm|ARCUS|PRE_COMMIT)_"
    r"|(PATH|HOME|TMPDIR|VIRTUAL_ENV|GOOS|GOARCH|GOFLAGS|GOPATH|GOCACHE|GOPROXY|\w*COLOR\w*|(?i:\w+_proxy))="
)
MAX_STEPS = 2000

WorkflowStep = dict[str, Any]


@dataclass(frozen=True)
class WorkflowJob:
    """A job that runs on Linux for a push or a pull request."""

    path: str
    name: str
    workflow: dict[str, Any]
    settings: dict[str, Any]
    steps: list[WorkflowStep]

    @property
    def title(self) -> str:
        return f"{self.path.rpartition('/')[2]} {self.name}"

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        return matrix_rows(self.settings)

    def commands(self) -> list[ShellCommand]:
        """What the job runs, less the arguments that depend on its matrix."""
        return [command for step in self.steps for command in self.commands_of(step, {})]

    def commands_of(self, step: WorkflowStep, row: Mapping[str, str]) -> list[ShellCommand]:
        settings = {**mapping(self.workflow, "defaults", "run"), **mapping(self.settings, "defaults", "run"), **step}
        env = [f"{name}={shlex.quote(value)}" for name, value in self.variables(step, row).items()]
        folder = join("", self.fill(settings.get("working-directory"), step, row))
        return [
            without_unknowns(replace(command, env=(*env, *command.env)))
            for command in split(self.fill(step.get("run"), step, row), folder, self.path)
            if "$" not in command.folder
        ]

    def variables(self, step: WorkflowStep, row: Mapping[str, str]) -> dict[str, str]:
        """The `env` of the workflow, the job and the step, without the values that only CI can fill in."""
        found: dict[str, str] = {}
        for level in (self.workflow, self.settings, step):
            known = {**row, **self._published_ports, **{f"env.{name}": value for name, value in found.items()}}
            for name, value in mapping(level, "env").items():
                found[name] = self._on_localhost(fill(_text(value), known))
        return {name: value for name, value in found.items() if "$" not in value and ASSIGNMENT.fullmatch(f"{name}=")}

    def fill(self, value: object, step: WorkflowStep, row: Mapping[str, str]) -> str:
        """A setting of `step` as text, with its expressions filled in."""
        variables = {f"env.{name}": text for name, text in self.variables(step, row).items()}
        return fill(_text(value), {**row, **variables, "github.workspace": "."})

    @cached_property
    def _published_ports(self) -> dict[str, str]:
        services = mapping(self.settings, "services").values()
        pairs = " ".join(pair for service in services for pair in strings(mapping(service).get("ports")))
        return {f"ports.{inner}": outer for outer, inner in re.findall(r"(\d+):(\d+)", pairs)}

    def _on_localhost(self, value: str) -> str:
        """A job in a container reaches a service by its name. In the sandbox, every service is on localhost."""
        if "container" in self.settings:
            for host in mapping(self.settings, "services"):
                value = re.sub(rf"(@|://){re.escape(host)}(?=(:\d+)?(/|$))", r"\1localhost", value)
        return value


def workflow_jobs(layout: Layout) -> list[WorkflowJob]:
    """The jobs, with those most likely to be the everyday checks first."""
    jobs = []
    room = MAX_STEPS  # YAML aliases can repeat a job without end.
    for path in (path for path in layout.texts if path.startswith(".github/workflows/")):
        workflow = layout.table("", path)
        events = {*strings(workflow.get("on")), *mapping(workflow, "on")}
        if not events & {"push", "pull_request", "merge_group", "workflow_call"}:
            continue
        for name, job in mapping(workflow, "jobs").items():
            steps = [mapping(step) for step in items(mapping(job).get("steps"))[:room]]
            room -= len(steps)
            if not OTHER_SYSTEM.search(" ".join(strings(mapping(job).get("runs-on")))):
                jobs.append(WorkflowJob(path, name, workflow, mapping(job), list(filter(_runs_on_linux, steps))))
    return sorted(jobs, key=lambda job: (bool(SIDE_JOB.search(job.title)), "test" not in job.title, len(job.title)))


def ci_jobs(layout: Layout, overridden: Collection[str] = ()) -> list[list[ShellCommand]]:
    """Each job's commands, without the variables named in `overridden`."""
    return [[without_variables(command, overridden) for command in job.commands()] for job in workflow_jobs(layout)]


def without_variables(command: ShellCommand, names: Collection[str]) -> ShellCommand:
    return replace(command, env=tuple(entry for entry in command.env if entry.partition("=")[0] not in names))


def action_of(step: WorkflowStep) -> str:
    """The action that a step uses, such as `actions/setup-node`, or the empty string."""
    return _text(step.get("uses")).partition("@")[0].lower()


def _runs_on_linux(step: WorkflowStep) -> bool:
    condition = " ".join(strings(step.get("if")))
    return not OTHER_SYSTEM.search(condition) or "!" in condition


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def without_unknowns(command: ShellCommand) -> ShellCommand:
    """Drop what only the CI machine could fill in, together with the option that it was the value of."""
    unknown = ["$" in word or "`" in word for word in command.words]
    words = [
        word
        for word, following, is_unknown in zip(command.words, (*command.words[1:], ""), unknown, strict=True)
        if not is_unknown and not (_takes_a_value(word) and following.strip("\"'").startswith("$"))
    ]
    env = [entry for entry in command.env if ASSIGNMENT.match(entry) and "$" not in entry]
    return replace(command, words=tuple(words), env=tuple(e for e in env if not MACHINE_VARIABLE.match(e)))


def _takes_a_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word and word not in ("--", "--test")
