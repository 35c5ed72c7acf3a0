"""Tests as `go test` finds them."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from stages.toolkit.project.languages.go.node_types import NODE_TYPES
from stages.toolkit.syntax.code_tree import CodeTree, code_tree, nodes_under, statements_of, text_of
from stages.toolkit.syntax.definitions import Definition, DefinitionSite, Effect, Modifier, skips_in

_TEST = re.compile(r"(Test|Example|Fuzz)($|[^a-z])")
_SKIP_CALL = re.compile(r"\.Skip(f|Now)?$")
_tree = partial(code_tree, NODE_TYPES)


def outline(path: str, root: Node) -> list[Definition]:
    lines = [text_of(node) for node in root.children if re.match(r"//(go:build| \+build) ", text_of(node))]
    site = DefinitionSite(NODE_TYPES, path, modifiers=tuple(map(_constraint, lines)))
    return [found for node in statements_of(root) for found in _declaration(site, node)]


def _constraint(line: str) -> Modifier:
    effect: Effect = "skip" if "ignore" in line else "skip_if"
    return Modifier(effect, CodeTree("word", line.strip()), line)


def _declaration(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    plain = DefinitionSite(NODE_TYPES, site.path)
    if node.type in ("function_declaration", "method_declaration"):
        yield _function(site, node)
        return
    for spec in nodes_under(node):
        if spec.type == "import_spec":
            origin = text_of(spec.child_by_field_name("path")).strip('"')
            yield plain.imported(text_of(spec.child_by_field_name("name")) or origin.split("/")[-1], origin, spec)
        elif spec.type in ("var_spec", "const_spec", "type_spec") and node in (spec.parent, _grandparent(spec)):
            for name in spec.children_by_field_name("name"):
                yield plain.define("automatic" if text_of(name) == "_" else "helper", text_of(name), spec, _tree(spec))


def _grandparent(node: Node) -> Node | None:
    return node.parent.parent if node.parent else None


def _function(site: DefinitionSite, node: Node) -> Definition:
    name = text_of(node.child_by_field_name("name"))
    block = node.child_by_field_name("body") or node
    body = _tree(block)
    if name in ("TestMain", "init"):
        return DefinitionSite(NODE_TYPES, site.path).define("automatic", name, node, body)
    if not _TEST.match(name):
        receiver = re.findall(r"\w+", text_of(node.child_by_field_name("receiver")))[-1:]
        return DefinitionSite(NODE_TYPES, site.path, tuple(receiver)).define("helper", name, node, body)
    if name.startswith("Example"):  # Its comments are what it expects.
        comments = " ".join(text_of(inner)[2:] for inner in nodes_under(block) if inner.type == "comment")
        output = comments[comments.find("utput:") :].split() if "utput:" in comments else []
        body = CodeTree("example", " ".join(output), (body,))
    return site.within(None, *skips_in(body, _SKIP_CALL)).define("test", name, node, body)
