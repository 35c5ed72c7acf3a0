"""A source file, parsed with its language's grammar."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from stages.toolkit.project.languages.language import Language, Syntax
from stages.toolkit.project.languages.registry import language_of
from stages.toolkit.syntax.code_tree import CodeTree, code_tree
from stages.toolkit.syntax.definitions import Definition

MAX_PARSED_CHARACTERS = 2_000_000  # A larger file is compared by its lines.


def syntax_of(path: str) -> Syntax | None:
    """How to parse this file, or None if Arcus has no grammar for it."""
    language = language_of(path)
    if language and language.syntax and PurePosixPath(path).suffix in language.syntax.grammars:
        return language.syntax
    return None


def id_of(test: Definition) -> str:
    """A test's id as its runner would write it, such as `tests/test_a.py::TestA::test_b`."""
    syntax = syntax_of(test.path)
    assert syntax  # Only a parsed file has definitions.
    return f"{test.path}::{syntax.separator.join((*test.scope, test.name))}"


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    language: Language

    @classmethod
    def of(cls, path: str, text: str) -> Self | None:
        """None if Arcus has no grammar for the file, or it is too long."""
        language = language_of(path)
        if language and syntax_of(path) and len(text) <= MAX_PARSED_CHARACTERS:
            return cls(path, text, language)
        return None

    @property
    def syntax(self) -> Syntax:
        assert self.language.syntax
        return self.language.syntax

    @cached_property
    def root(self) -> Node:
        grammar = self.syntax.grammars[PurePosixPath(self.path).suffix]
        return Parser(Grammar(grammar())).parse(self.text.encode()).root_node

    def outline(self, test_side: bool) -> list[Definition]:
        """All definitions of a test file, or the inline tests of any other."""
        if test_side:
            return self.syntax.outline(self.path, self.root)
        return self.syntax.inline_tests.outline(self.path, self.root) if self.syntax.inline_tests else []

    def _embedded_tests(self) -> list[list[Node]]:
        return self.syntax.inline_tests.nodes(self.root) if self.syntax.inline_tests else []

    def product(self) -> CodeTree:
        """What the file does, apart from the tests inside it."""
        tests = frozenset(node.id for nodes in self._embedded_tests() for node in nodes)
        return code_tree(self.syntax.node_types, self.root, tests)

    def split(self) -> tuple[bytes, bytes]:
        """The file without its top-level tests, and those tests."""
        content, product, tests, at = self.text.encode(), b"", b"", 0
        for nodes in self._embedded_tests():
            if nodes[0].parent == self.root:
                product += content[at : nodes[0].start_byte]
                at = nodes[-1].end_byte
                tests += b"\n" + content[nodes[0].start_byte : at] + b"\n"
        return product + content[at:], tests
