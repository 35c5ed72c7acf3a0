"""Tests as JUnit and TestNG find them."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from stages.toolkit.project.languages.java.node_types import NODE_TYPES
from stages.toolkit.syntax.code_tree import CodeTree, code_tree, statements_of, text_of
from stages.toolkit.syntax.definitions import Definition, DefinitionSite, Effect, Modifier, Role

MAX_NESTING = 60
_TEST_ANNOTATIONS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "Property"}
_AUTOMATIC_ANNOTATION = re.compile(r"(Before|After)\w*|(Class)?Rule|RegisterExtension|Parameters")
_JUNIT_3_AUTOMATIC = ("setUp", "tearDown")
_EFFECTS: tuple[tuple[str, Effect], ...] = (
    (r"@(Disabled|Ignore)\b|@Test\(.*enabled=false", "skip"),
    (r"@(Disabled|Enabled)\w+", "skip_if"),
    (r"@(DisplayName|SuppressWarnings|Override|Deprecated|Nested|ParameterizedTest)\b|@Test$", "label"),
)
_tree = partial(code_tree, NODE_TYPES)


def outline(path: str, root: Node) -> list[Definition]:
    return list(_members(DefinitionSite(NODE_TYPES, path), root))


def _members(site: DefinitionSite, body: Node) -> Iterator[Definition]:
    plain = DefinitionSite(NODE_TYPES, site.path, site.scope)
    for node in statements_of(body):
        name = text_of(node.child_by_field_name("name"))
        if node.type == "import_declaration":
            origin = "".join(text_of(node).removeprefix("import").replace("static ", "").rstrip(";").split())
            yield plain.imported(origin.rpartition(".")[2], origin, node)
        elif node.type == "class_declaration" and len(site.scope) < MAX_NESTING:
            inside = site.within(name, *map(_modifier, _annotations(node)))
            yield from _members(inside, node.child_by_field_name("body") or node)
        elif node.type == "method_declaration":
            yield _method(site, name, node)
        elif node.type == "field_declaration":
            for declarator in node.children_by_field_name("declarator"):
                field = text_of(declarator.child_by_field_name("name"))
                yield plain.define(_role_of_support(node, field), field, node, _tree(declarator))
        elif node.type in ("static_initializer", "block", "constructor_declaration"):
            yield plain.define("automatic", name, node, _tree(node))
        elif name:
            yield plain.define("helper", name, node, _tree(node))


def _method(site: DefinitionSite, name: str, node: Node) -> Definition:
    body = _tree(node.child_by_field_name("body") or node)
    annotations = _annotations(node)
    is_junit_3_test = name.startswith("test") and text_of(node).startswith("public void") and not annotations
    if not is_junit_3_test and not _TEST_ANNOTATIONS & set(map(_name, annotations)):
        return DefinitionSite(NODE_TYPES, site.path, site.scope).define(_role_of_support(node, name), name, node, body)
    modifiers = list(map(_modifier, annotations))
    # A method that supplies rows is named in a string, or shares the test's name.
    sources = [re.findall(r'"(\w+)"', text_of(each)) or [name] for each in annotations if _name(each) == "MethodSource"]
    return site.within(None, *modifiers).define("test", name, node, body, tuple(n for names in sources for n in names))


def _role_of_support(node: Node, name: str) -> Role:
    runs_unasked = name in _JUNIT_3_AUTOMATIC or any(
        _AUTOMATIC_ANNOTATION.fullmatch(_name(each)) for each in _annotations(node)
    )
    return "automatic" if runs_unasked else "helper"


def _annotations(declaration: Node) -> list[Node]:
    modifiers = next((child for child in declaration.children if child.type == "modifiers"), None)
    return [node for node in statements_of(modifiers) if node.type.endswith("annotation")]


def _name(annotation: Node) -> str:
    return text_of(annotation.child_by_field_name("name")).rpartition(".")[2]


def _modifier(annotation: Node) -> Modifier:
    arguments = annotation.child_by_field_name("arguments")
    text = "".join(f"@{_name(annotation)}{text_of(arguments)}".split())
    effect: Effect = next((effect for pattern, effect in _EFFECTS if re.match(pattern, text)), "alter")
    if arguments and _name(annotation) in ("ValueSource", "CsvSource"):
        return Modifier(effect, CodeTree("rows", parts=(_tree(arguments),)), text_of(annotation))
    return Modifier(effect, CodeTree("word", text), text_of(annotation))
