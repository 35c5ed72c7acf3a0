"""What a file of tests defines, in the same form for every language."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

from tree_sitter import Node

from stages.toolkit.syntax.code_tree import CodeTree, code_tree, text_of
from stages.toolkit.syntax.node_types import NodeTypes

# A helper is a function, fixture or constant that acts when a test names it.
# Automatic code runs without being called: a `setUp` method, an autouse fixture, a statement at the top of the file.
Role = Literal["test", "helper", "import", "automatic"]
# What a modifier does to a test: skips it (always, or under a condition), runs it alone, only labels it, or alters
# what it checks, as a table of cases or a patch does.
Effect = Literal["skip", "skip_if", "focus", "label", "alter"]


@dataclass(frozen=True)
class Modifier:
    """Something around a definition that applies to it: a decorator, an attribute, `.skip`, an enclosing `if`."""

    effect: Effect
    tree: CodeTree
    text: str = field(compare=False)


@dataclass(frozen=True)
class DefinitionSite:
    """A place in a file: the classes or suites around it, and the modifiers that apply to whatever is defined there."""

    node_types: NodeTypes
    path: str
    scope: tuple[str, ...] = ()
    modifiers: tuple[Modifier, ...] = ()

    def within(self, name: str | None, *modifiers: Modifier) -> Self:
        """The site inside a class or suite called `name`. With None, the same site with more modifiers."""
        scope = self.scope if name is None else (*self.scope, name)
        return type(self)(self.node_types, self.path, scope, (*self.modifiers, *modifiers))

    def define(
        self, role: Role, name: str, node: Node, body: CodeTree, parameters: tuple[str, ...] = ()
    ) -> "Definition":
        lines = (node.start_point.row + 1, node.end_point.row + 1)
        source = " " * node.start_point.column + text_of(node)
        signature = (node.child_by_field_name("definition") or node).child_by_field_name("parameters")
        return Definition(
            path=self.path,
            scope=self.scope,
            modifiers=self.modifiers,
            role=role,
            name=name,
            body=body,
            parameters=parameters,
            signature=code_tree(self.node_types, signature) if signature else None,
            lines=lines,
            source=source,
        )

    def imported(self, name: str, origin: str, node: Node) -> "Definition":
        return self.define("import", name, node, CodeTree("origin", origin))


@dataclass(frozen=True, eq=False)
class Definition:
    """One test, helper, import or piece of automatic code. Two are equal only if they are the same object."""

    path: str
    scope: tuple[str, ...]  # The names of the classes, suites or modules around it.
    modifiers: tuple[Modifier, ...]
    role: Role
    name: str
    body: CodeTree
    parameters: tuple[str, ...]  # The names that a runner fills in, such as pytest's fixtures.
    signature: CodeTree | None  # Its list of parameters as written, if it is declared as a function.
    lines: tuple[int, int]  # The first and the last.
    source: str

    @cached_property
    def whole(self) -> CodeTree:
        """Its modifiers and its body."""
        return CodeTree("whole", parts=(*(modifier.tree for modifier in self.modifiers), self.body))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names that it takes from around it, fixtures included."""
        return frozenset(self.whole.roots("name", "mutated") | set(self.parameters))

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(" ".join((*self.scope, self.name)))

    def sees(self, other: "Definition") -> bool:
        """Whether `other` is defined in its scope or in one around it."""
        return self.path == other.path and self.scope[: len(other.scope)] == other.scope

    def with_effect(self, *effects: Effect) -> list[Modifier]:
        return [modifier for modifier in self.modifiers if modifier.effect in effects]


def words_of(name: str) -> tuple[str, ...]:
    """A test's name without the separators, which differ from runner to runner."""
    return tuple(re.findall(r"\w+", name))


def is_constant(condition: CodeTree) -> bool:
    """Whether a condition reads no variable, like `True` or `1 == 1`."""
    return not condition.roots("name")


def skips_in(body: CodeTree, call: re.Pattern[str], conditional: bool = False) -> list[Modifier]:
    """The calls in a test's body that skip it, such as `pytest.skip()`, as modifiers."""
    if body.kind == "name" and call.search(body.text):
        effect: Effect = "skip_if" if conditional or "importorskip" in body.text else "skip"
        return [Modifier(effect, body, f"{body.text}()")]
    conditions = [part for part in body.parts[:2] if body.kind in ("if_statement", "if_expression")]
    conditional = conditional or body.kind == "except_clause" or not all(map(is_constant, conditions))
    return [skip for part in body.parts for skip in skips_in(part, call, conditional)]
