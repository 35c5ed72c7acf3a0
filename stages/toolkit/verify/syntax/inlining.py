"""A test as it would read with its variables, constants and rows written out, so that naming a value is no edit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stages.toolkit.syntax.code_tree import MAX_DEPTH, CodeTree
from stages.toolkit.syntax.definitions import Definition, Modifier
from stages.toolkit.verify.syntax.strictness import MAX_SEPARATED, asserts

MAX_ROWS = 100
_ASSIGNMENTS = ("assignment", "variable_declarator")


def plain_cases(test: Definition, constants: Mapping[str, CodeTree]) -> list[Definition]:
    """One for each row of the test's table, or one if it has none."""
    constants = {name: _with_members(value) for name, value in constants.items() if name not in test.parameters}
    body = _with_members(test.body)
    body = _without_variables(body._replace(parts=tuple(piece for part in body.parts for piece in _conjuncts(part))))
    constants = {name: value for name, value in constants.items() if _stays_as_given(name, body)}
    modifiers = tuple(
        replace(w, tree=_filled(_with_members(w.tree), constants)) if w.effect == "alter" else w for w in test.modifiers
    )
    for table in modifiers:
        if rows := list(_rows(table, body)):
            others = tuple(modifier for modifier in modifiers if modifier is not table)
            parameters = tuple(name for name in test.parameters if name not in rows[0])
            return [
                replace(test, modifiers=others, parameters=parameters, body=_filled(body, constants | r)) for r in rows
            ]
    return [replace(test, modifiers=modifiers, body=_filled(body, constants))]


def assigned(statement: CodeTree) -> tuple[str, CodeTree] | None:
    """The name and the value, if the statement is `name = value`."""
    if statement.kind == "declaration" and len(statement.parts) == 1:
        statement = statement.parts[0]
    if statement.kind in _ASSIGNMENTS and len(statement.parts) == 3 and statement.parts[0].kind == "bound":
        return statement.parts[0].text, statement.parts[2]
    return None


def _rows(table: Modifier, body: CodeTree) -> Iterator[dict[str, CodeTree]]:
    if table.tree.kind != "call" or not table.tree.parts[0].text.endswith("mark.parametrize"):
        return
    arguments = [argument for rows in table.tree.parts[-1].parts for argument in rows.parts]
    if len(arguments) != 2 or arguments[1].kind != "list" or len(arguments[1].parts) > MAX_ROWS:
        return
    names = re.findall(r"\w+", " ".join(tree.text for tree in arguments[0].walk() if tree.kind == "string"))
    if not all(_reads(name, body) and _stays_as_given(name, body) for name in names):
        return
    for row in arguments[1].parts:
        if len(names) == 1 and arguments[0].kind == "string":
            yield {names[0]: row}
        else:  # A row that cannot be taken apart stands for no other.
            values = row.parts if row.kind == "list" and len(row.parts) == len(names) else None
            yield dict(zip(names, values or [CodeTree("part", name, (row,)) for name in names], strict=True))


def _conjuncts(statement: CodeTree) -> list[CodeTree]:
    """`assert a and b` is two assertions."""
    if statement.kind != "assert_statement" or len(statement.parts) != 2:
        return [statement]
    word, claim = statement.parts
    if claim.kind != "boolean_operator" or claim.parts[1:2] != (CodeTree("word", "and"),):
        return [statement]
    return [piece for side in claim.parts[::2] for piece in _conjuncts(statement._replace(parts=(word, side)))]


def _without_variables(body: CodeTree) -> CodeTree:
    """Only a value that the very next statement reads is moved, so nothing can come between them."""
    if body.kind != "block" or len(body.parts) > MAX_SEPARATED:
        return body
    bound = [tree.text.partition(".")[0] for tree in body.walk() if tree.kind in ("bound", "mutated")]
    rest: list[CodeTree] = []
    moved = 0
    for statement in reversed(body.parts):
        name, value = assigned(statement) or ("", statement)
        if name and rest and bound.count(name) == 1 and _reads(name, rest[0]) == 1 and _runs_at_once(rest[0]):
            read_later = any(_reads(name, later) for later in rest[1:])
            if (asserts(rest[0]) or not read_later) and (moved := moved + _depth(value)) < MAX_DEPTH:
                rest[:1] = [_filled(rest[0], {name: value}), *([statement] if read_later else [])]
                continue
        rest.insert(0, statement)
    return body._replace(parts=tuple(rest))


def _stays_as_given(name: str, body: CodeTree) -> bool:
    """A value that is set again, or handed to one statement before another reads it, is not what it was."""
    if name in body.roots("bound", "mutated"):
        return False
    statements = (part for tree in body.walk() if tree.kind == "block" for part in tree.parts)
    return _reads(name, body) <= 1 or all(asserts(part) for part in statements if _reads(name, part))


def _runs_at_once(statement: CodeTree) -> bool:
    return not any(tree.kind in ("block", "function", "for_in_clause") for tree in statement.walk())


def _reads(name: str, tree: CodeTree) -> int:
    return sum(inner.kind == "name" and inner.text.partition(".")[0] == name for inner in tree.walk())


def _depth(tree: CodeTree) -> int:
    return 1 + max(map(_depth, tree.parts), default=0)


def _filled(tree: CodeTree, values: Mapping[str, CodeTree]) -> CodeTree:
    root, *members = tree.text.split(".")
    if tree.kind != "name" or root not in values:
        return tree._replace(parts=tuple(_filled(part, values) for part in tree.parts))
    value = values[root]
    for member in members:
        value = _member(value, member)
    return value


def _with_members(tree: CodeTree) -> CodeTree:
    parts = tuple(map(_with_members, tree.parts))
    if tree.kind in ("attribute", "member_expression") and len(parts) == 3 and parts[1].text == ".":
        return _member(parts[0], parts[2].text)
    return tree._replace(parts=parts)


def _member(value: CodeTree, name: str) -> CodeTree:
    if value.kind == "name":
        return CodeTree("name", f"{value.text}.{name}")
    return CodeTree("access", parts=(value, CodeTree("member", name)))
