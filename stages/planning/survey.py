"""Runs the base's tests before anything is planned, so that no plan is paid for where nothing can be proved."""

from stages.framework.artifacts.access import SURVEY, BaseSurvey
from stages.framework.artifacts.recipe import RECIPE, SearchResult
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked
from stages.planning.setup.in_run import RunSetupAgent
from stages.planning.setup.search import kept_result, try_base
from stages.toolkit.base.untrusted import code
from stages.toolkit.project.results import RED


async def survey_base(context: StepContext, default_head: str, budget_usd: float) -> dict[str, str]:
    """The artifacts that describe the base's tests. Blocks the run if there is a test command that does not work."""
    agent = RunSetupAgent(context, default_head, budget_usd)
    tried = await try_base(await context.project(), agent)
    await agent.finish()
    if tried.cannot and tried.cannot.reason != "no_command":
        await agent.forget_answers()
        raise blocked(f"The tests cannot be run on {code(context.branch.base)}.", tried.explain())

    suite = await tried.project.test(tried.project.base)
    survey = BaseSurvey(
        test_command=tried.project.commands.test_command,
        tests=len(suite.tests),
        skipped=sum(test.status == "skipped" for test in suite.tests),
        failing=[test.id for test in suite.tests if test.status in RED],
        unloaded=[error.path for error in suite.load_errors],
        suite_seconds=suite.seconds,
        rivals=[] if context.run.on_pull_request else await context.forge.pull_requests_closing(context.run.number),
    )
    return {SURVEY: survey.model_dump_json(indent=1)} | _as_artifacts(tried.search)


async def kept_recipe(context: StepContext) -> dict[str, str]:
    """For a review, which does not wait for the base's tests: the recipe that an earlier run found, if any."""
    return _as_artifacts(kept_result(await context.project()))


def _as_artifacts(result: SearchResult) -> dict[str, str]:
    return {RECIPE: result.model_dump_json(indent=1)} if result.recipe or result.failure else {}
