"""What a file of tests defines, in the same form for every language."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

from tree_sitter import Node

from stages.toolkit.syntax.code_tree import CodeTree, text_of

# A helper acts when a test names it. What is hook acts unasked: a hook, an automatic fixture, a bare statement.
Role = Literal["test", "helper", "import", "hook"]
Effect = Literal["skip", "skip_if", "focus", "label", "alter"]


@dataclass(frozen=True)
class Modifier:
    """A decorator, attribute, modifier or enclosing condition. A label cannot change a test's result."""

    effect: Effect
    tree: CodeTree
    text: str = field(compare=False)


@dataclass(frozen=True)
class DefinitionSite:
    """Where a definition stands, and what it inherits there."""

    path: str
    scope: tuple[str, ...] = ()
    modifiers: tuple[Modifier, ...] = ()

    def within(self, name: str | None, *modifiers: Modifier) -> Self:
        return type(self)(self.path, self.scope if name is None else (*self.scope, name), (*self.modifiers, *modifiers))

    def define(
        self, role: Role, name: str, node: Node, body: CodeTree, parameters: tuple[str, ...] = ()
    ) -> "Definition":
        lines = (node.start_point.row + 1, node.end_point.row + 1)
        source = " " * node.start_point.column + text_of(node)
        return Definition(self.path, self.scope, self.modifiers, role, name, body, parameters, lines, source)

    def imported(self, name: str, origin: str, node: Node) -> "Definition":
        return self.define("import", name, node, CodeTree("origin", origin))


@dataclass(frozen=True, eq=False)
class Definition:
    path: str
    scope: tuple[str, ...]
    modifiers: tuple[Modifier, ...]
    role: Role
    name: str
    body: CodeTree
    parameters: tuple[str, ...]
    lines: tuple[int, int]
    source: str

    @cached_property
    def whole(self) -> CodeTree:
        return CodeTree("whole", parts=(*(modifier.tree for modifier in self.modifiers), self.body))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names that it takes from around it, fixtures included."""
        return frozenset(self.whole.roots("name", "mutated") | set(self.parameters))

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(" ".join((*self.scope, self.name)))

    def sees(self, other: "Definition") -> bool:
        return self.path == other.path and self.scope[: len(other.scope)] == other.scope

    def with_effect(self, *effects: Effect) -> list[Modifier]:
        return [modifier for modifier in self.modifiers if modifier.effect in effects]


def words_of(name: str) -> tuple[str, ...]:
    """A test's name without the separators, which differ from runner to runner."""
    return tuple(re.findall(r"\w+", name))


def is_constant(condition: CodeTree) -> bool:
    """A condition such as `True` or `1 == 1` is no condition."""
    return not condition.roots("name")


def skips_in(body: CodeTree, call: re.Pattern[str], conditional: bool = False) -> list[Modifier]:
    """The calls in a test's body that skip it, such as `pytest.skip()`, as if they were marks on it."""
    if body.kind == "name" and call.search(body.text):
        effect: Effect = "skip_if" if conditional or "importorskip" in body.text else "skip"
        return [Modifier(effect, body, f"{body.text}()")]
    conditions = [part for part in body.parts[:2] if body.kind in ("if_statement", "if_expression")]
    conditional = conditional or body.kind == "except_clause" or not all(map(is_constant, conditions))
    return [skip for part in body.parts for skip in skips_in(part, call, conditional)]
