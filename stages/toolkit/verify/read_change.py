"""Reads a change, and decides which of its files are tests: by path, or else by what the runner collects."""

from contextlib import suppress

from pathspec import GitIgnoreSpec

from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.test_names import DefinitionFinder


async def read_change(project: Project, base: str, head: str) -> Change:
    change = await Change.between(project.repository, base, head, project.is_test_side)
    collected: set[str] = set()
    for rev, versions in ((base, change.old), (head, change.new)):
        tests = [test for version in versions if version.path not in collected for test in _would_be_tests(version)]
        if tests:
            with suppress(SetupFailed):  # The tests check reports it.
                finder, suite = DefinitionFinder(tests), await project.test(rev)
                collected |= {test.path for result in suite.tests if (test := finder.of(result))}
    collected = collected - set(GitIgnoreSpec.from_lines(project.config.verify.source_paths).match_files(collected))
    if not collected:
        return change
    return await Change.between(project.repository, base, head, lambda p: p in collected or project.is_test_side(p))


def _would_be_tests(version: FileVersion) -> list[Definition]:
    """The tests that a file would hold if it were a test file, though its path says that it is not."""
    if version.test_side or not version.source or version.source.language.is_compiled:
        return []
    return [found for found in version.source.outline(test_side=True) if found.role == "test"]
