"""Code reduced to what it does: a tree without comments, layout, quoting or type annotations.

Each grammar of tree-sitter has its own node types. Its `NodeTypes` maps the common ones to shared kinds, so that code
which compares two tests need not know their language. `total = add(1, "a")  # why` becomes

    assignment(bound "total", word "=", call(name "add", arguments(number "1", string "a")))
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from stages.toolkit.syntax.node_types import NodeTypes

MAX_DEPTH = 120  # Deeper code is compared as text, so that no input exhausts the stack.

COMMENTS = {"comment", "line_comment", "block_comment"}
_PUNCTUATION = {",", ";", "(", ")", "{", "}", "[", "]"}
_TAKES_ROWS = re.compile(r"(^|\.)(parametrize|each|for|expand|parameterized|fixture)$")


class CodeTree(NamedTuple):
    """One node. Its kind is the grammar's own, or one of these, which all languages share:

    name       a variable or dotted path that is read
    bound      a variable that is given a value
    mutated    an object whose attribute or item is set
    rows       the cases that a loop or a parametrised test goes through
    word       a keyword or an operator
    and string, number, call, arguments, list, block and function.
    """

    kind: str
    text: str = ""
    parts: tuple["CodeTree", ...] = ()

    def walk(self) -> Iterator["CodeTree"]:
        waiting = [self]
        while waiting:
            tree = waiting.pop()
            yield tree
            waiting.extend(reversed(tree.parts))

    def roots(self, *kinds: str) -> set[str]:
        """The first word of each dotted name of these kinds."""
        return {tree.text.partition(".")[0] for tree in self.walk() if tree.kind in kinds}

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(tree.kind in ("name", "member") and pattern.search(tree.text) for tree in self.walk())

    def with_parts(self, *parts: "CodeTree") -> "CodeTree":
        return CodeTree(self.kind, self.text, parts)

    def rewritten(self, rule: Callable[["CodeTree"], "CodeTree"]) -> "CodeTree":
        """Apply `rule` to every node, from the leaves up."""
        return rule(self.with_parts(*(part.rewritten(rule) for part in self.parts)))

    def reads(self, name: str) -> int:
        """How many times the variable is read."""
        return sum(tree.kind == "name" and tree.text.partition(".")[0] == name for tree in self.walk())

    def holds(self, *kinds: str) -> bool:
        return any(tree.kind in kinds for tree in self.walk())

    def renamed(self, names: Mapping[str, str]) -> "CodeTree":
        if not names:
            return self
        if self.kind in ("name", "bound", "mutated"):
            root, dot, rest = self.text.partition(".")
            return CodeTree(self.kind, names.get(root, root) + dot + rest)
        return self.with_parts(*(part.renamed(names) for part in self.parts))


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def nodes_under(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(node.children))


def statements_of(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def code_tree(types: NodeTypes, node: Node, leaving_out: frozenset[int] = frozenset(), depth: int = 0) -> CodeTree:
    """Reduce a parsed node. `leaving_out` holds the ids of nodes to pass over."""
    if depth > MAX_DEPTH:
        return CodeTree("text", "".join(text_of(node).split()))
    if leaf := _leaf(types, node):
        return leaf
    if _is_macro_body(node):
        return _macro_body(types, node, depth)
    parts = []
    for child, field in _significant_children(types, node):
        if child.id not in leaving_out:
            parts.append(_in_role(types, node.type, field, code_tree(types, child, leaving_out, depth + 1)))
    return _simplified(types, node.type, tuple(parts))


def _is_macro_body(node: Node) -> bool:
    """Whether this is what a Rust macro expands to, or a pair of braces inside that."""
    if node.type != "token_tree" or not node.text or not node.text.startswith(b"{"):
        return False
    around = node.parent
    while around and around.type == "token_tree":
        around = around.parent
    return around is not None and around.type == "macro_rule"


def _macro_body(types: NodeTypes, node: Node, depth: int) -> CodeTree:
    """The grammar leaves a macro's body as tokens. Split it into statements, and recognise calls of other macros."""
    statements: list[list[CodeTree]] = [[]]
    for child in node.children:
        if child.type == ";":
            statements.append([])
        elif not _is_ignored(types, child):
            statements[-1].append(code_tree(types, child, depth=depth + 1))
    parts = []
    for tokens in filter(None, statements):
        is_call = len(tokens) == 3 and tokens[1].text == "!"
        parts.append(CodeTree("call" if is_call else "tokens", parts=tuple(tokens)))
    return CodeTree("block", parts=tuple(parts))


def _leaf(types: NodeTypes, node: Node) -> CodeTree | None:
    if node.type in types.names:
        return CodeTree("name", text_of(node))
    if kind := types.shorthands.get(node.type):  # `{a}` is `{a: a}`.
        name = text_of(node)
        return CodeTree(kind, parts=(CodeTree("key", name), CodeTree("word", ":"), CodeTree("name", name)))
    if node.type == "format_specifier":
        return CodeTree("word", text_of(node))
    if node.type in ("string", "concatenated_string", "template_string"):
        return _string(node)
    if node.type in types.numbers:
        return CodeTree("number", re.sub(r"(?<=\.)0+$|^0(?=\.)", "", text_of(node).lower().replace("_", "")))
    if node.type == "string_content" and node.parent and node.parent.children[0].type == "string_start":
        return CodeTree("string", _f_string_text(node, node.parent))
    if node.type.endswith("string_literal") or node.type == "string_content":
        return CodeTree("string", text_of(node))
    if node.child_count == 0 and node.type not in types.shared_kinds and node.type != "block":
        return CodeTree("member" if node.type in ("property_identifier", "field_identifier") else "word", text_of(node))
    return None


def _string(node: Node) -> CodeTree | None:
    """A string literal without its quotes, or None if it has values filled in."""
    if any(inner.type in ("interpolation", "template_substitution") for inner in nodes_under(node)):
        return None
    source = text_of(node)
    if node.children and node.children[0].type in ("string_start", "string"):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(f"({source})")
            return CodeTree("string", value if isinstance(value, str) else repr(value))
    if node.parent and text_of(node.parent.child_by_field_name("function")) == "String.raw":
        return CodeTree("string", source[1:-1].replace("\\", "\\\\"))
    return CodeTree("string", re.sub(r"""\\(['"`])""", r"\1", source[1:-1]))


def _f_string_text(piece: Node, string: Node) -> str:
    """The text between two fields of an f-string, with its escapes decoded."""
    text = text_of(piece).replace("{{", "{").replace("}}", "}")
    opening = re.sub("[fF]", "", text_of(string.children[0]))
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(opening + text + text_of(string.children[-1])))
    return text


def _significant_children(types: NodeTypes, node: Node) -> Iterator[tuple[Node, str | None]]:
    children = [(child, node.field_name_for_child(index)) for index, child in enumerate(node.children)]
    seen = [(child, field) for child, field in children if not _is_ignored(types, child) and not _is_docstring(child)]
    if node.type == "assert_statement":
        seen = seen[:2]  # The message decides nothing.
    if annotation := types.type_annotations.get(node.type):
        seen = [(child, field) for child, field in seen if field != annotation and child.type not in (":", "->")]
    return iter(seen)


def _is_ignored(types: NodeTypes, node: Node) -> bool:
    return node.type in COMMENTS or node.type in _PUNCTUATION or node.type in types.ignored


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.child_count == 1 and node.children[0].type == "string"


def _in_role(types: NodeTypes, parent: str, field: str | None, tree: CodeTree) -> CodeTree:
    """Mark a child by the part that it plays in its parent: a target of assignment, a loop's rows, or a key."""
    if field is not None and types.targets.get(parent) == field:
        return _as_target(types, tree)
    if field is not None and types.rows.get(parent) == field:
        return CodeTree("rows", parts=(tree,))
    if (parent, field) == ("keyword_argument", "name") or (field == "key" and tree.kind in ("member", "string")):
        return CodeTree("key", tree.text)
    if field == "parameter":  # `x => y` is `(x) => y`
        return CodeTree("formal_parameters", parts=(tree,))
    return tree


def _as_target(types: NodeTypes, tree: CodeTree) -> CodeTree:
    if tree.kind in types.indexes or tree.kind in types.members:
        return CodeTree(tree.kind, parts=(CodeTree("mutated", _first_name(tree)), *tree.parts))
    if tree.kind == "name":
        return CodeTree("mutated" if "." in tree.text else "bound", tree.text)
    return CodeTree(tree.kind, tree.text, tuple(_as_target(types, part) for part in tree.parts))


def _first_name(tree: CodeTree) -> str:
    return next((inner.text for inner in tree.walk() if inner.kind == "name"), "")


def _simplified(types: NodeTypes, kind: str, parts: tuple[CodeTree, ...]) -> CodeTree:
    """Build a node, without the wrappers that mean nothing, and with `a.b` as one name."""
    if kind == "decorator":
        parts = parts[1:]
    if kind in types.type_casts:
        parts = parts[:1]
    only_wraps = kind in types.type_casts or kind in types.transparent
    if len(parts) == 1 and (only_wraps or kind == parts[0].kind == "block"):
        return parts[0]
    if kind in types.members and len(parts) == 3 and parts[0].kind == "name" and parts[1].text in (".", "::"):
        # A test that moves into a class reaches the same helpers through `self`.
        return CodeTree("name", f"{parts[0].text}.{parts[2].text}".removeprefix("self.").removeprefix("cls."))
    if kind == "method_invocation" and len(parts) == 4:  # Java's `a.b(c)` has no node for `a.b`.
        parts = (_simplified(types, "field_access", parts[:3]), parts[3])
    kind = types.shared_kinds.get(kind, kind)
    return _call(parts) if kind == "call" and len(parts) == 2 else CodeTree(kind, parts=parts)


def _call(parts: tuple[CodeTree, ...]) -> CodeTree:
    """Build a call, with its rows marked and without what only labels a case or words a failure."""
    callee, arguments = parts
    if re.fullmatch(r"(t|b|tb)\.(Error|Fatal|Log)f?", callee.text):  # Go's way to word a failure
        return CodeTree("call", parts=(CodeTree("name", callee.text.removesuffix("f")), CodeTree("arguments")))
    if _TAKES_ROWS.search(callee.text):
        return CodeTree("call", parts=(callee, CodeTree("rows", parts=(_without_labels(arguments),))))
    if callee.text in ("pytest.param", "param"):
        row = _without_labels(arguments).parts
        if all(part.kind != "keyword_argument" for part in row):
            return row[0] if len(row) == 1 else CodeTree("list", parts=row)
    if callee.text.endswith(".forEach"):
        return CodeTree("call", parts=(CodeTree("rows", parts=(callee,)), arguments))
    if callee.parts and callee.parts[-1] == CodeTree("member", "forEach"):
        return CodeTree("call", parts=(CodeTree("rows", parts=callee.parts[:1]), arguments))
    return CodeTree("call", parts=parts)


def _without_labels(arguments: CodeTree) -> CodeTree:
    labels = (CodeTree("key", "id"), CodeTree("key", "ids"))
    return arguments._replace(parts=tuple(p for p in arguments.parts if not p.parts or p.parts[0] not in labels))
