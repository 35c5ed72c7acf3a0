"""Collects every way in which a change weakens the tests, or the tools that check the code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.paths import RUNNER_CONFIG
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening import edited_tests
from stages.toolkit.verify.weakening.commands import weakened_commands
from stages.toolkit.verify.weakening.data_files import changed_data, changed_doctests
from stages.toolkit.verify.weakening.settings import changed_own_configuration, weakened_settings
from stages.toolkit.verify.weakening.suppressions import new_suppressions
from stages.toolkit.verify.weakening.tampering import tampering
from stages.toolkit.verify.weakening.tool_settings import holds_settings
from stages.toolkit.verify.weakening.unused_files import possibly_unused, unused_files


@dataclass(frozen=True)
class WeakeningCheck:
    change: Change
    comparison: Comparison
    settings: list[FileVersion]  # The base's settings files, changed or not.
    conftests: list[FileVersion]  # The base's conftest.py files, changed or not.
    test_files: Sequence[FileVersion]  # The base's, with its runners' settings. Read only if a file may be unused.

    @classmethod
    async def of(cls, repository: Repository, change: Change, comparison: Comparison) -> Self:
        """Read the unchanged files of the base that the check needs."""
        settings_paths = sorted(filter(holds_settings, {*change.base_paths, *change.head_paths}))
        change = await _with_links_followed(repository, change, [CONFIG_PATH, *settings_paths])
        settings = await repository.read_many(change.base, settings_paths)
        conftests = await repository.read_many(change.base, (p for p in change.base_paths if p.endswith("conftest.py")))
        wanted = (path for path in change.base_paths if change.is_test_side(path) or RUNNER_CONFIG.match_file(path))
        test_files = await repository.read_many(change.base, wanted) if possibly_unused(change) else {}
        return cls(
            change,
            comparison,
            settings=[FileVersion(path, content) for path, content in settings.items()],
            conftests=[FileVersion(path, content, test_side=True) for path, content in conftests.items()],
            test_files=[FileVersion(path, content, change.is_test_side(path)) for path, content in test_files.items()],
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
        unused = unused_files(self.change, self.test_files)
        relied_on = [*edited_tests.changed_helpers(self.comparison), *changed_data(self.change)]
        return [
            *edited_tests.focus_marks(self.comparison),
            *edited_tests.changed_tests(self.comparison),
            *(problem for problem in relied_on if problem.path not in unused),
            *self.runner_changes(),
            *new_suppressions(self.change),
            *changed_own_configuration(self.change),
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


async def _with_links_followed(repository: Repository, change: Change, paths: list[str]) -> Change:
    """Count a symbolic link among `paths` as changed if what it leads to changed. A diff shows only the link."""
    sides = (change.base, change.head)
    linked = {}
    for path in paths:
        if any([await repository.real_path(rev, path) != path for rev in sides]):
            contents = [await repository.read(rev, path) for rev in sides]
            old, new = (None if content is None else FileVersion(path, content) for content in contents)
            linked[path] = ChangedFile(old, new)
    files = [file for file in change.files if not any(side and side.path in linked for side in (file.old, file.new))]
    return replace(change, files=[*files, *(file for file in linked.values() if file.old != file.new)])
