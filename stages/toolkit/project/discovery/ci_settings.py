"""What CI gives the tests beyond their command: toolchain versions, variables and services."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stages.toolkit.project.discovery.services import CiService, find_services
from stages.toolkit.project.discovery.workflows import (
    MACHINE_VARIABLE,
    WorkflowJob,
    WorkflowStep,
    action_of,
    workflow_jobs,
)
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.layout import Layout, mapping
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.shell import join
from stages.toolkit.sandbox.worktree import ENVIRONMENT

# Many actions take `python-version` or `node-version`. pnpm's takes plain `version`.
VERSION_INPUT = re.compile(r"(python|node)-version(-file)?")
TOOL_VERSIONS_NAMES = {"node": "nodejs|node"}
NODE_LTS = "24"  # What `lts/*` and `latest` stand for, so that a set-up does not change from day to day.
NODE_ALIASES = {"lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24"}
# These steer a shell, a loader or a tool that Arcus itself starts in set-up.
NOT_FOR_EVERY_COMMAND = re.compile(r"(LD|GIT|TOX|NOX|PYTEST|COVERAGE|BASH|NODE|YARN|PYTHON)\w*|ENV|SHELL|SKIP")
STARTS_TESTS = re.compile(r"[tn]ox\b|\S+ (manage\.py )?test\b|(\w+ )?[\w./-]*test[\w.-]*\.(sh|py)\b")


@dataclass(frozen=True)
class CiSettings:
    versions: dict[str, tuple[str, ...]] = field(default_factory=dict)  # By toolchain, newest first.
    env: dict[str, str] = field(default_factory=dict)
    services: tuple[CiService, ...] = ()


def find_ci_settings(layout: Layout) -> CiSettings:
    """Those of the job that runs the tests. A version that it does not name comes from the next job that does."""
    jobs = workflow_jobs(layout)
    testing = next((job for job in jobs if _test_step(layout, job)), None)
    versions: dict[str, tuple[str, ...]] = {}
    for job in sorted(jobs, key=lambda job: job is not testing):
        versions = _versions(layout, job) | versions
    if testing is None:
        return CiSettings(versions)
    variables = testing.variables(_test_step(layout, testing), {})
    env = {name: value for name, value in variables.items() if _is_for_every_command(name)}
    return CiSettings(versions, env, find_services(layout, testing, expand(layout, testing.commands())))


def _test_step(layout: Layout, job: WorkflowJob) -> WorkflowStep:
    """The first step that runs tests, or an empty one."""
    for step in job.steps:
        for command in expand(layout, job.commands_of(step, {})):
            if runner_of(command) or STARTS_TESTS.match(" ".join(command.argv)):
                return step
    return {}


def _is_for_every_command(name: str) -> bool:
    return not (name in ENVIRONMENT or MACHINE_VARIABLE.match(f"{name}=") or NOT_FOR_EVERY_COMMAND.fullmatch(name))


def _versions(layout: Layout, job: WorkflowJob) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for step in job.steps:
        for toolchain, text in _asked_for(layout, job, step):
            if version := _version_number(toolchain, text.strip().lower()):
                found.setdefault(toolchain, set()).add(version)
    return {toolchain: tuple(sorted(versions, key=_numbers, reverse=True)) for toolchain, versions in found.items()}


def _asked_for(layout: Layout, job: WorkflowJob, step: WorkflowStep) -> Iterator[tuple[str, str]]:
    """Each toolchain that the step installs, with each version as it is written."""
    for name, value in mapping(step, "with").items():
        asked = VERSION_INPUT.fullmatch(name)
        if not asked and (action_of(step), name) != ("pnpm/action-setup", "version"):
            continue
        toolchain = asked[1] if asked else "pnpm"
        for text in dict.fromkeys(job.fill(value, step, row) for row in job.rows):
            if name.endswith("-file"):
                text = _in_version_file(layout, toolchain, join("", text))
            yield from ((toolchain, line) for line in text.splitlines())


def _in_version_file(layout: Layout, toolchain: str, path: str) -> str:
    """A manifest, such as package.json or pyproject.toml, gives nothing here: its ecosystem reads it anyway."""
    text = layout.text("", path)
    if path.endswith(".tool-versions"):
        line = re.search(rf"(?m)^(?:{TOOL_VERSIONS_NAMES.get(toolchain, toolchain)})\s+(\S+)", text)
        return line[1] if line else ""
    return text if path.endswith(("-version", ".nvmrc")) else ""


def _version_number(toolchain: str, text: str) -> str:
    """`3.12` for Python, the major version for Node, and all that is given for pnpm."""
    if toolchain == "node" and text.startswith(("lts", "latest", "current", "node")):
        return NODE_ALIASES.get(text, NODE_LTS)
    shape = {"python": r"3\.\d+", "pnpm": r"\d+(?:\.\d+)*"}.get(toolchain, r"\d+")
    number = re.match(rf"[v^~>= ]*({shape})", text)
    return number[1] if number else ""


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
