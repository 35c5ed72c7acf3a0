"""The commands behind a plain Makefile target."""

import re
from dataclasses import replace

from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, join, split

VARIABLE = re.compile(r"^(\w+)[ \t]*[:?]?=[ \t]*(.*)$", re.MULTILINE)
RULE = re.compile(r"^([\w./-][\w./ -]*):(?!=)([^#\n]*).*\n((?:\t.*\n|\n)*)", re.MULTILINE)
REFERENCE = re.compile(r"\$[({](\w+)[)}]")


def make_recipe(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    if not command.starts_with("make"):
        return None
    folder = join(command.folder, "".join(command.values("-C")[:1]))
    text = "".join(layout.text(folder, name) for name in ("GNUmakefile", "Makefile", "makefile")).replace("\\\n", " ")
    variables = {"MAKE": "make", "CURDIR": ".", **dict(VARIABLE.findall(text))}
    rules = {name: (needs, recipe) for names, needs, recipe in RULE.findall(text + "\n") for name in names.split()}
    targets = [word for word in command.without(options=["-C"]).argv[1:] if not re.match(r"-|\w+=", word)]
    if not targets or not all(target in rules for target in targets):
        return None
    commands = []
    for target in targets:
        needs, recipe = rules[target]
        for line in [*(f"make {need}" for need in needs.split() if need in rules), *recipe.splitlines()]:
            for _ in range(2):  # A variable may name others.
                line = REFERENCE.sub(lambda match: variables.get(match[1], "")[:500], line[:2000])
            found = split(line.strip().lstrip("@-+").replace("$$", "$"), folder, command.source)
            commands += [replace(inner, via=(target,), read_from=(join(folder, "Makefile"),)) for inner in found]
    # One of make's own functions is beyond this reading.
    return None if any(re.search(r"\$\((shell|wildcard|foreach|if|call) ", c.script) for c in commands) else commands
