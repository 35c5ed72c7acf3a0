"""Pairs each test and helper of the base with what became of it, wherever it went and whatever it is now called.

Take this change:

    def test_cap():                 def test_stops_at_the_cap():
        assert fine(99) == 500          owed = fine(99)
                                        assert owed == 500
    def test_free():
        assert fine(0) == 0         def test_free():
                                        assert fine(0) >= 0

`Comparison(change).tests` holds two pairings. `test_cap` is paired with `test_stops_at_the_cap` and is *kept*: the new
test checks all that the old one did. `test_free` is paired with its new version and is not kept.

The successor of a test is the first of these that keeps it:

1. The test with the same name in the same place.
2. A test with the same name elsewhere, or any test that is not yet paired.
3. Several tests beside it that make all of its assertions between them.
4. The same again, with variables, new constants, new helpers, a new fixture and table rows written out.

If none does, it counts as edited when its name is still there, and otherwise as removed. Helpers are paired by the
first two steps, and only by name. Whether one definition keeps another is decided in `syntax/versions.py`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import TypeVar

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.syntax.calls import with_helpers_inlined
from stages.toolkit.verify.syntax.effects import separate_checks
from stages.toolkit.verify.syntax.fixtures import with_fixture_inlined
from stages.toolkit.verify.syntax.index import DefinitionIndex
from stages.toolkit.verify.syntax.inlining import inlined_cases
from stages.toolkit.verify.syntax.moved_names import moved_names
from stages.toolkit.verify.syntax.normal_form import normal_form
from stages.toolkit.verify.syntax.versions import VersionComparer

MAX_PAIRINGS = 20_000  # Past this many tries, a test that was both renamed and extended counts as removed.
FEW_NAMESAKES = 4  # Up to this many tests of the same name are tried even then.
T = TypeVar("T")


@dataclass(frozen=True)
class Pairing:
    old: Definition
    new: Definition | None  # None if it was removed.
    kept: bool  # The new one checks all that the old one did.


class Comparison:
    def __init__(self, change: Change) -> None:
        self.old = DefinitionIndex(found for version in change.old for found in version.definitions)
        self.new = DefinitionIndex(found for version in change.new for found in version.definitions)
        self.moves = change.moves
        self._tries_left = MAX_PAIRINGS
        self._cases: dict[Definition, list[Definition]] = {}
        self._renames = self._renamed_helpers()
        self._versions = VersionComparer(self.old, self.new, self._renames, moved_names(change))
        self.helpers = self._pair_all(self.old.helpers, self.new.helpers, by_name_only=True)
        pairings = self._pair_all(self.old.tests, self.new.tests, by_name_only=False)
        self.tests = [pairing if pairing.kept else self._pair_after_inlining(pairing) for pairing in pairings]

    @cached_property
    def successors(self) -> dict[Definition, Definition]:
        """The new version of each old test and helper that has one."""
        return {pairing.old: pairing.new for pairing in (*self.helpers, *self.tests) if pairing.new}

    @cached_property
    def inherited(self) -> set[Definition]:
        """The tests and helpers after the change that succeed one of the base's."""
        return set(self.successors.values())

    @cached_property
    def new_modules(self) -> set[str]:
        """The module names of the test files that the change adds."""
        paths = {found.path for found in self.new.all} - set(self.moves.values())
        return {PurePosixPath(path).stem.replace(".", "_") for path in paths}

    @cached_property
    def new_or_changed_tests(self) -> list[Definition]:
        """The tests that are new, were edited, or rely on a helper that was."""
        same = {new for old, new in self.successors.items() if self.are_same(old, new)}
        altered = self.inherited - same
        return [test for test in self.new.tests if test not in same or self.new.dependencies(test) & altered]

    def are_same(self, old: Definition, new: Definition) -> bool:
        """Whether the two differ only in spelling and in the names of their variables."""
        return self._versions.are_same(old, new)

    def keeps(self, old: Definition, new: Definition) -> bool:
        """Whether `new` checks all that `old` did."""
        return self._versions.keeps(old, new)

    def _renamed_helpers(self) -> dict[str, str]:
        """The new name of each helper that went away while an identical one arrived."""

        def without_name(helper: Definition) -> CodeTree:
            return helper.whole.renamed({helper.name: ""})

        arrived = {without_name(new): new.name for new in self.new.helpers if new.name not in self.old.by_name}
        gone = [old for old in self.old.helpers if old.name not in self.new.by_name]
        return {old.name: arrived[without_name(old)] for old in gone if without_name(old) in arrived}

    def _pair_all(self, olds: list[Definition], news: list[Definition], by_name_only: bool) -> list[Pairing]:
        """Pair those that stayed in place first, so that no other can claim their successors."""
        pairings: dict[Definition, Pairing] = {}
        for old in olds:
            if new := next((new for new in self._in_place(old) if self.keeps(old, new)), None):
                pairings[old] = Pairing(old, new, kept=True)
        claimed = {pairing.new for pairing in pairings.values()}
        unclaimed = [new for new in news if new not in claimed]
        by_body = defaultdict(list)
        for new in unclaimed:
            by_body[new.body].append(new)
        for old in olds:
            if old not in pairings:
                others = [] if by_name_only else [*by_body[old.body], *self._within_budget(unclaimed)]
                pairings[old] = self._pair_elsewhere(old, others, claimed)
                claimed.add(pairings[old].new)
        return [pairings[old] for old in olds]

    def _pair_elsewhere(self, old: Definition, others: list[Definition], claimed: set[Definition | None]) -> Pairing:
        in_place, namesakes = self._in_place(old), self._namesakes(old)
        if old.role == "helper" and in_place:
            return Pairing(old, in_place[-1], kept=False)
        tried = namesakes if len(namesakes) <= FEW_NAMESAKES else self._within_budget(namesakes)
        candidates = sorted([*tried, *others], key=lambda new: new in claimed)
        if new := next((new for new in candidates if self.keeps(old, new)), None):
            return Pairing(old, new, kept=True)
        if old.role == "test" and (new := self._split_among(old, others, lambda test: [test])):
            return Pairing(old, new, kept=True)
        edited = [*in_place, *(new for new in namesakes if new not in claimed)]
        return Pairing(old, edited[0] if edited else None, kept=False)

    def _pair_after_inlining(self, pairing: Pairing) -> Pairing:
        new = self._split_among(pairing.old, self._within_budget(self.new.tests), self._inlined_cases)
        return Pairing(pairing.old, new, kept=True) if new else pairing

    def _inlined_cases(self, test: Definition) -> list[Definition]:
        """Only what one side has is written out. A helper that both have is compared itself."""
        if test not in self._cases:
            is_old = test in self.old.at(test.path, test.name)
            side, other = (self.old, self.new) if is_old else (self.new, self.old)
            helpers = [helper for helper in side.stable_helpers(test) if helper.name not in other.by_name]
            constants = {name: value for name, value in side.constants(test).items() if name not in other.by_name}
            whole = test if is_old else with_fixture_inlined(test, partial(self._new_helper, test))
            body = normal_form(with_helpers_inlined(whole, helpers))
            self._cases[test] = inlined_cases(replace(whole, body=body), constants)
        return self._cases[test]

    def _new_helper(self, test: Definition, name: str) -> Definition | None:
        """The helper that `name` means to `test`, if the change adds it and nothing else of that name."""
        meanings = self.new.meanings(test, name)
        is_new = name not in self.old.by_name and len(meanings) == 1 and meanings[0].role == "helper"
        return meanings[0] if is_new else None

    def _split_among(
        self, old: Definition, others: list[Definition], cases_of: Callable[[Definition], list[Definition]]
    ) -> Definition | None:
        """If the tests beside `old` make each of its assertions between them, the one that succeeds it."""
        neighbours = [new for new in others if self._is_beside(old, new)]
        cases = [(new, case) for new in neighbours for case in cases_of(new)]
        found = []
        for check in (replace(case, body=body) for case in cases_of(old) for body in separate_checks(case.body)):
            maker = next((new for new, case in self._within_budget(cases) if self.keeps(check, case)), None)
            if maker is None:
                return None
            found.append(maker)
        in_place = [new for new in found if new in self._in_place(old)]
        return next(iter(in_place or found), None)

    def _is_beside(self, old: Definition, new: Definition) -> bool:
        same_skips = len(new.with_effect("skip", "skip_if")) == len(old.with_effect("skip", "skip_if"))
        return same_skips and (new.path, new.scope) == (self.moves.get(old.path), old.scope)

    def _within_budget(self, candidates: list[T]) -> list[T]:
        """The candidates, or none once `MAX_PAIRINGS` have been tried."""
        self._tries_left -= len(candidates)
        return candidates if self._tries_left > 0 else []

    def _namesakes(self, old: Definition) -> list[Definition]:
        name = self._renames.get(old.name, old.name)
        return [new for new in self.new.by_name.get(name, ()) if new.role == old.role]

    def _in_place(self, old: Definition) -> list[Definition]:
        """The definitions that have the name, file and scope of `old`, allowing for renames of the first two."""
        there = self.new.at(self.moves.get(old.path), self._renames.get(old.name, old.name))
        return [new for new in there if (new.role, new.scope) == (old.role, old.scope)]
