"""The languages whose tests are compared parsed. Adding one takes a grammar and an `outline`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from stages.toolkit.project.languages.go import outline as go
from stages.toolkit.project.languages.javascript import outline as javascript
from stages.toolkit.project.languages.python import outline as python
from stages.toolkit.project.languages.rust import outline as rust
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.syntax.shapes import Shape, shape_of

MAX_PARSED_CHARACTERS = 2_000_000  # A larger file is compared by its lines.


@dataclass(frozen=True)
class Language:
    grammar: Callable[[], object]
    outline: Callable[[str, Node], list[Definition]]
    separator: str  # between a test's scope and its name, as its runners print them


PYTHON = Language(tree_sitter_python.language, python.outline, "::")
JAVASCRIPT = Language(tree_sitter_javascript.language, javascript.outline, " > ")
TYPESCRIPT = Language(tree_sitter_typescript.language_typescript, javascript.outline, " > ")
GO = Language(tree_sitter_go.language, go.outline, "/")
RUST = Language(tree_sitter_rust.language, rust.outline, "::")
BY_SUFFIX = {
    ".py": PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": Language(tree_sitter_typescript.language_tsx, javascript.outline, " > "),
    ".go": GO,
    ".rs": RUST,
}


def language_of(path: str) -> Language | None:
    return BY_SUFFIX.get(PurePosixPath(path).suffix)


def id_of(test: Definition) -> str:
    return f"{test.path}::{BY_SUFFIX[PurePosixPath(test.path).suffix].separator.join((*test.scope, test.name))}"


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    language: Language

    @classmethod
    def of(cls, path: str, text: str) -> Self | None:
        language = language_of(path)
        return cls(path, text, language) if language and len(text) <= MAX_PARSED_CHARACTERS else None

    @cached_property
    def root(self) -> Node:
        return Parser(Grammar(self.language.grammar())).parse(self.text.encode()).root_node

    def outline(self, test_side: bool) -> list[Definition]:
        if test_side:
            return self.language.outline(self.path, self.root)
        return rust.embedded_outline(self.path, self.root) if self.language is RUST else []

    def _embedded_tests(self) -> list[list[Node]]:
        return rust.embedded_nodes(self.root) if self.language is RUST else []

    def product(self) -> Shape:
        """What the file does, apart from the tests inside it."""
        return shape_of(self.root, frozenset(node.id for nodes in self._embedded_tests() for node in nodes))

    def split(self) -> tuple[bytes, bytes]:
        """The file without its top-level tests, and those tests."""
        content, product, tests, at = self.text.encode(), b"", b"", 0
        for nodes in self._embedded_tests():
            if nodes[0].parent == self.root:
                product += content[at : nodes[0].start_byte]
                at = nodes[-1].end_byte
                tests += b"\n" + content[nodes[0].start_byte : at] + b"\n"
        return product + content[at:], tests
