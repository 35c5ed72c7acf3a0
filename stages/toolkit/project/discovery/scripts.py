"""A rough reading of shell scripts and just recipes, to tell what they install, check and test."""

import re
from dataclasses import replace

from stages.toolkit.project.discovery.workflows import without_unknowns
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, join, split

SHELLS = ("sh", "bash", "dash", "zsh", "source", ".")
SHELL_SHEBANG = re.compile(r"#!.*\b(ba|da|z)?sh\b")
LITERAL_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export )?(\w+)=(?:"([^"$`\n]*)"|'([^'\n]*)'|([\w./-]*))[ \t]*$""", re.M)
VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([\w./ -]*))?\})")
# These still do their work without the arguments that only the running script knows.
STANDS_ALONE = re.compile(r"(.*/)?(python[\d.]*|pytest|coverage|tox|nox|uv|poetry|pdm|pipenv|pip)")
JUSTFILES = ("justfile", "Justfile", ".justfile")
JUST_VARIABLE = re.compile(r"""^(?:export )?([\w-]+)[ \t]*:=[ \t]*["'](.*)["'][ \t]*$""", re.MULTILINE)
JUST_RECIPE = re.compile(r"^@?([\w-]++)[^:\n]*+:(?!=)([^#\n]*+).*\n((?:[ \t].*\n|\n)*+)", re.MULTILINE)


def script_commands(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    """The commands in the repository's shell script that `command` starts, or None if it starts none."""
    names = [word for word in command.argv if not word.startswith("-") and word not in SHELLS]
    through_a_shell = command.argv[0] in SHELLS
    if not names or not (through_a_shell or "/" in command.argv[0]):
        return None
    path = join(command.folder, names[0])
    text = layout.text("", path)
    is_shell = through_a_shell or path.endswith(".sh") or SHELL_SHEBANG.match(text)
    if not text or not is_shell or "ARCUS_REPORT" in text:  # One that writes a report is a runner of its own.
        return None
    # Of several assignments, the first is the default and the others depend on some condition.
    values = {name: "".join(value) for name, *value in reversed(LITERAL_ASSIGNMENT.findall(text))}

    def fill(match: re.Match[str]) -> str:
        default = match[0] if match[3] is None else match[3]
        return values.get(match[1] or match[2], default)[:500]

    return _known(VARIABLE.sub(fill, text), command, path)


def just_commands(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    """The commands of the recipe that `just` is asked for, with a call of each recipe that it depends on."""
    name = next((name for name in JUSTFILES if layout.has(command.folder, name)), None)
    if not command.starts_with("just") or name is None:
        return None
    text = layout.text(command.folder, name) + "\n"
    recipes = {recipe: (needs, body) for recipe, needs, body in JUST_RECIPE.findall(text)}
    asked = next((word for word in command.argv[1:] if word in recipes), None)
    if asked is None:
        return None
    needs, body = recipes[asked]
    values = dict(JUST_VARIABLE.findall(text))
    body = re.sub(r"\{\{([^{}]*)\}\}", lambda match: values.get(match[1].strip(), "$UNKNOWN")[:500], body)
    lines = [f"just {need}" for need in re.findall(r"[\w-]+", needs) if need in recipes]
    lines += [line.strip().lstrip("@-") for line in body.replace("\\\n", " ").splitlines()]
    return _known("\n".join(lines), command, join(command.folder, name))


def _known(script: str, call: ShellCommand, path: str) -> list[ShellCommand]:
    """The commands of `script` that can be understood without running it."""
    found = []
    for command in split(re.sub(r'"?\$\{?[@*]\}?"?', "", script), call.folder, call.source):
        known = without_unknowns(replace(command, read_from=(path,)))
        is_exact = known.words == command.words and "$" not in command.folder
        if is_exact:
            found.append(known)
        elif known.words and STANDS_ALONE.fullmatch(known.argv[0]):
            found.append(replace(known, folder=call.folder) if "$" in known.folder else known)
    return found
