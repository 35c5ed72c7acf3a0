"""The functions in a file, and the number of paths through each."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from stages.toolkit.syntax.shapes import nodes_under, text_of

_FUNCTIONS = {
    *("function_definition", "function_declaration", "function_item", "method_definition", "method_declaration"),
    *("function_expression", "arrow_function", "generator_function_declaration", "func_literal"),
}
# The keywords and operators at which control forks, and the arms of a `match` in Rust.
_FORKS = {"if", "elif", "for", "while", "case", "except", "catch", "and", "or", "&&", "||", "??"}
_FORKING_NODES = {"ternary_expression", "match_arm"}


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range
    complexity: int
    code: str  # its body, without layout


def functions_in(path: str, root: Node) -> Iterator[Function]:
    for node in nodes_under(root):
        if node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
            lines = range(node.start_point.row + 1, node.end_point.row + 2)
            yield Function(path, _name(node), lines, 1 + _forks(body), "".join(text_of(body).split()))


def _name(function: Node) -> str:
    """Its own, or that of what it is assigned to, after those of the classes and functions around it."""
    names: list[str] = []
    node: Node | None = function
    while node:
        names.append(text_of(node.child_by_field_name("name") or node.child_by_field_name("key")))
        node = node.parent
    return ".".join(filter(None, reversed(names))) or "(anonymous)"


def _forks(body: Node) -> int:
    count, waiting = 0, [body]
    while waiting:
        node = waiting.pop()
        count += node.type in (_FORKING_NODES if node.is_named else _FORKS)
        waiting.extend(child for child in node.children if child.type not in _FUNCTIONS)
    return count
