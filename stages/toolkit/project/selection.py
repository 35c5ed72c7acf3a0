"""Which tests a caller asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from stages.toolkit.project.results import TestResult
from stages.toolkit.project.shell import is_within

# What follows a test's name in the names of its cases, members and subtests.
CONTINUATIONS = ("[", "::", " > ", "/")


@dataclass(frozen=True)
class Selection:
    files: dict[str, frozenset[str] | None]  # The names wanted in each file, or None for all.
    loose: frozenset[str] = frozenset()  # Ids that name no file.

    @classmethod
    def parse(cls, only: Sequence[str], paths: Collection[str]) -> Self:
        """`only` holds test ids, files and folders. `paths` are the files of the tree."""
        names: dict[str, set[str]] = {}
        whole, loose = set(), set()
        for entry in only:
            path, _, name = entry.partition("::")
            path = path.removeprefix("./").rstrip("/")
            if path in paths and name:
                names.setdefault(path, set()).add(name)
            elif path in paths:
                whole.add(path)
            elif not name and (found := [each for each in paths if is_within(each, path)]):
                whole.update(found)
            else:
                loose.add(entry)
        return cls({path: frozenset(wanted) for path, wanted in names.items()} | dict.fromkeys(whole), frozenset(loose))

    @property
    def names(self) -> list[str]:
        """Every name asked for, or none if some file is wanted whole."""
        wanted = list(self.files.values())
        return sorted({name for names in wanted for name in names or ()}) if all(wanted) else []

    def holds(self, test: TestResult) -> bool:
        if test.path not in self.files:
            return test.id in self.loose
        names = self.files[test.path or ""]
        if names is None or test.name in names:
            return True
        return any(test.name.startswith(name + mark) for name in names for mark in CONTINUATIONS)
