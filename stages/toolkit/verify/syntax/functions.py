"""The functions in a file, and the number of paths through each."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from stages.toolkit.project.languages.language import Syntax
from stages.toolkit.syntax.code_tree import nodes_under, text_of
from stages.toolkit.syntax.definitions import words_of


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range
    complexity: int  # The number of paths through it.
    code: str  # Its body, without layout.
    words: frozenset[str]  # The words in its body.


def functions_in(path: str, root: Node, syntax: Syntax) -> Iterator[Function]:
    for node in nodes_under(root):
        if node.type in syntax.function_nodes and (body := node.child_by_field_name("body")):
            lines = range(node.start_point.row + 1, node.end_point.row + 2)
            code, words = "".join(text_of(body).split()), frozenset(words_of(text_of(body)))
            yield Function(path, _name(node), lines, 1 + _count_branches(body, syntax), code, words)


def _name(function: Node) -> str:
    """The dotted name of a function, such as `Parser.parse`. One with no name takes that of its variable or key."""
    names: list[str] = []
    node: Node | None = function
    while node:
        names.append(text_of(node.child_by_field_name("name") or node.child_by_field_name("key")))
        node = node.parent
    return ".".join(filter(None, reversed(names))) or "(anonymous)"


def _count_branches(body: Node, syntax: Syntax) -> int:
    """Count the places where control branches, leaving out nested functions."""
    count, waiting = 0, [body]
    while waiting:
        node = waiting.pop()
        count += node.type in (syntax.branch_nodes if node.is_named else syntax.branch_tokens)
        waiting.extend(child for child in node.children if child.type not in syntax.function_nodes)
    return count
