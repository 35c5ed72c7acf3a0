"""Tests as pytest and unittest find them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from stages.toolkit.syntax.definitions import Definition, Effect, Place, Role, Wrapper, is_constant, skips_in
from stages.toolkit.syntax.shapes import Shape, shape_of, statements_of, text_of

_SKIP_CALL = re.compile(r"^(pytest\.)?(skip|xfail|importorskip)$|(^|\.)(skipTest|SkipTest|Skipped)$")
_SKIP_MARK = re.compile(r"(^|\.)(skip|xfail|expectedFailure|flaky)$")
_SKIP_IF_MARK = re.compile(r"(^|\.)(skipif|skipIf|skipUnless)$")
_LABEL = re.compile(r"(^|\.)mark\.(?!usefixtures|filterwarnings)\w+$|^(staticmethod|classmethod)$|fixture$")
_PLAIN_BASE = re.compile(r"(^|\.)(object|\w*TestCase)$")
_HOOK = re.compile(r"pytest_\w+|(async)?(set_?up|tear_?down)\w*|load_tests|run|__\w+__|collect_ignore\w*", re.I)
_BRANCHING = {"if_statement", "try_statement", "with_statement"}


def outline(path: str, root: Node) -> list[Definition]:
    definitions = list(_block(Place(path), root))
    skips = [skip for found in definitions if found.role == "ambient" for skip in _module_skips(found)]
    return [replace(d, wrappers=(*d.wrappers, *skips)) if d.role == "test" else d for d in definitions]


def _module_skips(found: Definition) -> list[Wrapper]:
    return [] if found.name or found.scope else skips_in(found.body, _SKIP_CALL, conditional=bool(found.wrappers))


def _block(place: Place, block: Node | None) -> Iterator[Definition]:
    statements = statements_of(block)
    place = place.within(None, *(mark for statement in statements for mark in _marks_for_all(statement)))
    found = [list(_statement(place, statement)) for statement in statements if not _marks_for_all(statement)]
    # A test or class is lost to a later definition of the same name, and to `del`.
    later: set[str] = set()
    kept = []
    for definitions in reversed(found):
        named = [(d, (*d.scope, d.name)[len(place.scope)]) for d in definitions]
        kept.append([d for d, name in named if d.role != "test" or name not in later])
        later |= {name for _, name in named}
        later |= {name for d in definitions if d.body.kind == "delete_statement" for name in d.uses}
    for definitions in reversed(kept):
        yield from definitions


def _marks_for_all(statement: Node) -> list[Wrapper]:
    assignment = statement.children[0] if statement.type == "expression_statement" else statement
    name, value = text_of(assignment.child_by_field_name("left")), assignment.child_by_field_name("right")
    if value and name == "__test__" and text_of(value) != "True":
        return [Wrapper("skip", shape_of(assignment), text_of(assignment))]
    if value and name == "pytestmark":
        return [_decorator(mark) for mark in (statements_of(value) if value.type in ("list", "tuple") else [value])]
    return []


def _statement(place: Place, node: Node) -> Iterator[Definition]:
    inner = node.child_by_field_name("definition") or node
    decorators = [_decorator(child) for child in node.children if child.type == "decorator"]
    if inner.type == "function_definition":
        yield _function(place, node, inner, decorators)
    elif inner.type == "class_definition":
        yield from _class(place, inner, decorators)
    elif node.type in ("import_statement", "import_from_statement"):
        yield from _imports(place, node)
    elif node.type in _BRANCHING:
        yield from _branches(place, node)
    elif node.type != "future_import_statement" and (shape := shape_of(node)).parts:
        names = sorted(shape.parts[0].roots("bound")) if shape.kind.endswith("assignment") else []
        for name in names:
            yield place.define("ambient" if _HOOK.fullmatch(name) else "helper", name, node, shape)
        if not names:
            yield Place(place.path, place.scope, _conditions(place)).define("ambient", "", node, shape)


def _conditions(place: Place) -> tuple[Wrapper, ...]:
    return tuple(wrapper for wrapper in place.wrappers if wrapper.shape.kind == "condition")


def _function(place: Place, node: Node, function: Node, decorators: list[Wrapper]) -> Definition:
    name = text_of(function.child_by_field_name("name"))
    body = shape_of(function.child_by_field_name("body") or function)
    parameters = tuple(filter(None, map(_parameter, statements_of(function.child_by_field_name("parameters")))))
    role: Role = "helper"
    if _HOOK.fullmatch(name) or any("autouse" in mark.text for mark in decorators):
        role = "ambient"
    elif name.startswith("test") and not any(map(is_fixture_mark, decorators)):
        return place.within(None, *decorators, *skips_in(body, _SKIP_CALL)).define("test", name, node, body, parameters)
    return Place(place.path, place.scope, tuple(decorators)).define(role, name, node, body, parameters)


def is_fixture_mark(mark: Wrapper) -> bool:
    return mark.text.partition("(")[0].strip().endswith("fixture")


def _parameter(node: Node) -> str:
    name = text_of(node.child_by_field_name("name") or (node.children[0] if node.type == "typed_parameter" else node))
    default = node.child_by_field_name("value")
    return "" if name in ("self", "cls") else f"{name}={hash(shape_of(default))}" if default else name


def _class(place: Place, node: Node, decorators: list[Wrapper]) -> Iterator[Definition]:
    name = text_of(node.child_by_field_name("name"))
    parents = statements_of(node.child_by_field_name("superclasses"))
    bases = [Wrapper("alter", shape_of(p), text_of(p)) for p in parents if not _PLAIN_BASE.search(text_of(p))]
    members = list(_block(place.within(name, *decorators, *bases), node.child_by_field_name("body")))
    if any(member.role == "test" for member in members):
        yield from members
    else:
        body = shape_of(node.child_by_field_name("body") or node)
        yield Place(place.path, place.scope, (*decorators, *bases)).define("helper", name, node, body)


def _imports(place: Place, node: Node) -> Iterator[Definition]:
    module = text_of(node.child_by_field_name("module_name"))
    for item in node.children_by_field_name("name"):
        name, alias = text_of(item.child_by_field_name("name") or item), text_of(item.child_by_field_name("alias"))
        if not module and not alias:
            name = name.partition(".")[0]
        yield place.imported(alias or name, f"{module}.{name}".lstrip("."), node)
    if any(child.type == "wildcard_import" for child in node.children):
        yield place.imported("*", module.lstrip("."), node)


def _branches(place: Place, node: Node) -> Iterator[Definition]:
    condition = node.child_by_field_name("condition")
    if "__main__" in text_of(condition):
        return
    shape = shape_of(condition) if condition else Shape("name", node.type)
    for number, clause in enumerate([node, *(child for child in node.children if child.type.endswith("_clause"))]):
        effect: Effect = "skip" if is_constant(shape) else "skip_if"
        wrapper = Wrapper(effect, Shape("condition", str(number), (shape,)), text_of(clause).partition("\n")[0])
        for block in (child for child in clause.children if child.type == "block"):
            yield from _block(place.within(None, wrapper), block)


def _decorator(node: Node) -> Wrapper:
    shape = shape_of(node)
    callee, arguments = (shape.parts[0].text, shape.parts[-1].parts) if shape.kind == "call" else (shape.text, ())
    conditional = bool(arguments) and arguments[0].kind != "keyword_argument" and not is_constant(arguments[0])
    effect: Effect = "label" if _LABEL.search(callee) else "alter"
    if _SKIP_IF_MARK.search(callee) or (conditional and callee.endswith("xfail")):
        effect, shape = "skip_if" if conditional else "skip", Shape("skip_if", callee.split(".")[-1], arguments[:1])
    elif _SKIP_MARK.search(callee):
        effect, shape = "skip", Shape("skip", callee.split(".")[-1])
    elif callee.endswith("mark.only"):
        effect = "focus"
    elif callee.endswith("parametrize") or (callee.endswith("fixture") and "params" in text_of(node)):
        effect = "alter"
    return Wrapper(effect, shape, text_of(node))
