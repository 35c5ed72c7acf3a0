"""Tests as node:test, Vitest, Jest and Mocha find them, in JavaScript and TypeScript."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from stages.toolkit.project.languages.javascript.node_types import NODE_TYPES
from stages.toolkit.syntax.code_tree import CodeTree, code_tree, nodes_under, statements_of, text_of
from stages.toolkit.syntax.definitions import Definition, DefinitionSite, Effect, Modifier, is_constant, skips_in

MAX_NESTING = 60
_CALL = re.compile(r"(?:Deno\.|QUnit\.|t\.(?=test))?([xf]?)(test|it|specify|describe|suite|context)\b")
_SUITES = ("describe", "suite", "context")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_SKIP_CALL = re.compile(r"^(\w+\.)?(skip|todo)$|^pending$")
_AUTOMATIC = re.compile(r"(\w+\.)?(before|after)(Each|All)?")
_EFFECTS: dict[str, Effect] = {
    **dict.fromkeys(("skip", "todo", "failing", "fails", "fixme", "expectFailure", "retry", "x"), "skip"),
    **dict.fromkeys(("skipIf", "runIf"), "skip_if"),
    **dict.fromkeys(("only", "f"), "focus"),
    **dict.fromkeys(("each", "for"), "alter"),
}
_tree = partial(code_tree, NODE_TYPES)


def outline(path: str, root: Node) -> list[Definition]:
    return list(_block(DefinitionSite(NODE_TYPES, path), root))


def _block(site: DefinitionSite, block: Node) -> Iterator[Definition]:
    if len(site.scope) + len(site.modifiers) > MAX_NESTING:
        yield site.define("helper", "deeply nested code", block, _tree(block))
        return
    for statement in statements_of(block) if block.type in ("program", "statement_block") else [block]:
        yield from _statement(site, statement)


def _statement(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    inner = node.child_by_field_name("declaration") or node
    while inner.type in ("expression_statement", "await_expression") and statements_of(inner):
        inner = statements_of(inner)[0]
    plain = DefinitionSite(NODE_TYPES, site.path, site.scope)
    if _is_test_call(inner):
        yield from _test_or_suite(site, inner)
    elif blocks := _blocks_with_tests(inner):
        around = _around(inner, blocks)
        for block in blocks:
            yield from _block(site.within(None, around), block)
    elif inner.type == "import_statement":
        yield from _imports(plain, inner)
    elif inner.type in ("lexical_declaration", "variable_declaration"):
        for declarator in statements_of(inner):
            yield from _declared(plain, declarator, node)
    elif inner.type in ("function_declaration", "class_declaration"):
        body = _tree(inner, frozenset(name.id for name in inner.children_by_field_name("name")))
        yield plain.define("helper", text_of(inner.child_by_field_name("name")), node, body)
    elif inner.type not in ("string", "interface_declaration", "type_alias_declaration", "empty_statement"):
        callee = text_of(inner.child_by_field_name("function"))
        yield plain.define("automatic", callee if _AUTOMATIC.fullmatch(callee) else "", node, _tree(inner))


def _is_test_call(node: Node) -> bool:
    callee = text_of(node.child_by_field_name("function")) if node.type == "call_expression" else ""
    arguments = statements_of(node.child_by_field_name("arguments"))
    if not _CALL.match(callee) or not arguments or re.match(r"\w+\.(before|after|extend|use)", callee):
        return False
    return arguments[0].type in ("string", "template_string") or any(a.type in _FUNCTIONS for a in arguments[1:])


def _test_or_suite(site: DefinitionSite, call: Node) -> Iterator[Definition]:
    callee = call.child_by_field_name("function") or call
    title, *rest = statements_of(call.child_by_field_name("arguments"))
    name = _tree(title).text or text_of(title).strip("`")
    function = next((node for node in rest if node.type in _FUNCTIONS), None)
    options = [pair for node in rest if node.type == "object" for pair in statements_of(node)]
    modifiers = [*_modifiers(callee), *filter(None, map(_option, options))]
    body = function.child_by_field_name("body") if function else None
    if body and re.search("|".join(_SUITES), text_of(callee).partition("(")[0]):
        yield from _block(site.within(name, *modifiers), body)
        return
    tree = _tree(body) if body else CodeTree("block", parts=tuple(map(_tree, rest)))
    tree = tree if tree.kind == "block" else CodeTree("block", parts=(tree,))
    nested = [n for n in nodes_under(body) if _is_test_call(n)] if body else []
    modifiers += [w for n in nested for w in _modifiers(n.children[0]) if w.effect == "focus"]
    modifiers += _odd_signature(function) if function else []
    # A test relies on `test` itself, which an import could replace.
    modifiers.append(Modifier("label", CodeTree("name", re.split(r"\W", text_of(callee))[0]), text_of(callee)))
    yield site.within(None, *modifiers, *skips_in(tree, _SKIP_CALL)).define("test", name, call, tree)


def _odd_signature(function: Node) -> list[Modifier]:
    """A generator's body never runs, and a parameter's default can stand in for an import."""
    parameters = function.child_by_field_name("parameters")
    odd = [CodeTree("word", "*")] if function.type == "generator_function" else []
    odd += [_tree(parameter) for parameter in statements_of(parameters) if re.search("=(?!>)", text_of(parameter))]
    return [Modifier("alter", tree, text_of(parameters)) for tree in odd]


def _modifiers(callee: Node) -> Iterator[Modifier]:
    """What stands between `test` and its title: `.skip`, `.only`, `.each(rows)`."""
    node: Node | None = callee
    arguments: Node | None = None
    while node is not None:
        if node.type == "call_expression":
            arguments, node = node.child_by_field_name("arguments"), node.child_by_field_name("function")
            continue
        prefix = _CALL.fullmatch(text_of(node))
        word = (
            prefix[1] if prefix else text_of(node.child_by_field_name("property") or node.child_by_field_name("index"))
        )
        if effect := _EFFECTS.get(word.strip("'\"")):
            detail = _tree(arguments) if arguments else CodeTree("arguments")
            effect = "skip" if effect == "skip_if" and is_constant(detail) else effect
            yield Modifier(effect, CodeTree("rows" if effect == "alter" else effect, parts=(detail,)), text_of(callee))
        arguments, node = None, node.child_by_field_name("object")


def _option(pair: Node) -> Modifier | None:
    effect = _EFFECTS.get(text_of(pair.child_by_field_name("key") or pair).strip("'\""))
    value = pair.child_by_field_name("value") or pair
    if effect is None or text_of(value) == "false":
        return None
    return Modifier(
        "skip_if" if effect == "skip" and not is_constant(_tree(value)) else effect, _tree(pair), text_of(pair)
    )


def _blocks_with_tests(statement: Node) -> list[Node]:
    """The outermost bodies, of loops, conditions or functions, that hold tests."""
    blocks, waiting = [], [statement]
    while waiting:
        node = waiting.pop()
        if node.type != "statement_block" and not _is_test_call(node):
            waiting.extend(reversed(node.named_children))
        elif any(map(_is_test_call, nodes_under(node))):
            blocks.append(node)
    return blocks


def _around(statement: Node, blocks: list[Node]) -> Modifier:
    left_out = [*blocks, *_suite_title(statement)]
    tree = _tree(statement, frozenset(node.id for node in left_out))
    effect: Effect = "alter"
    if statement.type == "if_statement":
        effect = "skip" if is_constant(tree) else "skip_if"
    return Modifier(effect, tree, text_of(statement).partition("\n")[0])


def _suite_title(statement: Node) -> list[Node]:
    """The title, if this calls a project's own kind of `describe`, such as `describeOnLinux`. It only labels."""
    is_a_suite = text_of(statement.child_by_field_name("function")).startswith("describe")
    first = statements_of(statement.child_by_field_name("arguments"))[:1]
    return [node for node in first if is_a_suite and node.type == "string"]


def _imports(site: DefinitionSite, node: Node) -> Iterator[Definition]:
    module = _module(node.child_by_field_name("source"))
    clause = next((child for child in node.children if child.type == "import_clause"), None)
    if clause is None:
        yield site.imported("*", module, node)
    for item in nodes_under(clause) if clause else ():
        if item.type == "import_specifier":
            name = text_of(item.child_by_field_name("name"))
            yield site.imported(text_of(item.child_by_field_name("alias")) or name, f"{module}.{name}", node)
        elif item.type == "identifier" and item.parent and item.parent.type != "import_specifier":
            yield site.imported(text_of(item), module, node)


def _declared(site: DefinitionSite, declarator: Node, statement: Node) -> Iterator[Definition]:
    tree = _tree(declarator)
    value = declarator.child_by_field_name("value")
    required = re.fullmatch(r"""(?:require|await import)\(['"]([^'"]+)['"]\)([.\w]*)""", text_of(value))
    for name in sorted(tree.parts[0].roots("bound")):
        if required:
            member = required[2] if tree.parts[0].kind == "bound" else f".{name}"
            yield site.imported(name, _module_name(required[1]) + member, statement)
        else:
            yield site.define("helper", name, statement, tree)


def _module(source: Node | None) -> str:
    return _module_name(text_of(source)[1:-1])


def _module_name(specifier: str) -> str:
    return re.sub(r"^node:|^(\.\.?/)+|\.[cm]?[jt]sx?$", "", specifier).replace(".", "_")
