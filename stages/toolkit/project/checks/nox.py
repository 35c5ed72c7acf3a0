"""Reads nox's sessions to find their checks. The noxfile is not run, so only words that are written out are seen."""

import ast
import shlex
from collections.abc import Iterator

from stages.toolkit.project.languages.python import tox_nox
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand

Constants = dict[str, list[str]]  # The noxfile's own strings and lists of strings, by name.


def nox_commands(layout: Layout, command: ShellCommand) -> list[ShellCommand]:
    """What the chosen sessions run, with what they install written as a `pip install`."""
    try:
        module = ast.parse(layout.text(command.folder, "noxfile.py"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    constants = _constants(module)
    chosen = tox_nox.names(command) or constants.get("nox.options.sessions")
    commands = []
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        name = _session_name(function)
        if name and (not chosen or any(each == name or each.startswith(f"{name}-3") for each in chosen)):
            calls = (tuple(map(shlex.quote, words)) for words in _calls(function, constants))
            commands += [ShellCommand(words, command.folder, command.source, via=(f"nox {name}",)) for words in calls]
    return commands


def _constants(module: ast.Module) -> Constants:
    constants: Constants = {}
    for node in module.body:
        if isinstance(node, ast.Assign) and (words := _words(node.value, constants)) is not None:
            constants[ast.unparse(node.targets[0])] = words
    return constants


def _session_name(function: ast.FunctionDef) -> str | None:
    for decorator in function.decorator_list:
        if ast.unparse(decorator).partition("(")[0].endswith("session"):
            keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
            names = [name for keyword in keywords if keyword.arg == "name" for name in _words(keyword.value, {}) or []]
            return names[0] if names else function.name
    return None


def _calls(function: ast.FunctionDef, constants: Constants) -> Iterator[list[str]]:
    """The words of each `session.run` and `session.install` whose arguments are all known."""
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            words = _words(ast.List(node.args), constants)
            if words and node.func.attr == "run":
                yield words
            elif words and node.func.attr == "install":
                yield ["pip", "install", *words]


def _words(node: ast.expr, constants: Constants) -> list[str] | None:
    """The strings that an expression stands for when nox is given no arguments, or None if they cannot be known."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.Name(id=name):
            return constants.get(name)
        case ast.Attribute(attr="posargs"):
            return []
        case ast.Starred(value=inner):
            return _words(inner, constants)
        case ast.BoolOp(op=ast.Or(), values=[first, second]):
            return _words(first, constants) or _words(second, constants)
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            parts = [_words(element, constants) for element in elements]
            return None if None in parts else [word for part in parts for word in part or []][:200]
    return None
