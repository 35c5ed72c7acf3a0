"""Compares two versions of one test, helper or piece of automatic code."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.syntax.nodes import call, call_parts, keyword_of
from stages.toolkit.verify.syntax.blocks import without_added_blocks
from stages.toolkit.verify.syntax.calls import FunctionCode, free_names, is_async
from stages.toolkit.verify.syntax.index import DefinitionIndex
from stages.toolkit.verify.syntax.moved_names import with_old_names
from stages.toolkit.verify.syntax.normal_form import normal_form
from stages.toolkit.verify.syntax.strictness import Strictness
from stages.toolkit.verify.syntax.variables import (
    local_numbers,
    with_numbered_parameters,
    without_local_imports,
    without_unused_variables,
)


@dataclass(frozen=True)
class Reading:
    """A definition in normal form, with its variables named in one particular way."""

    body: CodeTree
    modifiers: tuple[CodeTree, ...]
    altering: tuple[CodeTree, ...]  # Those of the modifiers that alter what it checks.


class VersionComparer:
    """Tries two definitions under four readings: with imports by short or full name, and locals by name or number."""

    def __init__(
        self, old: DefinitionIndex, new: DefinitionIndex, renames: Mapping[str, str], moved: Mapping[str, str]
    ) -> None:
        self._old, self._new = old, new
        self._renames = renames  # The new name of each renamed helper.
        self._moved = moved  # The old full name of each class or function that the product moved.
        rows = (tree for found in old.all for tree in found.whole.walk() if tree.kind == "rows")
        self._strictness = Strictness(tables=frozenset(name for tree in rows for name in tree.roots("name")))
        self._readings: dict[tuple[Definition, bool, bool], Reading] = {}
        self._prepared: dict[Definition, CodeTree] = {}
        self._extended = self._helpers_with_new_parameters()

    def are_same(self, old: Definition, new: Definition) -> bool:
        return self._are_identical(old, new) or any(before == after for before, after in self._readings_of(old, new))

    def keeps(self, old: Definition, new: Definition) -> bool:
        """Whether `new` checks all that `old` did."""
        if old.role == "helper" and is_async(new) and not is_async(old):
            return False
        if self._are_identical(old, new):
            return True
        if self._extended.get(new.name) == (old, new):
            return self._keeps_for_old_callers(old, new)
        if not self._keeps_fixtures(old, new):
            return False
        if self._keeps_code(old, new):
            return True
        return old.role == "automatic" and self._keeps_code(old, without_added_blocks(old, new))

    def _are_identical(self, old: Definition, new: Definition) -> bool:
        """The usual case, which needs no normal form."""
        is_same_code = (old.whole, old.signature, old.parameters) == (new.whole, new.signature, new.parameters)
        return is_same_code and not old.uses & self._renames.keys()

    def _keeps_code(self, old: Definition, new: Definition) -> bool:
        return any(
            self._keeps_modifiers(before, after) and self._keeps_body(old, before.body, after.body)
            for before, after in self._readings_of(old, new)
        )

    def _keeps_body(self, old: Definition, before: CodeTree, after: CodeTree) -> bool:
        if any("should_panic" in modifier.text for modifier in old.modifiers):
            return before == after
        if old.role == "helper" and old.name in self._strictness.tables:
            return self._strictness.keeps(before, after, are_rows=True)
        if old.role == "automatic":  # The tests that follow it read what it sets.
            prepared = [CodeTree("name", name) for name in before.roots("bound")]
            return self._strictness.keeps(before, after, later=prepared)
        return self._strictness.keeps_body(before, after)

    def _keeps_fixtures(self, old: Definition, new: Definition) -> bool:
        """A fixture may be added for new statements to use, but not for what it does to the old ones."""
        if FunctionCode.of_helper(old) and FunctionCode.of_helper(new):
            return True  # Their parameters are no fixtures, and are compared with their bodies.
        added = set(new.parameters) - {self._renames.get(name, name) for name in old.parameters}
        return not added or added <= new.body.roots("name") - old.body.roots("name")

    def _keeps_modifiers(self, before: Reading, after: Reading) -> bool:
        keeps = self._strictness.keeps
        none_lost = all(any(keeps(old, new) for new in after.altering) for old in before.altering)
        added = [new for new in after.altering if not any(keeps(old, new) for old in before.altering)]
        has_rows = any(old.kind == "row" for old in before.altering)  # Rust writes each row as an attribute.
        return none_lost and all(has_rows and new.kind == "row" for new in added)

    def _readings_of(self, old: Definition, new: Definition) -> Iterator[tuple[Reading, Reading]]:
        for numbered, full_names in product((False, True), repeat=2):
            yield (
                self._reading(old, self._old, numbered, full_names),
                self._reading(new, self._new, numbered, full_names),
            )

    def _reading(self, found: Definition, side: DefinitionIndex, numbered: bool, full_names: bool) -> Reading:
        key = (found, numbered, full_names)
        if key not in self._readings:
            body = self._prepared_body(found, side)
            names = dict(self._renames) if side is self._old else {}
            if full_names:
                local = body.roots("bound")
                names |= {name: full for name, full in side.imports[found.path].items() if name not in local}
            if numbered:
                shared = side.shared_variables(found.path) if found.role == "automatic" else set()
                names |= {name: number for name, number in local_numbers(body).items() if name not in shared}
            modifiers = [normal_form(modifier.tree.renamed(names)) for modifier in found.modifiers]
            altering = [tree for tree, each in zip(modifiers, found.modifiers, strict=True) if each.effect == "alter"]
            body = with_old_names(body.renamed(names), self._moved)
            self._readings[key] = Reading(normal_form(body), tuple(modifiers), tuple(altering))
        return self._readings[key]

    def _prepared_body(self, found: Definition, side: DefinitionIndex) -> CodeTree:
        """The part of the work that all four readings share."""
        if found not in self._prepared:
            function = FunctionCode.of_helper(found)
            body = function.as_tree() if function else found.body
            if side is self._new:
                body = self._without_new_arguments(found, body)
            if found.role == "test":
                body = without_unused_variables(body, found.source)
            self._prepared[found] = with_numbered_parameters(without_local_imports(body))
        return self._prepared[found]

    def _helpers_with_new_parameters(self) -> dict[str, tuple[Definition, Definition]]:
        """By name: both versions of each helper function that has more parameters than it had."""
        found = {}
        for name in self._old.by_name.keys() & self._new.by_name.keys():
            olds, news = ([d for d in side.by_name[name] if d.role == "helper"] for side in (self._old, self._new))
            if len(olds) == len(news) == 1:
                before, after = FunctionCode.of_helper(olds[0]), FunctionCode.of_helper(news[0])
                if before and after and len(after.parameters) > len(before.parameters):
                    found[name] = (olds[0], news[0])
        return found

    def _keeps_for_old_callers(self, old: Definition, new: Definition) -> bool:
        """Whether a helper with new parameters does what it did for the callers that it had.

        If the parameters have defaults, those must do. If not, every caller had to change. Each is then compared
        itself, so it is enough that one of them shows how.
        """
        before, after = FunctionCode.of_helper(old), FunctionCode.of_helper(new)
        assert before and after
        if after.values_for((), first=len(before.parameters)) is not None:
            return self._acts_as_before(new.name, arguments=())
        calls = (call_parts(tree) for caller in self._new.all for tree in caller.body.walk())
        return any(self._acts_as_before(name, arguments) for name, arguments in calls if name == new.name)

    def _acts_as_before(self, name: str, arguments: tuple[CodeTree, ...]) -> bool:
        """Whether a helper with new parameters, called with these arguments, checks all that its old version did."""
        old, new = self._extended[name]
        before, after = FunctionCode.of_helper(old), FunctionCode.of_helper(new)
        assert before and after
        values = after.values_for(arguments, first=len(before.parameters))
        body = None if values is None else after.body_with(values)
        if body is None:
            return False
        signature, _ = FunctionCode(after.parameters[: len(before.parameters)], body).as_tree().parts
        return self._keeps_code(old, replace(new, signature=signature, body=body))

    def _without_new_arguments(self, caller: Definition, body: CodeTree) -> CodeTree:
        """Drop the arguments for a helper's new parameters, wherever they make it act as it did before."""
        if not self._extended or caller.name in self._extended:
            return body
        local = caller.body.roots("bound", "mutated") | set(caller.parameters)

        def as_before(tree: CodeTree) -> CodeTree:
            name, arguments = call_parts(tree)
            function = FunctionCode.of_helper(self._extended[name][0]) if name in self._extended else None
            if function is None:
                return tree
            old_names = {parameter.name for parameter in function.parameters}
            kept, dropped = [], []
            for position, argument in enumerate(arguments):
                keyword = keyword_of(argument)
                if keyword in old_names if keyword else position < len(function.parameters):
                    kept.append(argument)
                else:
                    dropped.append(argument.parts[-1] if keyword else argument)
            if not dropped or any(free_names(argument) & local for argument in dropped):
                return tree
            return call(name, *kept) if self._acts_as_before(name, arguments) else tree

        return body.rewritten(as_before)
