"""Tries a recipe on the base, and says why it cannot be accepted.

The cheap checks come first: what the recipe says, then one run of the suite, then runs on trees broken on purpose.
"""

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.project.diagnosis import diagnose
from stages.toolkit.project.project import Project
from stages.toolkit.project.results import RED, SuiteResult
from stages.toolkit.verify.recipe.breakage import unnoticed_breakage
from stages.toolkit.verify.recipe.disabled_checks import disabled_check
from stages.toolkit.verify.recipe.narrowing import DefinedTests, unfamiliar_filters

# A suite may have some tests that fail or are skipped on this machine. Past these shares, it is not set up.
MOST_FAILING = 0.2
MOST_SKIPPED = 0.5
MOST_UNLOADED = 0.1
EXAMPLES = 3


class RecipeRefused(Exception):
    """Its text tells the agent what was seen."""


async def check_recipe(project: Project, recipe: SetupRecipe, before: SuiteResult) -> list[str]:
    """Raise `RecipeRefused` unless the real tests run with the recipe. Returns the few test files that do not.

    `before` is the suite's result without the recipe.
    """
    _refuse(_faults_of_form(project, recipe) or unfamiliar_filters(recipe, project.layout))
    candidate = await project.with_recipe(recipe)
    if cannot := await diagnose(candidate):
        raise RecipeRefused(f"{cannot.headline}\nThe command: {cannot.command}\n{cannot.error}\n\n{cannot.output}")
    suite = await candidate.test(candidate.base)
    defined = await DefinedTests.of(candidate)
    _refuse(_poor_results(suite) or defined.lost_files(before, suite))
    if recipe.commands.test:  # The repository's own command may leave out what it likes.
        _refuse(defined.shortfall(suite))
    _refuse(await unnoticed_breakage(candidate, suite))
    _refuse(await disabled_check(project, candidate))
    return defined.files_left_out(suite)


def _refuse(reason: str) -> None:
    if reason:
        raise RecipeRefused(reason)


def _faults_of_form(project: Project, recipe: SetupRecipe) -> str:
    if not recipe.toml():
        return "The recipe is empty. Give at least one setting, or give up."
    if overridden := recipe.overrides(project.config):
        return f"The repository's configuration sets {', '.join(overridden)}, and a recipe may not override it."
    try:
        parse_config(recipe.toml())
    except InvalidConfig as error:
        return str(error)
    return ""


def _poor_results(suite: SuiteResult) -> str:
    failing = [test for test in suite.tests if test.status in RED]
    skipped = [test for test in suite.tests if test.status == "skipped"]
    files = {test.path for test in suite.tests} | {error.path for error in suite.load_errors}
    if len(suite.load_errors) > MOST_UNLOADED * len(files):
        summary = f"{len(suite.load_errors)} of {len(files)} test files do not load."
        examples = [(error.path, error.message) for error in suite.load_errors]
    elif len(failing) > MOST_FAILING * (len(suite.tests) - len(skipped)):
        summary = f"{len(failing)} of {len(suite.tests)} tests fail."
        examples = [(test.id, test.message) for test in failing]
    elif len(skipped) > MOST_SKIPPED * len(suite.tests):
        summary = f"{len(skipped)} of {len(suite.tests)} tests are skipped."
        examples = [(test.id, test.message) for test in skipped]
    else:
        return ""
    return "\n\n".join([summary, *(f"{name}:\n{cut_middle(message)}" for name, message in examples[:EXAMPLES])])
