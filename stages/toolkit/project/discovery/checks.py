"""The type checkers, linters and formatters that Arcus knows, and how each is made to check or to fix."""

from stages.toolkit.project.languages.registry import LANGUAGES
from stages.toolkit.project.languages.tools import CheckName, Tool, find_tool
from stages.toolkit.project.shell import ShellCommand

TOOLS = [tool for language in LANGUAGES for tool in language.tools]
MODE_FLAGS = (
    "--check",
    "--check-only",
    "--diff",
    "--write",
    "--fix",
    "--list-different",
    "--no-fix",
    "--exit-non-zero-on-format",
)
SHORT_MODE_FLAGS = {"prettier": ("-c", "-l", "-w"), "isort": ("-c",), "gofmt": ("-l", "-d", "-w")}


def tool_of(command: ShellCommand) -> Tool | None:
    return find_tool(TOOLS, command)


def kind_of(command: ShellCommand) -> CheckName | None:
    if any(name in ("build", "prebuild") for name in command.via):
        return "build"
    return tool.kind if (tool := tool_of(command)) else None


def checking(command: ShellCommand) -> ShellCommand:
    tool = tool_of(command)
    return _in_mode(command, tool, tool.check) if tool and tool.fix is not None else command


def fixing(command: ShellCommand) -> ShellCommand | None:
    """The command in its fix mode. One that Arcus does not know is taken to be in it already."""
    tool = tool_of(command)
    if tool is None:
        return command
    return None if tool.fix is None else _in_mode(command, tool, tool.fix)


def _in_mode(command: ShellCommand, tool: Tool, flag: str) -> ShellCommand:
    if "github" in command.values("--output-format"):  # Annotations are for GitHub to read.
        command = command.without(options=["--output-format"])
    words = command.without(flags=(*MODE_FLAGS, *SHORT_MODE_FLAGS.get(tool.program, ()))).words
    count = len(tool.program.split())
    return command.with_words([*words[:count], *flag.split(), *words[count:]])
