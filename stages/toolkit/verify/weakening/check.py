"""Collects every way in which a change weakens the tests, or the tools that check the code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from stages.toolkit.git.repository import Repository
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change, FileVersion, read_files
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening import edited_tests
from stages.toolkit.verify.weakening.commands import weakened_commands
from stages.toolkit.verify.weakening.data_files import changed_data, changed_doctests
from stages.toolkit.verify.weakening.settings import changed_own_configuration, read_linked_config, weakened_settings
from stages.toolkit.verify.weakening.suppressions import new_suppressions
from stages.toolkit.verify.weakening.tampering import tampering
from stages.toolkit.verify.weakening.tool_settings import holds_settings


@dataclass(frozen=True)
class WeakeningCheck:
    change: Change
    comparison: Comparison
    settings: list[FileVersion]  # The base's settings files, changed or not.
    conftests: list[FileVersion]  # The base's conftest.py files, changed or not.
    linked_config: tuple[str, str] | None = None  # Where arcus.toml is a symbolic link, its text before and after.

    @classmethod
    async def of(cls, repository: Repository, change: Change, comparison: Comparison) -> Self:
        """Read the unchanged files of the base that the check needs."""
        settings = await read_files(repository, change.base, filter(holds_settings, change.base_paths))
        conftest_paths = [path for path in change.base_paths if path.endswith("conftest.py")]
        conftests = await read_files(repository, change.base, conftest_paths, is_test_side=lambda _: True)
        return cls(
            change,
            comparison,
            list(settings.values()),
            list(conftests.values()),
            await read_linked_config(repository, change),
        )

    def runner_changes(self) -> list[Problem]:
        """The changes to how tests run, as opposed to what they say."""
        return [
            *tampering(self.change, self.comparison, self.conftests),
            *weakened_settings(self.change, self.settings),
            *weakened_commands(self.change),
        ]

    def problems_in_files(self) -> list[Problem]:
        """All that can be found without running a test."""
        return [
            *edited_tests.focus_marks(self.comparison),
            *edited_tests.changed_tests(self.comparison),
            *edited_tests.changed_helpers(self.comparison),
            *changed_data(self.change),
            *self.runner_changes(),
            *new_suppressions(self.change),
            *changed_own_configuration(self.change, self.linked_config),
        ]

    def problems_after_runs(self, ran: Callable[[Definition], bool], collected: set[str | None]) -> list[Problem]:
        """New tests that did not run, and edited doctests. `collected` holds the files that the base's runner used."""
        doctests_are_configured = any("doctest" in version.text for version in self.settings)

        def runs_doctests(version: FileVersion) -> bool:
            if version.path in collected:
                return True
            examples = version.source.syntax.doc_examples if version.source else None
            return examples is not None and (examples.run_by_default or doctests_are_configured)

        return [*edited_tests.marks_on_new_tests(self.comparison, ran), *changed_doctests(self.change, runs_doctests)]
