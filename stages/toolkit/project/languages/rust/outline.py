"""Tests as `cargo test` finds them, in files of their own and inside source files."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from stages.toolkit.project.languages.rust.node_types import NODE_TYPES
from stages.toolkit.syntax.code_tree import CodeTree, code_tree, nodes_under, statements_of, text_of
from stages.toolkit.syntax.definitions import Definition, DefinitionSite, Effect, Modifier

MAX_NESTING = 60
_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)\b")
_FOR_TESTS = re.compile(r"#!?\[cfg\((all\()?test\b")
_EFFECTS: tuple[tuple[str, Effect], ...] = (
    (r"#\[ignore", "skip"),
    (r"#\[cfg_attr\(.*\bignore\b", "skip_if"),
    (r"#!?\[cfg\(test\)\]", "label"),
    (r"#!?\[cfg\((any\(\)|false|FALSE)\)", "skip"),
    (r"#!?\[cfg\(", "skip_if"),
    (r"#\[(should_panic|(\w+::)*(test_)?case\b)", "alter"),
)
_tree = partial(code_tree, NODE_TYPES)


def outline(path: str, root: Node) -> list[Definition]:
    return list(_items(DefinitionSite(NODE_TYPES, path), root, for_tests=True))


def embedded_outline(path: str, root: Node) -> list[Definition]:
    """Only what a source file compiles for its tests."""
    return list(_items(DefinitionSite(NODE_TYPES, path), root, for_tests=False))


def embedded_nodes(root: Node) -> list[list[Node]]:
    """Each item that only tests compile, after its attributes."""
    found, waiting = [], [root]
    while waiting:
        for attributes, item in _attributed(waiting.pop()):
            if _is_for_tests(attributes):
                found.append([*attributes, item])
            elif item.type == "mod_item" and (body := item.child_by_field_name("body")):
                waiting.append(body)
    return found


def _attributed(block: Node) -> Iterator[tuple[list[Node], Node]]:
    attributes: list[Node] = []
    for node in statements_of(block):
        if node.type == "attribute_item":
            attributes.append(node)
        elif node.type != "inner_attribute_item":
            yield attributes, node
            attributes = []


def _compact(attribute: Node) -> str:
    return "".join(text_of(attribute).split())


def _is_for_tests(attributes: list[Node]) -> bool:
    return any(_TEST.match(text) or _FOR_TESTS.match(text) for text in map(_compact, attributes))


def _items(site: DefinitionSite, block: Node, for_tests: bool) -> Iterator[Definition]:
    site = site.within(None, *(_modifier(node) for node in block.children if node.type == "inner_attribute_item"))
    for attributes, item in _attributed(block):
        inside = for_tests or _is_for_tests(attributes)
        name, body = text_of(item.child_by_field_name("name")), item.child_by_field_name("body")
        modifiers = [_modifier(attribute) for attribute in attributes]
        if item.type == "mod_item" and body and len(site.scope) < MAX_NESTING:
            yield from _items(site.within(name, *modifiers), body, inside)
        elif body and any(_TEST.match(_compact(attribute)) for attribute in attributes):
            yield site.within(None, *modifiers).define("test", name, item, _tree(body))
        elif inside:
            yield from _support(DefinitionSite(NODE_TYPES, site.path, site.scope), name, item)


def _support(site: DefinitionSite, name: str, item: Node) -> Iterator[Definition]:
    if item.type == "use_declaration":
        for node in nodes_under(item):
            if node.type == "use_as_clause":
                origin = text_of(node.child_by_field_name("path")).replace("::", ".")
                yield site.imported(text_of(node.child_by_field_name("alias")), origin, item)
    elif item.type == "function_item":
        yield site.define("helper", name, item, _tree(item.child_by_field_name("body") or item))
    elif item.type != "mod_item":  # With no name, it is an `impl` or a macro that writes tests.
        yield site.define("helper", name or text_of(item).partition("{")[0].strip()[:60], item, _tree(item))


def _modifier(attribute: Node) -> Modifier:
    text = _compact(attribute)
    effect: Effect = next((effect for pattern, effect in _EFFECTS if re.match(pattern, text)), "label")
    if effect == "alter" and "should_panic" not in text:
        return Modifier(effect, CodeTree("row", parts=(_tree(attribute),)), text_of(attribute))
    return Modifier(effect, CodeTree("word", "ignore" if text.startswith("#[ignore") else text), text_of(attribute))
