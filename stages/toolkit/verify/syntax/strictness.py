"""Decides whether new code checks all that old code did.

The two trees are walked side by side. The new one may have more rows in a table, more statements in a block if they
are harmless (`effects.py`), and stricter assertions (`assertions.py`). Any other difference is an edit.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.verify.syntax.assertions import is_stricter
from stages.toolkit.verify.syntax.effects import affects_earlier, expects_an_error, is_harmless

_DECLARATIONS = ("assignment", "declaration", "short_var_declaration", "assignment_statement")


@dataclass(frozen=True)
class Strictness:
    tables: frozenset[str] = frozenset()  # The variables that tests take their cases from, which may gain rows.

    def keeps_body(self, old: CodeTree, new: CodeTree) -> bool:
        """Like `keeps`, for a whole test. Nothing runs after it, so almost anything may be added at its end."""
        if old.kind == new.kind == "block":
            return self._keeps_statements(old.parts, new.parts, later=(), may_append=True)
        return self.keeps(old, new)

    def keeps(self, old: CodeTree, new: CodeTree, are_rows: bool = False, later: Sequence[CodeTree] = ()) -> bool:
        """Whether `new` checks all that `old` did, and does not disturb the old code that runs `later`."""
        if old == new or is_stricter(old, new):
            return True
        if _only_keeps_the_result(old, new, later):
            return True
        if old.kind == new.kind == "with_statement":
            taken = CodeTree("block", parts=(old, *later)).roots("name", "bound", "mutated")
            new = _without_new_aliases(new, taken)
        if (old.kind, old.text) != (new.kind, new.text):
            return False
        if old.kind == "block":
            return self._keeps_statements(old.parts, new.parts, later, may_append=False, returns_rows=are_rows)
        if (old.kind == "list" and are_rows) or old.kind == "field_declaration_list":
            return not Counter(old.parts) - Counter(new.parts)
        if len(old.parts) != len(new.parts):
            return False
        if expects_an_error(old) and _blocks(old) != _blocks(new):
            return False  # Any statement added there could be the one that raises.
        are_rows = (are_rows and "operator" not in old.kind) or old.kind == "rows" or self._sets_a_table(old)
        return all(self.keeps(a, b, are_rows, later) for a, b in zip(old.parts, new.parts, strict=True))

    def _sets_a_table(self, tree: CodeTree) -> bool:
        return any(part.kind == "bound" and part.text in self.tables for part in tree.parts)

    def _keeps_statements(
        self,
        old: Sequence[CodeTree],
        new: Sequence[CodeTree],
        later: Sequence[CodeTree],
        may_append: bool,
        returns_rows: bool = False,
    ) -> bool:
        """Whether every old statement is still there, in order, with only harmless ones between them."""
        matched = 0
        for statement in new:
            are_rows = returns_rows and statement.kind == "return_statement"
            if matched < len(old) and self.keeps(old[matched], statement, are_rows, (*old[matched + 1 :], *later)):
                matched += 1
            elif matched == len(old) and may_append:
                if affects_earlier(statement, old):
                    return False
            elif not is_harmless(statement, (*old[matched:], *later)) or affects_earlier(statement, old[:matched]):
                return False
        return matched == len(old)


def _only_keeps_the_result(old: CodeTree, new: CodeTree, later: Sequence[CodeTree]) -> bool:
    """`f()` or `_ = f()` became `result = f()`, for a new assertion to look at."""
    if old == CodeTree("bound", "_") and new.kind == "bound":
        target = new
    elif old.kind == "call" and new.kind in _DECLARATIONS:
        assignment = new.parts[0] if new.kind == "declaration" and len(new.parts) == 1 else new
        if assignment.parts[-1] != old or assignment.parts[0].holds("mutated"):
            return False
        target = assignment.parts[0]
    else:
        return False
    return is_harmless(CodeTree("declaration", parts=(target,)), later)


def _without_new_aliases(tree: CodeTree, taken: set[str]) -> CodeTree:
    """`with raises(E) as caught` does what `with raises(E)` did, unless `caught` meant something already."""
    if tree.kind == "as_pattern" and not tree.parts[-1].roots("bound", "mutated") & taken:
        return tree.parts[0]
    if tree.kind in ("with_statement", "with_clause", "with_item"):
        return tree.with_parts(*(_without_new_aliases(part, taken) for part in tree.parts))
    return tree


def _blocks(tree: CodeTree) -> list[CodeTree]:
    return [inner for inner in tree.walk() if inner.kind == "block"]
