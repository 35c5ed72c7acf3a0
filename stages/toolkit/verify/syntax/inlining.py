"""Writes out a test's variables, constants and rows, so that giving a value a name is no edit."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from stages.toolkit.syntax.code_tree import MAX_DEPTH, CodeTree
from stages.toolkit.syntax.definitions import Definition, Modifier
from stages.toolkit.syntax.nodes import call_parts
from stages.toolkit.verify.syntax.effects import MAX_SEPARATED, asserts, jumps

MAX_ROWS = 100
_MEMBER_ACCESS = ("attribute", "member_expression", "selector_expression")
_ASSIGNMENTS = ("assignment", "variable_declarator", "short_var_declaration")


def inlined_cases(test: Definition, constants: Mapping[str, CodeTree]) -> list[Definition]:
    """The test with its values written out: one copy for each row of its table, or one if it has none."""
    body = _with_uniform_members(test.body)
    body = _without_variables(_flattened(_flattened(body, _unrolled), _split_at_and))
    constants = {
        name: _with_uniform_members(value)
        for name, value in constants.items()
        if name not in test.parameters and _keeps_its_value(name, body)
    }
    modifiers = tuple(_with_constants(modifier, constants) for modifier in test.modifiers)
    for table in modifiers:
        if rows := list(_rows(table, body)):
            others = tuple(modifier for modifier in modifiers if modifier is not table)
            parameters = tuple(name for name in test.parameters if name not in rows[0])
            case = replace(test, modifiers=others, parameters=parameters)
            return [replace(case, body=substituted(body, constants | row)) for row in rows]
    return [replace(test, modifiers=modifiers, body=substituted(body, constants))]


def assignment_in(statement: CodeTree) -> tuple[str, CodeTree] | None:
    """The name and the value, if the statement is `name = value`."""
    if statement.kind == "declaration" and len(statement.parts) == 1:
        statement = statement.parts[0]
    if statement.kind in _ASSIGNMENTS and len(statement.parts) == 3 and statement.parts[0].kind == "bound":
        return statement.parts[0].text, statement.parts[2]
    return None


def substituted(tree: CodeTree, values: Mapping[str, CodeTree]) -> CodeTree:
    """The tree with each of these variables replaced by its value."""
    root, *members = tree.text.split(".")
    if tree.kind != "name" or root not in values:
        return tree.with_parts(*(substituted(part, values) for part in tree.parts))
    value = values[root]
    for member in members:
        value = _member(value, member)
    return value


def _with_constants(modifier: Modifier, constants: Mapping[str, CodeTree]) -> Modifier:
    if modifier.effect != "alter":
        return modifier
    return replace(modifier, tree=substituted(_with_uniform_members(modifier.tree), constants))


def _rows(table: Modifier, body: CodeTree) -> Iterator[dict[str, CodeTree]]:
    """The value of each parameter, for each row of a `parametrize` mark."""
    if table.tree.kind != "call" or not table.tree.parts[0].text.endswith("mark.parametrize"):
        return
    arguments = [argument for rows in table.tree.parts[-1].parts for argument in rows.parts]
    if len(arguments) != 2 or arguments[1].kind != "list" or len(arguments[1].parts) > MAX_ROWS:
        return
    columns, rows = arguments
    names = re.findall(r"\w+", " ".join(tree.text for tree in columns.walk() if tree.kind == "string"))
    if not all(body.reads(name) and _keeps_its_value(name, body) for name in names):
        return
    for row in rows.parts:
        if len(names) == 1 and columns.kind == "string":
            yield {names[0]: row}
        elif row.kind == "list" and len(row.parts) == len(names):
            yield dict(zip(names, row.parts, strict=True))
        else:  # A row that cannot be taken apart matches only itself.
            yield {name: CodeTree("part", name, (row,)) for name in names}


def _flattened(body: CodeTree, expand: Callable[[CodeTree], list[CodeTree]]) -> CodeTree:
    return body.with_parts(*(piece for statement in body.parts for piece in expand(statement)))


def _unrolled(statement: CodeTree) -> list[CodeTree]:
    """A loop over a list that is written in place, as its statements for each item in turn."""
    match statement.parts:
        case [CodeTree("word", "for"), target, CodeTree("word", kind), CodeTree("rows", _, [items]), *_, body] if (
            items.kind == "list" and body.kind == "block" and (kind == "of" or statement.kind == "for_statement")
        ):
            pass
        case _:
            return [statement]
    names = [part.text for part in target.parts or [target]]
    body = _without_subtest(body)
    if jumps(body) or len(items.parts) > MAX_ROWS or statement.holds("list_splat", "spread_element", "pair"):
        return [statement]
    rows = [item.parts if target.parts else (item,) for item in items.parts]
    if not all(len(row) == len(names) for row in rows) or not all(_keeps_its_value(name, body) for name in names):
        return [statement]
    return [part for row in rows for part in substituted(body, dict(zip(names, row, strict=True))).parts]


def _without_subtest(body: CodeTree) -> CodeTree:
    """unittest's `with self.subTest(...):` only labels what is inside it."""
    match body.parts:
        case [CodeTree("with_statement", _, [_, CodeTree(_, _, [item]), _, inner])]:
            return inner if call_parts(item.parts[0])[0] == "subTest" else body
    return body


def _split_at_and(statement: CodeTree) -> list[CodeTree]:
    """`assert a and b` is two assertions."""
    match statement:
        case CodeTree("assert_statement", _, [start, CodeTree(_, _, [left, CodeTree("word", "and"), right])]):
            return [piece for side in (left, right) for piece in _split_at_and(statement.with_parts(start, side))]
    return [statement]


def _without_variables(body: CodeTree) -> CodeTree:
    """Write each variable's value where it is read. Only the very next statement counts as that."""
    if body.kind != "block" or len(body.parts) > MAX_SEPARATED:
        return body
    written = [tree.text.partition(".")[0] for tree in body.walk() if tree.kind in ("bound", "mutated")]
    rest: list[CodeTree] = []
    added_depth = 0
    for statement in reversed(body.parts):
        name, value = assignment_in(statement) or ("", statement)
        if name and rest and written.count(name) == 1 and rest[0].reads(name) == 1 and _runs_at_once(rest[0]):
            read_later = any(later.reads(name) for later in rest[1:])
            if asserts(rest[0]) or not read_later:
                added_depth += _depth(value)
                if added_depth < MAX_DEPTH:
                    rest[0] = substituted(rest[0], {name: value})
                    if read_later:
                        rest.insert(1, statement)
                    continue
        rest.insert(0, statement)
    return body.with_parts(*rest)


def _keeps_its_value(name: str, body: CodeTree) -> bool:
    """False if the variable is set again, or is handed to a statement that could change it before another reads it."""
    if name in body.roots("bound", "mutated"):
        return False
    statements = (part for tree in body.walk() if tree.kind == "block" for part in tree.parts)
    return body.reads(name) <= 1 or all(asserts(part) for part in statements if part.reads(name))


def _runs_at_once(statement: CodeTree) -> bool:
    return not statement.holds("block", "function", "for_in_clause")


def _depth(tree: CodeTree) -> int:
    return 1 + max(map(_depth, tree.parts), default=0)


def _with_uniform_members(tree: CodeTree) -> CodeTree:
    """Spell `f().a` as `substituted` spells `x.a` once `x` is replaced by `f()`."""
    parts = tuple(map(_with_uniform_members, tree.parts))
    if tree.kind in _MEMBER_ACCESS and len(parts) == 3 and parts[1].text == ".":
        return _member(parts[0], parts[2].text)
    return tree.with_parts(*parts)


def _member(value: CodeTree, name: str) -> CodeTree:
    if value.kind == "name":
        return CodeTree("name", f"{value.text}.{name}")
    return CodeTree("member_expression", parts=(value, CodeTree("word", "."), CodeTree("member", name)))
