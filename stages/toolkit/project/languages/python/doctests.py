"""The `>>>` examples that doctest runs."""

import doctest
from collections.abc import Iterator

from tree_sitter import Node

from stages.toolkit.syntax.code_tree import nodes_under, text_of


def in_docstrings(root: Node) -> list[tuple[str, str]]:
    if ">>>" not in text_of(root):
        return []
    texts = (text_of(node) for node in nodes_under(root) if node.type == "string_content")
    return [example for text in texts for example in in_text(text)]


def in_text(text: str) -> Iterator[tuple[str, str]]:
    try:
        examples = doctest.DocTestParser().get_examples(text) if ">>>" in text else []
    except ValueError:
        return
    for example in examples:
        shown = f">>> {example.source}{example.want}".rstrip()
        yield "".join(shown.replace("'", '"').split()), shown
