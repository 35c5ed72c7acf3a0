"""Works out what a function does for given arguments, by writing them into its body.

That shows two refactorings to be harmless: a helper that gained a parameter, and lines that moved into a new helper.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.syntax.nodes import call_parts, keyword_of, word
from stages.toolkit.verify.syntax.inlining import assignment_in, substituted
from stages.toolkit.verify.syntax.variables import Parameter, parameters_in, signature_of

_ASYNC = re.compile(r"\s*(export\s+|pub\s+)?((const|let|var)\s+\w+\s*=\s*)?async\b")
_MISSING = {"None", "undefined", "null", "nil"}
_TRUTH = {"True": True, "true": True, "False": False, "false": False} | dict.fromkeys(_MISSING, False)


@dataclass(frozen=True)
class FunctionCode:
    parameters: tuple[Parameter, ...]
    body: CodeTree  # Always a block.

    @classmethod
    def of_tree(cls, function: CodeTree) -> Self | None:
        signature = signature_of(function) if function.kind == "function" else None
        if signature is None or word("*") in function.parts:
            return None
        parameters = parameters_in(signature)
        if signature.kind == "formal_parameters":  # JavaScript lets a caller leave any of them out.
            parameters = [Parameter(each.pattern, each.default or word("undefined")) for each in parameters]
        body = function.parts[-1]
        if body.kind != "block":
            body = CodeTree("block", parts=(CodeTree("return_statement", parts=(word("return"), body)),))
        return cls(tuple(parameters), body)

    @classmethod
    def of_helper(cls, helper: Definition) -> Self | None:
        """The code of a helper that tests call themselves. A fixture is not one: the runner calls it."""
        if helper.role != "helper" or any("fixture" in modifier.text for modifier in helper.modifiers):
            return None
        if helper.signature and helper.body.kind == "block":
            return cls(tuple(parameters_in(helper.signature)), helper.body)
        _, value = assignment_in(helper.body) or ("", helper.body)
        return cls.of_tree(value)

    def as_tree(self) -> CodeTree:
        written = [
            CodeTree("default_parameter", parts=(each.pattern, each.default)) if each.default else each.pattern
            for each in self.parameters
        ]
        return CodeTree("function", parts=(CodeTree("parameters", parts=tuple(written)), self.body))

    def values_for(self, arguments: Sequence[CodeTree], first: int = 0) -> dict[str, CodeTree] | None:
        """What a call passes for each parameter from position `first` on, or None if that is not plain."""
        if any(argument.kind in ("list_splat", "dictionary_splat", "spread_element") for argument in arguments):
            return None
        positional = [argument for argument in arguments if not keyword_of(argument)]
        by_keyword = {keyword_of(argument): argument.parts[-1] for argument in arguments if keyword_of(argument)}
        if len(positional) > len(self.parameters):
            return None
        values = {}
        for position, parameter in enumerate(self.parameters[first:], first):
            if parameter.pattern.kind == "keyword_separator":
                continue
            value = positional[position] if position < len(positional) else by_keyword.get(parameter.name)
            value = value or parameter.default
            if value is None or not parameter.name:
                return None
            values[parameter.name] = value
        return values

    def body_with(self, values: Mapping[str, CodeTree]) -> CodeTree | None:
        """The body with these parameters filled in, or None if that could change what it does."""
        local = self.body.roots("bound") | ({parameter.name for parameter in self.parameters} - values.keys())
        for name, value in values.items():
            if name in self.body.roots("bound") or free_names(value) & local:
                return None
            runs_code = value.kind != "function" and value.holds("call", "new_expression")
            if runs_code and (self.body.reads(name) != 1 or any(part.holds("block") for part in self.body.parts)):
                return None
        renames = {name: value.text for name, value in values.items() if value.kind == "name"}
        others = {name: value for name, value in values.items() if name not in renames}
        if others.keys() & self.body.roots("mutated"):
            return None
        # Both steps go through fresh names, so that one argument is never taken for another parameter.
        fresh = {name: f"${name}" for name in values}
        body = substituted(self.body.renamed(fresh), {fresh[name]: value for name, value in others.items()})
        return body.renamed({fresh[name]: text for name, text in renames.items()}).rewritten(_simplified)


def is_async(helper: Definition) -> bool:
    """A call of such a helper checks nothing unless it is awaited."""
    return any(_ASYNC.match(line) for line in helper.source.split("\n")[: len(helper.modifiers) + 1])


def free_names(tree: CodeTree) -> set[str]:
    """The variables that an expression takes from around it."""
    function = FunctionCode.of_tree(tree)
    own = {parameter.name for parameter in function.parameters} if function else set()
    return (function.body if function else tree).roots("name", "mutated") - own


def with_helpers_inlined(test: Definition, helpers: Sequence[Definition]) -> CodeTree:
    """The test's body, with each call of one of these helpers replaced by what the helper does."""
    local = test.body.roots("bound") | set(test.parameters)
    mentioned = local | test.body.roots("name", "mutated")
    functions = {}
    for helper in helpers:
        function = FunctionCode.of_helper(helper)
        if function and not is_async(helper) and helper.name not in local:
            shares_a_name = (free_names(function.as_tree()) - function.body.roots("bound")) & local
            if not shares_a_name and not function.body.roots("bound") & mentioned:
                functions[helper.name] = function

    def inlined(tree: CodeTree) -> CodeTree:
        name, arguments = call_parts(tree)
        if name in functions:
            return _result_of(functions[name], arguments) or tree
        return _spliced(tree)

    return test.body.rewritten(inlined)


def _result_of(function: FunctionCode, arguments: Sequence[CodeTree]) -> CodeTree | None:
    """The value that a one-line function returns, or the statements of a function that returns nothing."""
    values = function.values_for(arguments)
    body = None if values is None else function.body_with(values)
    match body:
        case CodeTree(_, _, [CodeTree("return_statement", _, [_, value])]):
            return value
        case CodeTree() if not body.holds("return_statement", "return_expression", "yield", "defer_statement"):
            return CodeTree("statements", parts=body.parts)
    return None


def _spliced(tree: CodeTree) -> CodeTree:
    """Flatten the `statements` that took the place of a single statement in a block."""
    if tree.kind != "block":
        return tree
    statements: list[CodeTree] = []
    for part in tree.parts:
        statements += part.parts if part.kind == "statements" else [part]
    return tree.with_parts(*statements)


def _simplified(tree: CodeTree) -> CodeTree:
    """Take the branch that a constant condition chooses, and run a function that is called where it is written."""
    parts = [part for part in tree.parts if part.text not in ("if", "else", ":", "?") or part.kind != "word"]
    if tree.kind == "call" and len(parts) == 2 and (function := FunctionCode.of_tree(parts[0])):
        return _result_of(function, parts[1].parts) or tree
    if tree.kind == "conditional_expression" and len(parts) == 3 and (truth := _truth(parts[1])) is not None:
        return parts[0] if truth else parts[2]
    if tree.kind == "ternary_expression" and len(parts) == 3 and (truth := _truth(parts[0])) is not None:
        return parts[1] if truth else parts[2]
    if tree.kind == "if_statement" and not tree.holds("elif_clause") and (truth := _truth(parts[0])) is not None:
        taken = parts[1:2] if truth else parts[2:]
        branch = taken[0] if taken else CodeTree("block")
        branch = branch.parts[-1] if branch.kind == "else_clause" else branch
        return CodeTree("statements", parts=branch.parts if branch.kind == "block" else (branch,))
    if len(parts) == 3 and parts[1] in (word("or"), word("||"), word("??")) and parts[0].text in _MISSING:
        return parts[2] if parts[0].kind == "word" else tree
    return _spliced(tree)


def _truth(condition: CodeTree) -> bool | None:
    """Whether a condition holds, or None if that depends on something."""
    match condition:
        case CodeTree("word", text):
            return _TRUTH.get(text)
        case CodeTree(_, _, [CodeTree("word", "not" | "!"), inner]):
            truth = _truth(inner)
            return None if truth is None else not truth
        case CodeTree(_, _, [CodeTree("word", left), operator, CodeTree("word", right)]) if left == right in _MISSING:
            spelling = operator.text or operator.kind
            return {"is": True, "==": True, "===": True, "is not": False, "!=": False, "!==": False}.get(spelling)
    return None
