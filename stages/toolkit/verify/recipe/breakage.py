"""Breaks the base on purpose, to see that a recipe's results come from the tree that is being judged.

A recipe could test a copy that set-up installed, or print a report of its own. Its results would then stay green.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from stages.toolkit.project.paths import READ_FOR_COMMANDS
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.project.results import SuiteResult

NOT_CODE_IN_ANY_LANGUAGE = b")(}{ this file is broken on purpose ][\n"
# Tests that never load the product, such as those of data files, pass on any tree.
MOST_STILL_PASSING = 0.5
# Breaking a tool's settings would stop even a suite that never reads the code.
_NOT_CODE = {"", ".cfg", ".csv", ".ini", ".json", ".lock", ".md", ".rst", ".toml", ".txt", ".xml", ".yaml", ".yml"}


async def unnoticed_breakage(project: Project, suite: SuiteResult) -> str:
    """Why the recipe is refused, if the tests still pass when the product's code or the tests' own is broken."""
    code = code_files(project)
    product = [path for path in code if not project.is_test_side(path)]
    tests = [path for path in code if project.is_test_side(path)]
    if await _still_passes(project, suite, product):
        return (
            "Arcus broke every file of the product's code, and the tests still passed. So they use a copy that "
            "`setup` installed or built, and would not see a change. Install the project as editable, or build it "
            "in `test`."
        )
    if await _still_passes(project, suite, tests):
        return "Arcus broke every test file, and the tests still passed. So the results are not those of these files."
    return ""


def code_files(project: Project) -> list[str]:
    return [path for path in project.layout.oids if _is_plain_code(project, path)]


async def broken_tree(project: Project, paths: Sequence[str]) -> str:
    """The base, with these files replaced by text that no language can load."""
    return await project.repository.with_files(project.base, dict.fromkeys(paths, NOT_CODE_IN_ANY_LANGUAGE))


def _is_plain_code(project: Project, path: str) -> bool:
    """Whether it is code, and no part of how the tests are set up or started."""
    file = PurePosixPath(path)
    if file.suffix.lower() in _NOT_CODE or file.name.startswith("."):
        return False
    if project.is_manifest(path) or project.is_runner_config(path) or READ_FOR_COMMANDS.search(path):
        return False
    scripts = f"{project.config.commands.setup} {project.config.commands.test}"
    return project.is_test_side(path) or file.name not in scripts


async def _still_passes(project: Project, suite: SuiteResult, paths: Sequence[str]) -> bool:
    if not paths:
        return False
    try:
        after = await project.test(await broken_tree(project, paths))
    except SetupFailed:  # Set-up compiles these files.
        return False
    return _passed(after) > MOST_STILL_PASSING * _passed(suite)


def _passed(suite: SuiteResult) -> int:
    return sum(test.status == "passed" for test in suite.tests)
