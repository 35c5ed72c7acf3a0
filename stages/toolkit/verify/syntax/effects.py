"""What a statement can do to the rest of a test: assert, patch, end it early, or change what later lines read."""

import re
from collections.abc import Iterator, Sequence

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.nodes import call_parts

MAX_SEPARATED = 200  # A longer test is not taken apart into its assertions.
ASSERTS = re.compile(
    r"(?i)(^|\.)_?(assert|expect|should|check|verify|must|require\.|raises|warns|fail|panic|throws|rejects)"
    r"|^(t|b|tb)\.(error|fatal|is|not|true|false|like|snapshot)|(^|\.)(ok|notOk|same|match|\w*(equals?|matchSnapshot))$"
)
PATCHES = re.compile(
    r"(?i)(^|\.)(\w*setattr|delattr|patch|(do)?mock(module|implementation\w*|returnvalue\w*)?|spyOn|stub(global)?"
    r"|exec|eval|globals|locals|recover|defineProperty|set_?hook|setitem|__dict__|__code__)($|\.)"
    r"|^sys\.modules|^Object\.assign|^expect\.(extend|addEqualityTesters)"
)
ENDS_THE_RUN = re.compile(r"(?i)(^|\.)(_?exit|reallyExit|abort|goexit|SystemExit)$|^(\w+\.)?(skip\w*|xfail|todo|done)$")
_EXPECTS_AN_ERROR = re.compile(r"(?i)raises|warns|throws?|rejects|panics|catch_unwind")
_ONLY_REPORTS = re.compile(r"^(print|println|dbg|console\.\w+|\w+\.(Logf?|Helper|Parallel|diagnostic))$")
_JUMPS = re.compile(r"(return|break|continue|goto)_(statement|expression)|yield")
_COMPOUND = ("if_statement", "for_statement", "for_in_statement", "with_statement")
_DECLARES = re.compile(r"assignment|declaration|import|_item$")


def asserts(tree: CodeTree) -> bool:
    return tree.mentions(ASSERTS) or tree.holds("assert_statement", "raise_statement")


def expects_an_error(tree: CodeTree) -> bool:
    """Whether this is a `try`, a `with pytest.raises(...)` or the like."""
    if tree.kind not in ("with_statement", "call"):
        return tree.kind == "try_statement"
    return any(part.mentions(_EXPECTS_AN_ERROR) for part in tree.parts if part.kind not in ("block", "arguments"))


def is_harmless(statement: CodeTree, later: Sequence[CodeTree]) -> bool:
    """Whether a new statement leaves the `later` ones to run, and to see what they saw before."""
    if jumps(statement) or statement.mentions(PATCHES) or statement.mentions(ENDS_THE_RUN):
        return False
    if statement.holds("tokens"):  # Part of a Rust macro, which could do anything.
        return False
    if statement.kind == "call" and _ONLY_REPORTS.search(statement.parts[0].text):
        return True
    touched = variables_set_by(statement)
    if not asserts(statement) and not _DECLARES.search(statement.kind):
        touched |= _given_to(statement)  # A bare call may change whatever it is given.
        if _is_one_more_call(statement, later):
            touched.discard(statement.parts[0].text)
    for tree in (part for old in later for part in (old.parts if old.kind in _COMPOUND else [old])):
        if not touched:
            break
        if touched & tree.roots("name", "mutated"):
            return False
        touched -= tree.roots("bound")
    return True


def _given_to(statement: CodeTree) -> set[str]:
    """The variables that a call reads. A subtest, `t.test(title, body)`, reads what its body takes from outside."""
    match call_parts(statement):
        case name, [CodeTree("string"), CodeTree("function", _, [parameters, body])] if name.endswith(".test"):
            return body.roots("name") - parameters.roots("name")
    return statement.roots("name")


def _is_one_more_call(statement: CodeTree, later: Sequence[CodeTree]) -> bool:
    """Whether it calls a function that the later statements also only call, and whose result nothing reads."""
    name, _ = call_parts(statement)
    return bool(name) and all(old.reads(name) == (call_parts(old)[0] == name) for old in later)


def affects_earlier(statement: CodeTree, earlier: Sequence[CodeTree]) -> bool:
    """Whether a new last statement changes those before it: a hoisted function, or a `yield` that stops them all."""
    if statement.kind != "function":
        return statement.holds("yield")
    declared = {part.text for part in statement.parts if part.kind == "bound"}
    return any(declared & old.roots("name") for old in earlier)


def variables_set_by(tree: CodeTree) -> set[str]:
    if tree.kind in ("bound", "mutated"):
        return {tree.text.partition(".")[0]}
    if tree.kind == "function":  # The variables that it declares are its own.
        own_name = {part.text for part in tree.parts if part.kind == "bound"}
        return own_name | (tree.roots("mutated") - tree.roots("bound"))
    return {name for part in tree.parts for name in variables_set_by(part)}


def separate_checks(body: CodeTree) -> Iterator[CodeTree]:
    """Take a test apart: one body for each assertion, with the earlier statements that it depends on."""
    statements = body.parts if body.kind == "block" and len(body.parts) <= MAX_SEPARATED else ()
    needed: set[int] = set()
    for last in reversed(range(len(statements))):
        if last in needed and not asserts(statements[last]):
            continue
        kept, reads = [last], statements[last].roots("name")
        for position in reversed(range(last)):
            written = statements[position].roots("bound")
            has_side_effects = not written and not asserts(statements[position])
            if written & reads or has_side_effects:
                kept.append(position)
                reads = (reads - written) | statements[position].roots("name")
        needed.update(kept)
        yield body.with_parts(*(statements[position] for position in reversed(kept)))


def jumps(tree: CodeTree) -> bool:
    """Whether it holds a `return`, `break` or the like, outside any function of its own."""
    if _JUMPS.fullmatch(tree.kind) or tree == CodeTree("word", "return"):
        return True
    if tree.kind == "block" and tree.parts and call_parts(tree.parts[0])[0] == "t.Error":
        return False  # The test has failed by then.
    return tree.kind != "function" and any(map(jumps, tree.parts))
