"""Pairs each test and helper of the base with what became of it, wherever it went and whatever it is called."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition, Modifier
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.syntax.inlining import assigned, plain_cases
from stages.toolkit.verify.syntax.strictness import Strictness, separate_checks

MAX_PAIRINGS = 20_000  # Past this many tries, a test that was renamed and also grew counts as removed.
FEW_NAMESAKES = 4  # These are always tried.
T = TypeVar("T")


class DefinitionIndex:
    """The definitions in the changed files, before or after."""

    def __init__(self, versions: Iterable[FileVersion]) -> None:
        self.all = [definition for version in versions for definition in version.definitions]
        self.tests = [definition for definition in self.all if definition.role == "test"]
        self.helpers = [definition for definition in self.all if definition.role == "helper"]
        self.by_name: dict[str, list[Definition]] = defaultdict(list)
        self.by_path: dict[str, list[Definition]] = defaultdict(list)
        self._by_place: dict[tuple[str | None, str], list[Definition]] = defaultdict(list)
        self._origins: dict[str, dict[str, str]] = defaultdict(dict)
        for definition in self.all:
            self.by_name[definition.name].append(definition)
            self.by_path[definition.path].append(definition)
            self._by_place[definition.path, definition.name].append(definition)
            if definition.role == "import":
                self._origins[definition.path][definition.name] = definition.body.text

    def at(self, path: str | None, name: str) -> list[Definition]:
        return self._by_place.get((path, name), [])

    def meanings(self, user: Definition, name: str) -> list[Definition]:
        """What `name` can stand for where `user` is."""
        return [found for found in self.at(user.path, name) if found.role != "test" and user.sees(found)]

    def reach(self, user: Definition) -> set[Definition]:
        """The imports and helpers that `user` relies on, directly or through each other."""
        reached: set[Definition] = set()
        waiting = [user]
        while waiting:
            current = waiting.pop()
            found = {meaning for name in current.uses for meaning in self.meanings(current, name)} - reached
            reached |= found
            waiting.extend(found)
        return reached

    def constants(self, user: Definition) -> dict[str, CodeTree]:
        """The values of the names that `user` reads, where they are set once and no hook or bare statement is near."""
        found = (meaning for name in user.uses - self._unsteady for meaning in self.meanings(user, name))
        return dict(filter(None, (assigned(meaning.body) for meaning in found if not meaning.modifiers)))

    @cached_property
    def _unsteady(self) -> set[str]:
        written = Counter(
            (found.path, name)
            for found in self.all
            for name in found.body.roots("bound", "mutated") | (set() if found.role == "test" else {found.name})
        )
        hooked = {name for found in self.all if found.role == "hook" for name in found.uses}
        return hooked | {name for (_, name), count in written.items() if count > 1}

    def canonical_names(self, user: Definition) -> dict[str, str]:
        """Imports by their full names, and local variables by their order."""
        local = [tree.text for tree in user.body.walk() if tree.kind == "bound"]
        return self._origins[user.path] | {name: f"${at}" for at, name in enumerate(dict.fromkeys(local))}


@dataclass(frozen=True)
class Pairing:
    old: Definition
    new: Definition | None  # None if it was removed
    kept: bool  # it still checks all that it did


class Comparison:
    def __init__(self, change: Change) -> None:
        self.old, self.new = DefinitionIndex(change.old), DefinitionIndex(change.new)
        self._moves = change.moves
        self._pairings_left = MAX_PAIRINGS
        rows = (tree for found in self.old.all for tree in found.whole.walk() if tree.kind == "rows")
        self._strictness = Strictness(frozenset(name for tree in rows for name in tree.roots("name")))
        self.renames = self._renamed_helpers()
        self.helpers = self._pairings(self.old.helpers, self.new.helpers, anywhere=False)
        self._cases: dict[Definition, list[Definition]] = {}
        pairings = self._pairings(self.old.tests, self.new.tests, anywhere=True)
        self.tests = [pairing if pairing.kept else self._rewritten(pairing) for pairing in pairings]

    @cached_property
    def successors(self) -> dict[Definition, Definition]:
        return {pairing.old: pairing.new for pairing in (*self.helpers, *self.tests) if pairing.new}

    @cached_property
    def inherited(self) -> set[Definition]:
        return set(self.successors.values())

    @cached_property
    def new_modules(self) -> set[str]:
        """The names of the files that came among the tests."""
        paths = {found.path for found in self.new.all} - set(self._moves.values())
        return {PurePosixPath(path).stem.replace(".", "_") for path in paths}

    @cached_property
    def new_or_changed_tests(self) -> list[Definition]:
        same = {new for old, new in self.successors.items() if self._same(old, new)}
        altered = self.inherited - same
        return [test for test in self.new.tests if test not in same or self.new.reach(test) & altered]

    def keeps(self, old: Definition, new: Definition) -> bool:
        return self._keeps_parameters(old, new) and any(
            self._keeps_modifiers(old, new, before, after)
            and self._keeps_body(old, old.body.renamed(before), new.body.renamed(after))
            for before, after in self._readings(old, new)
        )

    def _readings(self, old: Definition, new: Definition) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        yield self.renames, {}
        yield self.renames | self.old.canonical_names(old), self.new.canonical_names(new)

    def _same(self, old: Definition, new: Definition) -> bool:
        return any(old.whole.renamed(before) == new.whole.renamed(after) for before, after in self._readings(old, new))

    def _keeps_body(self, old: Definition, before: CodeTree, after: CodeTree) -> bool:
        if any("should_panic" in modifier.text for modifier in old.modifiers):
            return before == after
        if old.role == "helper" and old.name in self._strictness.tables:  # a fixture or function that returns the rows
            return self._strictness.of(before, after, rows=True)
        return self._strictness.of_body(before, after)

    def _keeps_parameters(self, old: Definition, new: Definition) -> bool:
        """A fixture may be added for new statements to use, but not for what it does to the old ones."""
        before = {self.renames.get(name, name) for name in old.parameters}
        added = set(new.parameters) - before
        return not added or added <= new.body.roots("name") - old.body.roots("name")

    def _keeps_modifiers(self, old: Definition, new: Definition, before: dict[str, str], after: dict[str, str]) -> bool:
        owed, present = _altering(old.modifiers, before), _altering(new.modifiers, after)
        rows_are_free = any(tree.kind == "row" for tree in owed)
        return all(any(self._strictness.of(a, b) for b in present) for a in owed) and all(
            (rows_are_free and b.kind == "row") or any(self._strictness.of(a, b) for a in owed) for b in present
        )

    def _renamed_helpers(self) -> dict[str, str]:
        def nameless(helper: Definition) -> CodeTree:
            return helper.whole.renamed({helper.name: ""})

        arrived = {nameless(new): new.name for new in self.new.helpers if new.name not in self.old.by_name}
        gone = [old for old in self.old.helpers if old.name not in self.new.by_name]
        return {old.name: arrived[nameless(old)] for old in gone if nameless(old) in arrived}

    def _pairings(self, olds: list[Definition], news: list[Definition], anywhere: bool) -> list[Pairing]:
        """The nearest candidate wins, so each round sees only what the earlier ones left."""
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
                others = [*by_body[old.body], *self._affordable(unclaimed)] if anywhere else []
                pairings[old] = self._pairing_elsewhere(old, others, claimed)
                claimed.add(pairings[old].new)
        return [pairings[old] for old in olds]

    def _pairing_elsewhere(self, old: Definition, others: list[Definition], claimed: set[Definition | None]) -> Pairing:
        namesakes = self._namesakes(old)
        if old.role == "helper" and (in_place := self._in_place(old)):
            return Pairing(old, in_place[-1], kept=False)
        tried = namesakes if len(namesakes) <= FEW_NAMESAKES else self._affordable(namesakes)
        candidates = sorted([*tried, *others], key=lambda new: new in claimed)
        if new := next((new for new in candidates if self.keeps(old, new)), None):
            return Pairing(old, new, kept=True)
        if old.role == "test" and (new := self._split_into(old, others, lambda test: [test])):
            return Pairing(old, new, kept=True)
        edited = [*self._in_place(old), *(new for new in namesakes if new not in claimed)]
        return Pairing(old, edited[0] if edited else None, kept=False)

    def _rewritten(self, pairing: Pairing) -> Pairing:
        """The last resort: its values may have been given names, or its checks made the rows of a table."""
        new = self._split_into(pairing.old, self._affordable(self.new.tests), self._plain_cases)
        return Pairing(pairing.old, new, kept=True) if new else pairing

    def _plain_cases(self, test: Definition) -> list[Definition]:
        """A constant that both sides have is compared as a helper, and keeps its name."""
        if test not in self._cases:
            side, other = (self.old, self.new) if test in self.old.at(test.path, test.name) else (self.new, self.old)
            own = {name: value for name, value in side.constants(test).items() if name not in other.by_name}
            self._cases[test] = plain_cases(test, own)
        return self._cases[test]

    def _split_into(
        self, old: Definition, others: list[Definition], cases_of: Callable[[Definition], list[Definition]]
    ) -> Definition | None:
        """The first of the neighbouring tests that between them still make each of its checks, in any order."""
        site = (self._moves.get(old.path), old.scope, len(old.with_effect("skip", "skip_if")))
        pieces = [new for new in others if (new.path, new.scope, len(new.with_effect("skip", "skip_if"))) == site]
        cases = [(new, case) for new in pieces for case in cases_of(new)]
        heirs = []
        for part in (replace(case, body=check) for case in cases_of(old) for check in separate_checks(case.body)):
            heirs.append(next((new for new, case in self._affordable(cases) if self.keeps(part, case)), None))
            if heirs[-1] is None:
                return None
        return next((new for new in heirs if new in self._in_place(old)), heirs[0] if heirs else None)

    def _affordable(self, candidates: list[T]) -> list[T]:
        self._pairings_left -= len(candidates)
        return candidates if self._pairings_left > 0 else []

    def _namesakes(self, old: Definition) -> list[Definition]:
        name = self.renames.get(old.name, old.name)
        return [new for new in self.new.by_name.get(name, ()) if new.role == old.role]

    def _in_place(self, old: Definition) -> list[Definition]:
        there = self.new.at(self._moves.get(old.path), self.renames.get(old.name, old.name))
        return [new for new in there if (new.role, new.scope) == (old.role, old.scope)]


def _altering(modifiers: Iterable[Modifier], names: dict[str, str]) -> list[CodeTree]:
    return [modifier.tree.renamed(names) for modifier in modifiers if modifier.effect == "alter"]
