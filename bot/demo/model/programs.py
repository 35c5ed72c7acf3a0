"""Translates a script's turn into the tools of Claude Code or Codex, so that one script serves every back end."""

import json
import shlex
from collections.abc import Callable
from dataclasses import replace

from bot.demo.model.turns import ToolCall, Turn
from bot.demo.model.wire import ParsedRequest
from stages.toolkit.base.json_object import Json

_ENDINGS = ("answer", "give_up")
_REPLACE = "import sys; p, old, new = sys.argv[1:]; text = open(p).read(); open(p, 'w').write(text.replace(old, new))"

_IN_CLAUDE_CODE: dict[str, tuple[str, Callable[[Json], Json]]] = {
    "read": ("Read", lambda given: {"file_path": given.pop("path"), **given}),
    "search": ("Grep", lambda given: {**given, "output_mode": "content"}),
    "shell": ("Bash", lambda given: {"command": given["command"]}),
    "write": ("Write", lambda given: {"file_path": given["path"], "content": given["content"]}),
    "edit": (
        "Edit",
        lambda given: {"file_path": given["path"], "old_string": given["old"], "new_string": given["new"]},
    ),
}
_AS_A_COMMAND: dict[str, Callable[[Json], str]] = {
    "read": lambda given: shlex.join(["cat", given["path"]]),
    "search": lambda given: shlex.join(["git", "grep", "-nP", given["pattern"], given.get("path", ".")]),
    "shell": lambda given: given["command"],
    "edit": lambda given: shlex.join(["python3", "-c", _REPLACE, given["path"], given["old"], given["new"]]),
}


def translated(turn: Turn, prompt: ParsedRequest) -> Turn:
    if "StructuredOutput" in prompt.tools:
        return replace(turn, calls=tuple(_for_claude_code(call, prompt.tools) for call in turn.calls))
    if "exec" not in prompt.tools:
        return turn
    if endings := [call for call in turn.calls if call.name in _ENDINGS]:
        return replace(turn, text=_ending(endings[0]), calls=())
    return replace(turn, calls=tuple(map(_for_codex, turn.calls)))


def _ending(call: ToolCall) -> str:
    if call.name == "give_up":
        return json.dumps({"answer": None, "give_up": json.loads(call.arguments).get("reason")})
    return f'{{"answer": {call.arguments}, "give_up": null}}'


def _for_claude_code(call: ToolCall, offered: list[str]) -> ToolCall:
    if call.name in _ENDINGS:
        return ToolCall("StructuredOutput", _ending(call))
    if call.name not in _IN_CLAUDE_CODE:
        return call
    name, arguments = _IN_CLAUDE_CODE[call.name]
    given = json.loads(call.arguments)
    if name not in offered and call.name == "search":  # as with --bare
        return ToolCall("Bash", json.dumps({"command": _AS_A_COMMAND["search"](given)}))
    return replace(call, name=name, arguments=json.dumps(arguments(given)))


def _for_codex(call: ToolCall) -> ToolCall:
    """Translate for Codex, whose one tool takes JavaScript that calls the others."""
    if call.name == "write":
        given = json.loads(call.arguments)
        lines = "".join(f"+{line}\n" for line in given["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {given['path']}\n{lines}*** End Patch\n"
        return ToolCall("exec", f"text(await tools.apply_patch({json.dumps(patch)}))", freeform=True)
    if call.name not in _AS_A_COMMAND:
        return call
    command = {"cmd": _AS_A_COMMAND[call.name](json.loads(call.arguments)), "yield_time_ms": 30_000}
    return ToolCall("exec", f"text((await tools.exec_command({json.dumps(command)})).output)", freeform=True)
