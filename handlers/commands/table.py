"""The commands that people write in comments. The parser, /help and the docs all read this one table."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandSpec:
    name: str
    usage: str
    help: str
    free_text: bool = False  # takes the rest of the comment, and not only the rest of its line


COMMANDS = (
    CommandSpec("start", "/start [campaign] [mode=…] [rigor=…]", "Start a run, as the `arcus:start` label does."),
    CommandSpec("approve", "/approve [id]", "Pass the gate, or accept the recommended answers."),
    CommandSpec("answer", "/answer …", "Answer the open questions, by number or in your own words.", free_text=True),
    CommandSpec("revise", "/revise …", "Change the spec, the plan or the code.", free_text=True),
    CommandSpec("fix", "/fix [ids]", "Fix the review's findings, or only those named."),
    CommandSpec("dismiss", "/dismiss id reason", "Drop one finding for good.", free_text=True),
    CommandSpec("waive", "/waive reason", "Override the review or acceptance verdict, on the record.", free_text=True),
    CommandSpec("ask", "/ask …", "Ask about the plan or the change. Nothing is changed.", free_text=True),
    CommandSpec("pause", "/pause", "Stop working until `/resume`."),
    CommandSpec("resume", "/resume", "Go on with a paused run, or retry a blocked one."),
    CommandSpec("cancel", "/cancel", "End the run."),
    CommandSpec("review", "/review", "Review this pull request, without writing to its branch."),
    CommandSpec("context", "/context [sync]", "Build or refresh `.context/`. With `sync`, only for this pull request."),
    CommandSpec("budget", "/budget N", "Raise the run's budget to N dollars, within the operator's cap."),
    CommandSpec("status", "/status", "Show where the run stands."),
    CommandSpec("help", "/help", "List the commands."),
)


def help_table() -> str:
    rows = (f"| `{command.usage}` | {command.help} |" for command in COMMANDS)
    return "\n".join(("| Command | Does |", "|---|---|", *rows))


def with_prefix(text: str) -> str:
    """Rewrite each `/command` in a message as `/arcus command`, for a repository that sets `require_prefix`."""
    names = "|".join(command.name for command in COMMANDS)
    return re.sub(rf"`/(?=({names})[ `])", "`/arcus ", text)


def reference_page() -> str:
    """The text of docs/commands.md."""
    return f"""# Commands

<!-- Made by `python -m handlers.commands.table`. -->

{help_table()}

Only people with write permission can use these. A *run* is Arcus's work on one issue, and a *gate* is a point at which
it waits for approval. A *finding* is a problem that the review reports, with an id such as F1.

Write a command at the start of a line, on the issue or its pull request, in any letter case, with or without `/arcus`
in front. If the [configuration](configuration.md) sets `require_prefix`, `/arcus` is required. A command is ignored in
a quote, in code, in an HTML comment and in an edit. One that takes free text takes the rest of the comment, up to the
next command.

A command that takes effect gets a 👍. One that cannot changes nothing, and gets a reply that says what would work. An
unknown `/word` is left to other bots, and an unknown `/arcus word` gets this list."""


if __name__ == "__main__":
    print(reference_page())
