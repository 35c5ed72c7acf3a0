"""Looks up the definitions on one side of a change, and what their names refer to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.syntax.inlining import assignment_in


class DefinitionIndex:
    """The definitions in the changed files, either before the change or after it."""

    def __init__(self, definitions: Iterable[Definition]) -> None:
        self.all = list(definitions)
        self.tests = [definition for definition in self.all if definition.role == "test"]
        self.helpers = [definition for definition in self.all if definition.role == "helper"]
        self.automatic = [definition for definition in self.all if definition.role == "automatic"]
        self.by_name: dict[str, list[Definition]] = defaultdict(list)
        self.by_path: dict[str, list[Definition]] = defaultdict(list)
        self.imports: dict[str, dict[str, str]] = defaultdict(dict)  # By path: the full name of each import.
        self._by_place: dict[tuple[str | None, str], list[Definition]] = defaultdict(list)
        for definition in self.all:
            self.by_name[definition.name].append(definition)
            self.by_path[definition.path].append(definition)
            self._by_place[definition.path, definition.name].append(definition)
            if definition.role == "import":
                self.imports[definition.path][definition.name] = definition.body.text

    def at(self, path: str | None, name: str) -> list[Definition]:
        return self._by_place.get((path, name), [])

    def meanings(self, user: Definition, name: str) -> list[Definition]:
        """The helpers and imports that `name` can refer to inside `user`."""
        return [found for found in self.at(user.path, name) if found.role != "test" and user.sees(found)]

    def dependencies(self, user: Definition) -> set[Definition]:
        """The imports and helpers that `user` relies on, directly or through each other."""
        reached: set[Definition] = set()
        waiting = [user]
        while waiting:
            current = waiting.pop()
            found = {meaning for name in current.uses for meaning in self.meanings(current, name)} - reached
            reached |= found
            waiting.extend(found)
        return reached

    def shared_variables(self, path: str) -> set[str]:
        """The names that some definition in the file reads without setting them. Automatic code may set these."""
        return {name for found in self.by_path[path] for name in found.uses - found.body.roots("bound")}

    def stable_helpers(self, user: Definition) -> list[Definition]:
        """The helpers that `user` names and that surely mean what they say: undecorated, and never set again."""
        found = (meaning for name in sorted(user.uses - self._unstable) for meaning in self.meanings(user, name))
        return [meaning for meaning in found if meaning.role == "helper" and not meaning.modifiers]

    def constants(self, user: Definition) -> dict[str, CodeTree]:
        """The values of the constants that `user` reads."""
        return dict(filter(None, (assignment_in(helper.body) for helper in self.stable_helpers(user))))

    @cached_property
    def _unstable(self) -> set[str]:
        """The names that a file sets more than once, or that automatic code touches."""
        writes: Counter[tuple[str, str]] = Counter()
        for found in self.all:
            names = found.body.roots("bound", "mutated")
            if found.role != "test":
                names.add(found.name)
            writes.update((found.path, name) for name in names)
        used_automatically = {name for code in self.automatic for name in code.uses}
        return used_automatically | {name for (_, name), count in writes.items() if count > 1}
