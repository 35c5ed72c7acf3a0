"""The commands of a repository's GitHub Actions jobs and of its `.context/` notes."""

import re
import shlex
from dataclasses import replace
from typing import Any

from markdown_it import MarkdownIt

from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand, join, split

EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
OTHER_SYSTEM = re.compile(r"windows|macos|darwin", re.IGNORECASE)
SIDE_JOB = re.compile(
    r"release|publish|deploy|nightly|bench|fuzz|e2e|integration|downstream|docs|miri|wasm|cross|browser",
    re.IGNORECASE,
)
# These would undo the sandbox's own settings, or need what only the CI machine has.
MACHINE_VARIABLE = re.compile(
    r"(UV|PIP|CIBW|RUFF|CARGO|RUSTUP|GITHUB|GO|NPM|npm)_|(PATH|HOME|GOOS|GOARCH|GOFLAGS|\w*COLOR\w*)="
)
MAX_STEPS = 2000


def ci_jobs(layout: Layout) -> list[list[ShellCommand]]:
    """Each job's commands, with the jobs most likely to be the everyday checks first."""
    ranked = []
    room = MAX_STEPS  # YAML aliases can repeat a job without end.
    for path in (path for path in layout.texts if path.startswith(".github/workflows/")):
        workflow = layout.table("", path)
        events = {*strings(workflow.get("on")), *mapping(workflow, "on")}
        if not events & {"push", "pull_request", "merge_group", "workflow_call"}:
            continue
        for name, job in mapping(workflow, "jobs").items():
            steps = items(mapping(job).get("steps"))[:room]
            room -= len(steps)
            if not OTHER_SYSTEM.search(" ".join(strings(mapping(job).get("runs-on")))):
                commands = [command for step in steps for command in _step(workflow, job, mapping(step), path)]
                title = f"{path.rpartition('/')[2]} {name}"
                ranked.append(((bool(SIDE_JOB.search(title)), "test" not in title, len(title)), commands))
    return [commands for _, commands in sorted(ranked, key=lambda job: job[0])]


def _step(workflow: dict[str, Any], job: dict[str, Any], step: dict[str, Any], path: str) -> list[ShellCommand]:
    condition = " ".join(strings(step.get("if")))
    if OTHER_SYSTEM.search(condition) and "!" not in condition:
        return []
    settings = {**mapping(workflow, "defaults", "run"), **mapping(job, "defaults", "run"), **step}
    variables = {**mapping(workflow, "env"), **mapping(job, "env"), **mapping(step, "env")}
    env = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if isinstance(value, str)]
    folder = join("", "".join(strings(settings.get("working-directory"))))
    script = EXPRESSION.sub(
        lambda match: "." if match[1] == "github.workspace" else "$CI_VALUE", _text(step.get("run"))
    )
    return [
        _without_unknowns(replace(command, env=(*env, *command.env)))
        for command in split(script, folder, path)
        if "$" not in command.folder
    ]


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _without_unknowns(command: ShellCommand) -> ShellCommand:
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


def context_notes(layout: Layout) -> list[ShellCommand]:
    """The commands in the code blocks and code spans of `.context/`, testing notes first."""
    paths = sorted((path for path in layout.texts if path.startswith(".context/")), key=lambda path: "test" not in path)
    commands = []
    for path in paths:
        tokens = [inner for token in MarkdownIt().parse(layout.texts[path]) for inner in token.children or [token]]
        for token in tokens:
            is_script = token.type in ("fence", "code_block") and token.info in ("", "sh", "bash", "shell", "console")
            # A lone word in a code span is the name of a tool, and <this> is a placeholder.
            if is_script or (token.type == "code_inline" and " " in token.content):
                lines = [line.removeprefix("$ ") for line in token.content.splitlines() if not re.search("<.*>", line)]
                commands += split("\n".join(lines), "", path)
    return commands
