"""Finds out whether a recipe leaves some of the repository's tests out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.git.process import in_thread
from stages.toolkit.project.languages.registry import language_of
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.project import Project
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.syntax.definitions import Definition, words_of
from stages.toolkit.verify.syntax.source import Source, id_of, syntax_of
from stages.toolkit.verify.test_names import DefinitionFinder, without_row

# Some defined tests never run, such as those of an abstract class or of another platform.
LEAST_REPORTED = 0.9
# Another language may have a suite of its own, such as a front end's, but the recipe must not run only a minor one.
LEAST_OF_ALL_LANGUAGES = 0.25
NAMED = 8

# Test files here are data, or belong to another project.
_NOT_THE_SUITE = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third_party|_?examples?|samples?|docs?|templates?|bench(marks?)?|"
    r"(__)?fixtures?(__)?|testdata|e2e)/"
)
# The runners' options that leave tests out, each with its value. `python -m` chooses a module instead.
_FILTER = re.compile(
    r"""(?<![\w-])(?:(?<!make )-k|-g|-E|-R|-run|-skip|-Dtest|--match|--grep|--fgrep|--deselect|--ignore(?:-glob)?|"""
    r"""--skip|--exclude[\w-]*|--tag|--shard|--test-?(?:name|path|skip)[\w-]*|-m(?=[ =]["']?not\b))"""
    r"""[ =]("[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)


def unfamiliar_filters(recipe: SetupRecipe, layout: Layout) -> str:
    """Why the recipe's test filters are refused. One that the repository's own scripts use is allowed."""
    for text in (recipe.commands.test or "", *recipe.env.values()):
        for found in _FILTER.finditer(text):
            unquoted = _without_quotes(found[0])
            if not any(unquoted in _without_quotes(own) for own in layout.texts.values()):
                return f"`{found[0]}` leaves tests out, and the repository's own scripts do not use it. Remove it."
    return ""


@dataclass(frozen=True)
class DefinedTests:
    """The tests that the base's files define, in the languages that Arcus can parse."""

    tests: list[Definition]

    @classmethod
    async def of(cls, project: Project) -> Self:
        paths = [path for path in project.layout.oids if _may_define_tests(project, path)]
        contents = await project.repository.read_many(project.base, paths)

        def parse() -> list[Definition]:
            sources = [Source.of(path, content.decode(errors="replace")) for path, content in contents.items()]
            outlines = [source.outline(test_side=True) for source in sources if source]
            return [found for outline in outlines for found in outline if found.role == "test"]

        return cls(await in_thread(parse))

    def unreported(self, suite: SuiteResult) -> list[Definition]:
        """The tests of which the runner said nothing, not even that their file does not load."""
        finder = DefinitionFinder(self.tests)
        reported = {finder.of(result) for result in suite.tests}
        # A test that a class inherits is reported under that class and its file, so its last word counts too.
        last_words = {words_of(without_row(result.name))[-1:] for result in suite.tests}
        unloaded = {error.path for error in suite.load_errors}
        silent = [test for test in self.tests if test not in reported and test.path not in unloaded]
        return [test for test in silent if not (test.scope and words_of(test.name) in last_words)]

    def files_left_out(self, suite: SuiteResult) -> list[str]:
        """The files that define tests, none of which was reported."""
        unreported = set(self.unreported(suite))
        reported_files = {test.path for test in self.tests if test not in unreported}
        return sorted({test.path for test in unreported} - reported_files - _files_heard_of(suite))

    def lost_files(self, before: SuiteResult, after: SuiteResult) -> str:
        """Why the recipe is refused, if the runner took up test files without it that it leaves out with it."""
        if lost := [path for path in self.files_left_out(after) if path in _files_heard_of(before)]:
            return f"The runner found these test files without the recipe, and leaves them out with it: {_some(lost)}."
        return ""

    def shortfall(self, suite: SuiteResult) -> str:
        """Why the recipe is refused, if too few of these tests were reported."""
        unreported = set(self.unreported(suite))
        by_language: dict[object, list[Definition]] = defaultdict(list)
        for test in self.tests:
            by_language[language_of(test.path)].append(test)
        expected = [test for tests in by_language.values() if not unreported.issuperset(tests) for test in tests]
        if len(expected) < LEAST_OF_ALL_LANGUAGES * len(self.tests):
            expected = self.tests
        missing = [test for test in expected if test in unreported]
        if len(missing) <= (1 - LEAST_REPORTED) * len(expected):
            return ""
        return (
            f"The repository defines {len(expected)} tests, and {len(missing)} of them did not run, "
            f"such as {_some(map(id_of, _one_of_each_file(missing)))}. Run the whole suite."
        )


def _may_define_tests(project: Project, path: str) -> bool:
    return bool(syntax_of(path)) and project.is_test_side(path) and not _NOT_THE_SUITE.search(path)


def _files_heard_of(suite: SuiteResult) -> set[str]:
    return {test.path for test in suite.tests if test.path} | {error.path for error in suite.load_errors}


def _one_of_each_file(tests: Iterable[Definition]) -> Iterable[Definition]:
    return {test.path: test for test in tests}.values()


def _without_quotes(text: str) -> str:
    return re.sub(r"""["'\\]""", "", text).replace("=", " ")


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - NAMED} more" if len(listed) > NAMED else ""
    return ", ".join(listed[:NAMED]) + more
