"""Gives variables names that do not depend on what the author called them, so that a rename is no edit."""

import re
from typing import NamedTuple

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.verify.syntax.inlining import assignment_in

_PARAMETER_LISTS = ("parameters", "lambda_parameters", "formal_parameters", "parameter_list", "closure_parameters")
_WITH_A_DEFAULT = ("default_parameter", "typed_default_parameter", "assignment_pattern", "required_parameter")


class Parameter(NamedTuple):
    pattern: CodeTree  # A name, or something more, such as `*rest` or `{a, b}`.
    default: CodeTree | None = None

    @property
    def name(self) -> str:
        return self.pattern.text if self.pattern.kind == "name" else ""


def parameters_in(signature: CodeTree) -> list[Parameter]:
    """The parameters of a function in any language, without their types and without `self`."""
    found: list[Parameter] = []
    for part in signature.parts:
        if part.kind == "parameter_declaration":  # Go writes `a, b int`, or only `int`.
            found += map(Parameter, part.parts[:-1] or [CodeTree("name", "_")])
        elif part.kind in _WITH_A_DEFAULT:
            found.append(Parameter(part.parts[0], part.parts[-1]))
        elif part.kind in ("typed_parameter", "optional_parameter", "parameter"):
            found.append(Parameter(part.parts[0]))
        elif part.kind != "word":
            found.append(Parameter(part))
    return [parameter for parameter in found if parameter.name not in ("self", "cls")]


def signature_of(function: CodeTree) -> CodeTree | None:
    return next((part for part in function.parts if part.kind in _PARAMETER_LISTS), None)


def with_numbered_parameters(tree: CodeTree, depth: int = 0) -> CodeTree:
    """Name the parameters of every function inside `tree` by their positions, and drop their types."""
    signature = signature_of(tree) if tree.kind == "function" else None
    if signature is None:
        return tree.with_parts(*(with_numbered_parameters(part, depth) for part in tree.parts))
    names: dict[str, str] = {}
    written = []
    for position, parameter in enumerate(parameters_in(signature)):
        pattern = parameter.pattern
        if parameter.name:
            pattern = CodeTree("name", f"${depth}_{position}")
            names[parameter.name] = pattern.text
        if parameter.default:
            pattern = CodeTree("default_parameter", parts=(pattern, parameter.default))
        written.append(pattern)
    names.pop("_", None)
    parts = []
    for part in tree.parts:
        if part is signature:
            parts.append(signature.with_parts(*written))
        elif part.kind == "bound":  # The function's own name.
            parts.append(part)
        else:
            parts.append(with_numbered_parameters(part.renamed(names), depth + 1))
    return tree.with_parts(*parts)


def local_numbers(body: CodeTree) -> dict[str, str]:
    """A new name for each local variable, by the order in which they are first set."""
    names = dict.fromkeys(tree.text for tree in body.walk() if tree.kind == "bound")
    return {name: f"${position}" for position, name in enumerate(names) if not name.startswith("$")}


def without_unused_variables(body: CodeTree, source: str) -> CodeTree:
    """Reduce `unused = f()` in a test to `f()`. The `source` shows which names are attributes or globals instead."""
    if body.kind != "block":
        return body
    used = body.roots("name", "mutated") | set(re.findall(r"\b(?:self\.|cls\.|global\s+)(\w+)", source))
    statements = []
    for statement in body.parts:
        name, value = assignment_in(statement) or ("", statement)
        if not name or name in used:
            statements.append(statement)
        elif value.kind not in ("string", "number", "word", "list") or value.holds("call", "name", "text"):
            statements.append(value)
    return body.with_parts(*statements)


def without_local_imports(body: CodeTree) -> CodeTree:
    """Drop a Python function's own imports, and write out the full name of what they import."""
    statements = list(body.parts)
    for position in reversed(range(len(statements) if body.kind == "block" else 0)):
        full_names = _imported_by(statements[position])
        later = body.with_parts(*statements[position + 1 :])
        if full_names and all(later.reads(name) for name in full_names):  # An unused import may be the test.
            statements[position:] = later.renamed(full_names).parts
    return body.with_parts(*statements)


def _imported_by(statement: CodeTree) -> dict[str, str]:
    if statement.kind not in ("import_statement", "import_from_statement") or statement.holds("aliased_import"):
        return {}
    module = [tree.text for tree in statement.walk() if tree.kind == "name"]
    if statement.kind == "import_statement" and any(len(part.parts) > 1 for part in statement.parts):
        return {}  # `import a.b` does more than name `a`.
    return {name: ".".join([*module, name]) for name in statement.roots("bound")}
