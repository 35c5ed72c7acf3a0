"""Gets the base's tests to run: as found, with a recipe that is kept, or with one that the set-up agent proposes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from stages.framework.artifacts.recipe import SearchResult
from stages.planning.setup.kept import KeptResults
from stages.toolkit.agents.interface import GaveUp, LimitReached, MalformedAnswer
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.base.locks import locked
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.project.diagnosis import CannotTest, diagnose, explain
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.project.server_paths import hide_paths
from stages.toolkit.verify.recipe.floor import RecipeRefused, check_recipe

ROLE = "setup_agent"
TRIES = 4
ALLOWANCE_USD = 2.0
REFUSAL_CHARACTERS = 6000


class SetupAgent(Protocol):
    """How the agent is asked: by a run, or by a command in a terminal."""

    async def propose(self, project: Project, inputs: Mapping[str, object], nth_try: int) -> SetupRecipe: ...

    async def report(self, progress: str) -> None:
        """Tell the person who waits what is going on."""


@dataclass(frozen=True)
class TriedBase:
    project: Project  # with the recipe, if there is one
    search: SearchResult
    cannot: CannotTest | None  # why its tests still do not run

    def explain(self) -> str:
        """Why the tests do not run, and what the agent made of that, as plain text."""
        parts = [explain(self.cannot)] if self.cannot else []
        if self.search.failure:
            parts.append(f"The set-up agent found no way to run them. {self.search.failure}")
        return "\n\n".join(parts)


@dataclass(frozen=True)
class _Attempt:
    recipe: SetupRecipe
    refusal: str


def kept_result(project: Project) -> SearchResult:
    """What an earlier search found for these manifests. It costs no agent call and no test run."""
    return KeptResults(project).current() or SearchResult()


async def try_base(project: Project, agent: SetupAgent | None) -> TriedBase:
    """Run the base's tests, and look for a recipe if they do not run."""
    if tried := await _with_kept_recipe(project):
        return tried
    cannot = await diagnose(project)
    if cannot is None or agent is None or not _a_recipe_could_help(project, cannot):
        return TriedBase(project, SearchResult(), cannot)

    kept = KeptResults(project)
    async with locked(kept.lock):  # Runs that start together pay once.
        if tried := await _with_kept_recipe(project):
            return tried
        if (earlier := kept.current()) and earlier.failure:
            return TriedBase(project, earlier, cannot)
        result = await _search(project, cannot, agent, kept.latest())
        # Without a test command a run goes on, so each run would search again. Any other failure stops the run.
        if result.recipe or cannot.reason == "no_command":
            kept.keep(result)
    if result.recipe:
        return TriedBase(await project.with_recipe(result.recipe), result, None)
    return TriedBase(project, result, cannot)


async def _with_kept_recipe(project: Project) -> TriedBase | None:
    kept = kept_result(project)
    if kept.recipe is None:
        return None
    with_recipe = await project.with_recipe(kept.recipe)
    return None if await diagnose(with_recipe) else TriedBase(with_recipe, kept, None)


def _a_recipe_could_help(project: Project, cannot: CannotTest) -> bool:
    if cannot.reason == "machine":
        return False
    if cannot.setting in project.config.commands.model_fields_set:  # The maintainer chose the command at fault.
        return False
    return cannot.reason != "no_command" or any(map(project.is_test_side, project.layout.oids))


async def _search(
    project: Project, cannot: CannotTest, agent: SetupAgent, earlier: SearchResult | None
) -> SearchResult:
    before = SuiteResult()
    with suppress(SetupFailed):
        before = await project.test(project.base)
    attempts: list[_Attempt] = []

    async def accepted(recipe: SetupRecipe) -> SearchResult | None:
        try:
            return SearchResult(recipe=recipe, left_out=await check_recipe(project, recipe, before))
        except RecipeRefused as refused:
            refusal = cut_middle(hide_paths(str(refused), project.workspace), REFUSAL_CHARACTERS)
            attempts.append(_Attempt(recipe, refusal))
            await agent.report(f"A recipe was refused: {refusal.splitlines()[0]}")
            return None

    # Most changes to a manifest leave the recipe right, and trying it is free.
    if earlier and earlier.recipe and (result := await accepted(earlier.recipe)):
        return result
    await agent.report(f"{cannot.headline} The set-up agent is looking for commands that work.")
    for nth_try in range(1, TRIES + 1):
        try:
            recipe = await agent.propose(project, _inputs(project, cannot, attempts), nth_try)
        except (GaveUp, LimitReached, MalformedAnswer) as failure:
            return SearchResult(failure=hide_paths(str(failure), project.workspace))
        if result := await accepted(recipe):
            return result
    return SearchResult(failure=f"Its {TRIES} recipes were refused. The last: {attempts[-1].refusal}")


def _inputs(project: Project, cannot: CannotTest, attempts: list[_Attempt]) -> dict[str, object]:
    """All that the agent is told. Nothing of the issue is in it, since its commands get a network."""
    configured = [f"[commands] {name}" for name in sorted(project.config.commands.model_fields_set)]
    configured += [f"[env] {name}" for name in project.config.env]
    return {
        "cannot": cannot,
        "found": [
            f"{name}: {command.from_root}  (from {command.source})" for name, command in project.commands.found()
        ],
        "installs": "" if project.commands.setup else project.setup_script,
        "configured": configured,
        "attempts": attempts,
    }
