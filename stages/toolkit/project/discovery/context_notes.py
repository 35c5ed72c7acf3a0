"""The commands that a repository's `.context/` notes name."""

import re

from markdown_it import MarkdownIt

from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, split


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
