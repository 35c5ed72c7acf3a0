"""The agent's tools. Each class is the tool's arguments, and its docstring is sent with every request."""

import asyncio
import shlex
from abc import abstractmethod
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from stages.toolkit.agents.editing import in_the_style_of, replace_passage
from stages.toolkit.agents.files import ToolError, load, load_or_create, save
from stages.toolkit.agents.interface import Access
from stages.toolkit.agents.paging import LongOutputs, page
from stages.toolkit.sandbox.worktree import Worktree

COMMAND_SECONDS, MAX_COMMAND_SECONDS = 300, 1200


@dataclass(frozen=True)
class ToolContext:
    """What one call's tools work on."""

    worktree: Worktree
    access: Access
    outputs: LongOutputs = field(default_factory=LongOutputs)


class AgentTool(BaseModel, extra="forbid"):
    @abstractmethod
    async def use(self, context: ToolContext) -> str: ...


class Read(AgentTool):
    """Read a file's lines, numbered. Paths are relative to the repository."""

    path: str
    offset: int = 1
    limit: int = 500

    async def use(self, context: ToolContext) -> str:
        text = context.outputs.kept.get(self.path) or (await load(context.worktree, self.path)).text
        return page(text, max(self.offset, 1), max(self.limit, 1))


class Search(AgentTool):
    """Find lines by Perl regex. `path` is a file, folder or glob."""

    pattern: str
    path: str = "."

    async def use(self, context: ToolContext) -> str:
        grep, path = f"grep -nIP -e {shlex.quote(self.pattern)}", shlex.quote(self.path or ".")
        # Two passes, since `--untracked` skips a committed file that .gitignore names. No match is the status 1.
        script = (
            f"git {grep} -- {path}; [ $? -le 1 ] || exit 2\n"
            f"git ls-files -z --others --exclude-standard -- {path} |"
            f" xargs -0r git --literal-pathspecs {grep} --untracked --; exit 0"
        )
        finished = await context.worktree.run(script, writable=False, services=False)
        if finished.limit_hit:
            raise ToolError(f"Stopped ({finished.limit_hit}). Narrow the search.")
        if finished.exit_code:
            raise ToolError(context.outputs.cut(finished.output))
        return context.outputs.cut(finished.output) or "No match."


class Shell(AgentTool):
    """Run a command in a fresh shell at the repository's root. No network; git is read-only."""

    command: str
    seconds: int = COMMAND_SECONDS

    async def use(self, context: ToolContext) -> str:
        finished = await context.worktree.run(
            self.command,
            writable=context.access is Access.WRITE,
            timeout=min(max(self.seconds, 1), MAX_COMMAND_SECONDS),
        )
        ending = f"stopped: {finished.limit_hit}" if finished.limit_hit else f"exit {finished.exit_code}"
        return f"{context.outputs.cut(finished.output).rstrip()}\n[{ending}]".lstrip("\n")


class Edit(AgentTool):
    """Replace the exact text `old`, which must occur once unless `all`."""

    path: str
    old: str = Field(min_length=1)
    new: str
    all: bool = False

    async def use(self, context: ToolContext) -> str:
        file = await load(context.worktree, self.path)
        file.check_can_hold(self.new)
        edited = await asyncio.to_thread(replace_passage, file.text, self.old, self.new, everywhere=self.all)
        await save(context.worktree, file, edited)
        return "Edited." + await _warning_if_not_kept(context.worktree, self.path)


class Write(AgentTool):
    """Create or overwrite a file."""

    path: str
    content: str

    async def use(self, context: ToolContext) -> str:
        file = await load_or_create(context.worktree, self.path)
        file.check_can_hold(self.content)
        await save(context.worktree, file, in_the_style_of(file.text, self.content))
        return "Written." + await _warning_if_not_kept(context.worktree, self.path)


async def _warning_if_not_kept(worktree: Worktree, path: str) -> str:
    if reason := await worktree.why_not_kept(path):
        return f" But {reason}, so it will not be committed, and the checks will not see it."
    return ""


_READING: dict[str, type[AgentTool]] = {"read": Read, "search": Search, "shell": Shell}
TOOLS: dict[Access, dict[str, type[AgentTool]]] = {
    Access.NONE: {},
    Access.READ: _READING,
    Access.WRITE: {**_READING, "edit": Edit, "write": Write},
}
