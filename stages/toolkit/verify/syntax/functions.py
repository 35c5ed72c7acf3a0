"""The functions in a file, and the number of paths through each."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from stages.toolkit.project.languages.language import Syntax
from stages.toolkit.syntax.shapes import nodes_under, text_of


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range
    complexity: int
    code: str  # its body, without layout


def functions_in(path: str, root: Node, syntax: Syntax) -> Iterator[Function]:
    for node in nodes_under(root):
        if node.type in syntax.function_nodes and (body := node.child_by_field_name("body")):
            lines = range(node.start_point.row + 1, node.end_point.row + 2)
            yield Function(path, _name(node), lines, 1 + _forks(body, syntax), "".join(text_of(body).split()))


def _name(function: Node) -> str:
    """Its own, or that of what it is assigned to, after those of the classes and functions around it."""
    names: list[str] = []
    node: Node | None = function
    while node:
        names.append(text_of(node.child_by_field_name("name") or node.child_by_field_name("key")))
        node = node.parent
    return ".".join(filter(None, reversed(names))) or "(anonymous)"


def _forks(body: Node, syntax: Syntax) -> int:
    count, waiting = 0, [body]
    while waiting:
        node = waiting.pop()
        count += node.type in (syntax.branch_nodes if node.is_named else syntax.branch_tokens)
        waiting.extend(child for child in node.children if child.type not in syntax.function_nodes)
    return count
