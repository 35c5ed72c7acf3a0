"""Tests as pytest and unittest find them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from stages.toolkit.project.languages.python.node_types import NODE_TYPES
from stages.toolkit.syntax.code_tree import CodeTree, code_tree, statements_of, text_of
from stages.toolkit.syntax.definitions import Definition, DefinitionSite, Effect, Modifier, Role, is_constant, skips_in

_SKIP_CALL = re.compile(r"^(pytest\.)?(skip|xfail|importorskip)$|(^|\.)(skipTest|SkipTest|Skipped)$")
_SKIP_MARK = re.compile(r"(^|\.)(skip|xfail|expectedFailure|flaky)$")
_SKIP_IF_MARK = re.compile(r"(^|\.)(skipif|skipIf|skipUnless)$")
_LABEL = re.compile(r"(^|\.)mark\.(?!usefixtures|filterwarnings)\w+$|^(staticmethod|classmethod)$|fixture$")
_PLAIN_BASE = re.compile(r"(^|\.)(object|\w*TestCase)$")
_AUTOMATIC = re.compile(r"pytest_\w+|(async)?(set_?up|tear_?down)\w*|load_tests|run|__\w+__|collect_ignore\w*", re.I)
_BRANCHING = {"if_statement", "try_statement", "with_statement"}
_tree = partial(code_tree, NODE_TYPES)


def outline(path: str, root: Node) -> list[Definition]:
    definitions = list(_block(DefinitionSite(NODE_TYPES, path), root))
    skips = [skip for found in definitions if found.role == "automatic" for skip in _module_skips(found)]
    return [replace(d, modifiers=(*d.modifiers, *skips)) if d.role == "test" else d for d in definitions]


def _module_skips(found: Definition) -> list[Modifier]:
    return [] if found.name or found.scope else skips_in(found.body, _SKIP_CALL, conditional=bool(found.modifiers))


def _block(site: DefinitionSite, block: Node | None) -> Iterator[Definition]:
    statements = statements_of(block)
    site = site.within(None, *(mark for statement in statements for mark in _marks_for_all(statement)))
    found = [list(_statement(site, statement)) for statement in statements if not _marks_for_all(statement)]
    # A test or class is lost to a later definition of the same name, and to `del`.
    later: set[str] = set()
    kept = []
    for definitions in reversed(found):
        named = [(d, (*d.scope, d.name)[len(site.scope)]) for d in definitions]
        kept.append([d for d, name in named if d.role != "test" or name not in later])
        later |= {name for _, name in named}
        later |= {name for d in definitions if d.body.kind == "delete_statement" for name in d.uses}
    for definitions in reversed(kept):
        yield from definitions


def _marks_for_all(statement: Node) -> list[Modifier]:
    assignment = statement.children[0] if statement.type == "expression_statement" else statement
    name, value = text_of(assignment.child_by_field_name("left")), assignment.child_by_field_name("right")
    if value and name == "__test__" and text_of(value) != "True":
        return [Modifier("skip", _tree(assignment), text_of(assignment))]
    if value and name == "pytestmark":
        return [_decorator(mark) for mark in (statements_of(value) if value.type in ("list", "tuple") else [value])]
    return []


def _statement(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    inner = node.child_by_field_name("definition") or node
    decorators = [_decorator(child) for child in node.children if child.type == "decorator"]
    if inner.type == "function_definition":
        yield _function(site, node, inner, decorators)
    elif inner.type == "class_definition":
        yield from _class(site, inner, decorators)
    elif node.type in ("import_statement", "import_from_statement"):
        yield from _imports(site, node)
    elif node.type in _BRANCHING:
        yield from _branches(site, node)
    elif node.type != "future_import_statement" and (tree := _tree(node)).parts:
        names = sorted(tree.parts[0].roots("bound")) if tree.kind.endswith("assignment") else []
        for name in names:
            yield site.define("automatic" if _AUTOMATIC.fullmatch(name) else "helper", name, node, tree)
        if not names:
            yield DefinitionSite(NODE_TYPES, site.path, site.scope, _conditions(site)).define(
                "automatic", "", node, tree
            )


def _conditions(site: DefinitionSite) -> tuple[Modifier, ...]:
    return tuple(modifier for modifier in site.modifiers if modifier.tree.kind == "condition")


def _function(site: DefinitionSite, node: Node, function: Node, decorators: list[Modifier]) -> Definition:
    name = text_of(function.child_by_field_name("name"))
    body = _tree(function.child_by_field_name("body") or function)
    parameters = tuple(filter(None, map(_parameter, statements_of(function.child_by_field_name("parameters")))))
    role: Role = "helper"
    if _AUTOMATIC.fullmatch(name) or any("autouse" in mark.text for mark in decorators):
        role = "automatic"
    elif name.startswith("test") and not any(map(is_fixture_mark, decorators)):
        return site.within(None, *decorators, *skips_in(body, _SKIP_CALL)).define("test", name, node, body, parameters)
    return DefinitionSite(NODE_TYPES, site.path, site.scope, tuple(decorators)).define(
        role, name, node, body, parameters
    )


def is_fixture_mark(mark: Modifier) -> bool:
    return mark.text.partition("(")[0].strip().endswith("fixture")


def _parameter(node: Node) -> str:
    name = text_of(node.child_by_field_name("name") or (node.children[0] if node.type == "typed_parameter" else node))
    default = node.child_by_field_name("value")
    return "" if name in ("self", "cls") else f"{name}={hash(_tree(default))}" if default else name


def _class(site: DefinitionSite, node: Node, decorators: list[Modifier]) -> Iterator[Definition]:
    name = text_of(node.child_by_field_name("name"))
    parents = statements_of(node.child_by_field_name("superclasses"))
    bases = [Modifier("alter", _tree(p), text_of(p)) for p in parents if not _PLAIN_BASE.search(text_of(p))]
    members = list(_block(site.within(name, *decorators, *bases), node.child_by_field_name("body")))
    if any(member.role == "test" for member in members):
        yield from members
    else:
        body = _tree(node.child_by_field_name("body") or node)
        yield DefinitionSite(NODE_TYPES, site.path, site.scope, (*decorators, *bases)).define(
            "helper", name, node, body
        )


def _imports(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    module = text_of(node.child_by_field_name("module_name"))
    for item in node.children_by_field_name("name"):
        name, alias = text_of(item.child_by_field_name("name") or item), text_of(item.child_by_field_name("alias"))
        if not module and not alias:
            name = name.partition(".")[0]
        yield site.imported(alias or name, f"{module}.{name}".lstrip("."), node)
    if any(child.type == "wildcard_import" for child in node.children):
        yield site.imported("*", module.lstrip("."), node)


def _branches(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    condition = node.child_by_field_name("condition")
    if "__main__" in text_of(condition):
        return
    tree = _tree(condition) if condition else CodeTree("name", node.type)
    for number, clause in enumerate([node, *(child for child in node.children if child.type.endswith("_clause"))]):
        effect: Effect = "skip" if is_constant(tree) else "skip_if"
        modifier = Modifier(effect, CodeTree("condition", str(number), (tree,)), text_of(clause).partition("\n")[0])
        for block in (child for child in clause.children if child.type == "block"):
            yield from _block(site.within(None, modifier), block)


def _decorator(node: Node) -> Modifier:
    tree = _tree(node)
    callee, arguments = (tree.parts[0].text, tree.parts[-1].parts) if tree.kind == "call" else (tree.text, ())
    conditional = bool(arguments) and arguments[0].kind != "keyword_argument" and not is_constant(arguments[0])
    effect: Effect = "label" if _LABEL.search(callee) else "alter"
    if _SKIP_IF_MARK.search(callee) or (conditional and callee.endswith("xfail")):
        effect, tree = "skip_if" if conditional else "skip", CodeTree("skip_if", callee.split(".")[-1], arguments[:1])
    elif _SKIP_MARK.search(callee):
        effect, tree = "skip", CodeTree("skip", callee.split(".")[-1])
    elif callee.endswith("mark.only"):
        effect = "focus"
    elif callee.endswith("parametrize") or (callee.endswith("fixture") and "params" in text_of(node)):
        effect = "alter"
    return Modifier(effect, tree, text_of(node))
