"""Marks the lists in a JavaScript test that hold its cases, so that they may gain more."""

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.nodes import call_parts
from stages.toolkit.verify.syntax.effects import asserts

_VERDICTS = {CodeTree("key", "valid"), CodeTree("key", "invalid")}


def in_mapped_list(tree: CodeTree) -> CodeTree | None:
    """`Promise.all([a, b].map(check))`, where `check` asserts, is a loop over cases. None for any other call."""
    match call_parts(tree):
        case "Promise.all", [CodeTree("call", _, [CodeTree(_, _, [cases, _, CodeTree("member", "map")]), check])]:
            if cases.kind == "list" and asserts(check):
                return CodeTree("call", parts=(CodeTree("rows", parts=(cases,)), check))
    return None


def in_case_table(statement: CodeTree) -> CodeTree:
    """The statement `run({valid: [a], invalid: [b]})` hands two lists of cases to a helper that checks each."""
    name, arguments = call_parts(statement)
    if name.rpartition(".")[2] not in ("test", "run"):
        return statement
    callee, written = statement.parts
    return statement.with_parts(callee, written.with_parts(*map(_with_verdicts_as_rows, arguments)))


def _with_verdicts_as_rows(table: CodeTree) -> CodeTree:
    lists = [pair for pair in table.parts if pair.kind == "pair" and pair.parts[-1].kind == "list"]
    cases = [pair for pair in lists if pair.parts[0] in _VERDICTS]
    if len(cases) != len(_VERDICTS):
        return table
    return table.with_parts(*(CodeTree("rows", parts=(pair,)) if pair in cases else pair for pair in table.parts))
