"""Render a role's prompt from its template.

The part above the `---` line is the same for every call, so providers can cache it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

_RULE = "\n---\n"
_LOADER = PackageLoader("prompts", "")


@dataclass(frozen=True)
class Prompt:
    """A rendered prompt. Its `repr` is part of a saved call's key, so renaming it or a field voids saved calls."""

    instructions: str
    inputs: str


def _tagged(text: str, tag: str) -> str:
    """Wrap untrusted text in a tag, escaping anything in it that would close the tag."""
    body = re.sub(rf"(?i)<(?=\s*/\s*{tag}\b)", "&lt;", text.strip())
    return f"<{tag}>\n{body}\n</{tag}>" if body else ""


@cache
def _environment() -> Environment:
    environment = Environment(loader=_LOADER, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["tagged"] = _tagged
    return environment


@cache
def _templates(role: str) -> tuple[Template, Template]:
    environment = _environment()
    instructions, _, inputs = _LOADER.get_source(environment, f"{role}.md")[0].partition(_RULE)
    return (
        environment.from_string(instructions + '\n{% include "shared/ground_rules.md" %}'),
        environment.from_string(inputs + '\n{% include "shared/refusal.md" %}'),
    )


def render(role: str, inputs: Mapping[str, object], refusal: str = "", previous: str = "") -> Prompt:
    """Render the prompt. On a retry, `refusal` says why the answer `previous` was refused."""
    instructions, body = _templates(role)
    return Prompt(instructions.render().strip(), body.render(**inputs, refusal=refusal, previous=previous).strip())


def with_legend(inputs: str, legend: str) -> str:
    """Put the list of the story's images, if there is one, before a prompt's inputs."""
    if not legend:
        return inputs
    images = _environment().get_template("shared/images.md").render(legend=legend)
    return f"{images}\n\n{inputs}"


def roles_with_prompts() -> set[str]:
    return {name.removesuffix(".md") for name in _LOADER.list_templates() if name.endswith(".md") and "/" not in name}


def with_checks(inputs: str, checks: Sequence[object]) -> str:
    """For a role that writes code: the commands that will check its work."""
    if not checks:
        return inputs
    return f"{_environment().get_template('shared/checks.md').render(checks=checks).strip()}\n\n{inputs}"
