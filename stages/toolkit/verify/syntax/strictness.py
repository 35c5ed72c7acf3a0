"""Whether new code checks all that old code did: it may gain rows and assertions, and nothing that defuses them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stages.toolkit.syntax.code_tree import CodeTree

MAX_SEPARATED = 200
ASSERTS = re.compile(
    r"(?i)(^|\.)_?(assert|expect|should|check|verify|must|require\.|raises|warns|fail|panic|throws|rejects)"
    r"|^(t|b|tb)\.(error|fatal|is|not|true|false|like|snapshot)|(^|\.)(ok|match|\w*equal)$"
)
EXPECTS_AN_ERROR = re.compile(r"(?i)raises|warns|throws?|rejects|panics|catch_unwind")
PATCHES = re.compile(
    r"(?i)(^|\.)(\w*setattr|delattr|patch|(do)?mock(module|implementation\w*|returnvalue\w*)?|spyOn|stub(global)?"
    r"|exec|eval|globals|locals|recover|defineProperty|set_?hook|setitem|__dict__|__code__)($|\.)"
    r"|^sys\.modules|^Object\.assign|^expect\.(extend|addEqualityTesters)"
)
ENDS_THE_RUN = re.compile(r"(?i)(^|\.)(_?exit|reallyExit|abort|goexit|SystemExit)$|^(\w+\.)?(skip\w*|xfail|todo|done)$")
_ONLY_REPORTS = re.compile(r"^(print|println|dbg|console\.\w+|\w+\.(Logf?|Helper|Parallel|diagnostic))$")
_LEAVES = re.compile(r"(return|break|continue|goto)_(statement|expression)|yield")
_COMPOUND = ("if_statement", "for_statement", "for_in_statement", "with_statement")
_OPENS = re.compile(r"(^|\.)(open|read_text|write_text)$")
_STRICTER = {("assert.equal", "assert.strictEqual"), ("assert.deepEqual", "assert.deepStrictEqual")}
_IN_STRICT_MODE = {
    "equal": "strictEqual",
    "notEqual": "notStrictEqual",
    "deepEqual": "deepStrictEqual",
    "notDeepEqual": "notDeepStrictEqual",
}
_DECLARES = re.compile(r"assignment|declaration|import|_item$")


@dataclass(frozen=True)
class Strictness:
    """`tables` are the names that a test takes its cases from, which may therefore gain rows."""

    tables: frozenset[str] = frozenset()

    def of_body(self, old: CodeTree, new: CodeTree) -> bool:
        if old.kind == new.kind == "block":
            return self._statements(old.parts, new.parts, after=(), open_ended=True)
        return self.of(old, new)

    def of(self, old: CodeTree, new: CodeTree, rows: bool = False, after: Sequence[CodeTree] = ()) -> bool:
        """`after` is the old code that runs later, and must not be disturbed."""
        if old == new or _only_changes_sides(old, new):
            return True
        if old.kind == new.kind == "name" and _is_as_strict(old.text, new.text):
            return True
        if old.kind == new.kind == "with_statement":
            new = _without_new_aliases(new, CodeTree("block", parts=(old, *after)).roots("name", "bound", "mutated"))
        if (old.kind, old.text) != (new.kind, new.text):
            return False
        if old.kind == "block":
            return self._statements(old.parts, new.parts, after, open_ended=False)
        if old.kind == "list" and rows:
            return not Counter(old.parts) - Counter(new.parts)
        if old.kind == "call" and (_only_says_more(old, new) or _only_names_the_encoding(old, new)):
            return True
        if len(old.parts) != len(new.parts):
            return False
        if _expects_an_error(old) and _blocks(old) != _blocks(new):
            return False  # Any statement added there could raise it.
        rows = (rows and "operator" not in old.kind) or old.kind == "rows" or self._fills_a_table(old)
        return all(self.of(a, b, rows, after) for a, b in zip(old.parts, new.parts, strict=True))

    def _fills_a_table(self, tree: CodeTree) -> bool:
        return any(part.kind == "bound" and part.text in self.tables for part in tree.parts)

    def _statements(
        self, old: Sequence[CodeTree], new: Sequence[CodeTree], after: Sequence[CodeTree], open_ended: bool
    ) -> bool:
        at = 0
        for statement in new:
            if at < len(old) and (old[at] == statement or self.of(old[at], statement, after=(*old[at + 1 :], *after))):
                at += 1
            elif at == len(old) and open_ended:
                if _reaches_back(statement, old):
                    return False
            elif not _is_harmless(statement, (*old[at:], *after)):
                return False
        return at == len(old)


def separate_checks(body: CodeTree) -> Iterator[CodeTree]:
    """Each assertion of a body, with the earlier statements that it depends on."""
    statements = body.parts if body.kind == "block" and len(body.parts) <= MAX_SEPARATED else ()
    needed: set[int] = set()
    for last in reversed(range(len(statements))):
        if last in needed and not asserts(statements[last]):
            continue
        kept, reads = [last], statements[last].roots("name")
        for at in reversed(range(last)):
            written = statements[at].roots("bound")
            if written & reads or not (written or asserts(statements[at])):
                kept.append(at)
                reads = (reads - written) | statements[at].roots("name")
        needed.update(kept)
        yield body._replace(parts=tuple(statements[at] for at in reversed(kept)))


def asserts(tree: CodeTree) -> bool:
    return tree.mentions(ASSERTS) or any(inner.kind in ("assert_statement", "raise_statement") for inner in tree.walk())


def _only_says_more(old: CodeTree, new: CodeTree) -> bool:
    """An assertion gained a message to show, or one to expect."""
    before, after = old.parts[-1].parts, new.parts[-1].parts
    same = (
        old.parts[:-1] == new.parts[:-1]
        or new.parts[0].text.replace("RaisesRegex", "Raises") == old.parts[0].text != ""
    )
    if not same or after[:-1] != before or not after or not asserts(old.parts[0]) or not _is_harmless(after[-1], ()):
        return False
    is_text = after[-1].kind in ("string", "template_string") and not _written(after[-1])
    return is_text or after[-1].parts[:1] in ((CodeTree("key", "match"),), (CodeTree("key", "msg"),))


def _only_names_the_encoding(old: CodeTree, new: CodeTree) -> bool:
    before, after = old.parts[-1].parts, new.parts[-1].parts
    named = bool(after) and after[-1].parts[:1] == (CodeTree("key", "encoding"),)
    return named and old.parts[:-1] == new.parts[:-1] and after[:-1] == before and old.parts[0].mentions(_OPENS)


def _only_changes_sides(old: CodeTree, new: CodeTree) -> bool:
    symmetric = len(old.parts) == 3 and old.parts[1].kind == "word" and old.parts[1].text in ("==", "!=", "===", "!==")
    return symmetric and old.parts == new.parts[::-1]


def _is_as_strict(old: str, new: str) -> bool:
    """Under `node:assert/strict`, `equal` is another name for `strictEqual`."""
    before, after = (
        re.sub(r"^assert[/.]strict\.(\w+)$", lambda match: f"assert.{_IN_STRICT_MODE.get(match[1], match[1])}", name)
        for name in (old, new)
    )
    return before == after or (before, after) in _STRICTER


def _without_new_aliases(tree: CodeTree, taken: set[str]) -> CodeTree:
    """`with raises(E) as caught` does what `with raises(E)` did, unless `caught` meant something already."""
    if tree.kind == "as_pattern" and not tree.parts[-1].roots("bound", "mutated") & taken:
        return tree.parts[0]
    if tree.kind in ("with_statement", "with_clause", "with_item"):
        return tree._replace(parts=tuple(_without_new_aliases(part, taken) for part in tree.parts))
    return tree


def _expects_an_error(tree: CodeTree) -> bool:
    heading = [part for part in tree.parts if part.kind not in ("block", "arguments")]
    return tree.kind == "try_statement" or (
        tree.kind in ("with_statement", "call") and any(part.mentions(EXPECTS_AN_ERROR) for part in heading)
    )


def _blocks(tree: CodeTree) -> list[CodeTree]:
    return [inner for inner in tree.walk() if inner.kind == "block"]


def _reaches_back(statement: CodeTree, old: Sequence[CodeTree]) -> bool:
    """A function is hoisted over earlier calls, and a `yield` keeps the whole body from running."""
    if statement.kind != "function" and any(inner.kind == "yield" for inner in statement.walk()):
        return True
    declared = {part.text for part in statement.parts if part.kind == "bound" and statement.kind == "function"}
    return any(declared & earlier.roots("name") for earlier in old)


def _is_harmless(statement: CodeTree, later: Sequence[CodeTree]) -> bool:
    if _leaves(statement) or statement.mentions(PATCHES) or statement.mentions(ENDS_THE_RUN):
        return False
    if statement.kind == "call" and _ONLY_REPORTS.search(statement.parts[0].text):
        return True
    touched = _written(statement)
    if not asserts(statement) and not _DECLARES.search(statement.kind):
        touched |= statement.roots("name")
    for tree in (part for old in later for part in (old.parts if old.kind in _COMPOUND else [old])):
        if not touched:
            break
        if touched & tree.roots("name", "mutated"):
            return False
        touched -= tree.roots("bound")
    return True


def _written(tree: CodeTree) -> set[str]:
    if tree.kind in ("bound", "mutated"):
        return {tree.text.partition(".")[0]}
    if tree.kind == "function":  # What it declares is its own.
        own = {part.text for part in tree.parts if part.kind == "bound"}
        return own | (tree.roots("mutated") - tree.roots("bound"))
    return {name for part in tree.parts for name in _written(part)}


def _leaves(tree: CodeTree) -> bool:
    return bool(_LEAVES.fullmatch(tree.kind)) or (tree.kind != "function" and any(map(_leaves, tree.parts)))
