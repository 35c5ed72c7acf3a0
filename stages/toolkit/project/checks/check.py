"""One command that checks a tree."""

from dataclasses import dataclass, replace

from stages.toolkit.project.checks.hooks import Hook
from stages.toolkit.project.discovery.checks import tool_of
from stages.toolkit.project.languages.tools import CheckName, Tool
from stages.toolkit.project.shell import ShellCommand, split

LINTERS = ("format", "lint")
HOOK_PROGRAM = "arcus-hook"  # `arcus-hook NAME [FILE...]` runs one of the base's pre-commit hooks in a sandbox.


@dataclass(frozen=True)
class Check:
    kind: CheckName
    command: ShellCommand
    enforced: bool = False  # The repository's CI fails when this does.
    hook: Hook | None = None

    @property
    def tool(self) -> Tool | None:
        """The tool that it runs, if Arcus knows it."""
        commands = split(self.hook.entry)[:1] if self.hook else [self.command]
        return next(map(tool_of, commands), None)

    @property
    def blocks_a_run(self) -> bool:
        """Whether a run is refused for a new error. A linter or formatter that CI does not enforce only warns."""
        return self.enforced or self.kind not in LINTERS

    @property
    def for_a_shell(self) -> str:
        """The command as an agent would type it at the root. A workspace's member has programs of its own."""
        if self.command.folder and self.tool and self.tool.ecosystem == "node":
            return replace(self.command, env=('PATH="$PWD/node_modules/.bin:$PATH"', *self.command.env)).from_root
        return self.command.from_root

    @property
    def label(self) -> str:
        """What messages call it."""
        if self.hook:
            return self.hook.name
        return self.tool.program if self.tool else f"the {self.kind} command"

    @property
    def is_per_file(self) -> bool:
        """Whether its errors in a file depend on no other source file."""
        if self.tool:
            return self.tool.per_file
        return self.hook is not None and self.hook.per_file
