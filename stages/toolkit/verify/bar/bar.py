"""The bar rung: nothing that judges the code has been made easier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from stages.toolkit.project.project import Project
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.bar import expectations
from stages.toolkit.verify.bar.commands import weakened_commands
from stages.toolkit.verify.bar.data import changed_data, changed_doctests
from stages.toolkit.verify.bar.settings import holds_settings
from stages.toolkit.verify.bar.suppressions import new_suppressions
from stages.toolkit.verify.bar.tampering import tampering
from stages.toolkit.verify.bar.thresholds import changed_own_configuration, weakened_settings
from stages.toolkit.verify.change import Change, Version, read
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.result import Problem


@dataclass(frozen=True)
class Bar:
    change: Change
    comparison: Comparison
    settings: list[Version]  # the base's, changed or not
    conftests: list[Version]
    is_setting: Callable[[str], bool]

    @classmethod
    async def of(cls, project: Project, change: Change, comparison: Comparison) -> Self:
        wanted = await project.repository.files(change.base, _configures)
        found = (await read(project.repository, change.base, wanted, project.is_test_side)).values()
        settings = [version for version in found if holds_settings(version.path)]
        conftests = [version for version in found if not holds_settings(version.path)]
        return cls(
            change, comparison, settings, conftests, lambda path: project.is_manifest(path) or holds_settings(path)
        )

    def tricks(self) -> list[Problem]:
        """What changes how tests run, and leaves their text alone."""
        return [
            *tampering(self.change, self.comparison, self.conftests),
            *weakened_settings(self.change, self.settings),
            *weakened_commands(self.change),
        ]

    def from_the_files(self) -> list[Problem]:
        return [
            *expectations.focus_marks(self.comparison),
            *expectations.changed_tests(self.comparison),
            *expectations.changed_helpers(self.comparison),
            *changed_data(self.change, self.is_setting),
            *self.tricks(),
            *new_suppressions(self.change),
            *changed_own_configuration(self.change),
        ]

    def from_the_runs(self, ran: Callable[[Definition], bool], collected: set[str | None]) -> list[Problem]:
        """`collected` holds the files that the base's runner took tests from."""
        asked_for = any("doctest" in version.text for version in self.settings)

        def runs_doctests(version: Version) -> bool:
            return version.path in collected or version.suffix == ".rs" or (asked_for and version.suffix == ".py")

        return [*expectations.marks_on_new_tests(self.comparison, ran), *changed_doctests(self.change, runs_doctests)]


def _configures(path: str) -> bool:
    return holds_settings(path) or path.endswith("conftest.py")
