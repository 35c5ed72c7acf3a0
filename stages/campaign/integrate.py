"""Check the children's joined work: the whole suite passes, and each scenario has a test that ran and passed."""

from pydantic import BaseModel, Field

from stages.building.merge_base import merge_base_in
from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.brief import ScenarioId
from stages.framework.artifacts.campaign import INTEGRATION, Integration
from stages.framework.artifacts.markdown_sections import blocks, bullets
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.children import issue_of
from stages.framework.runtime.commits import commit_specs, save_commit
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused, blocked
from stages.toolkit.base.untrusted import code, inert, inline
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.verify.report import SuiteSummary


class Match(BaseModel):
    scenario: ScenarioId
    tests: list[str] = Field(min_length=1, description="path::name, as listed")


class Matches(BaseModel):
    matches: list[Match]


async def run(context: StepContext) -> Outcome:
    started_from = context.branch.base_commit
    context = context.after(Outcome(branch=await _with_childrens_merges(context)))
    context = context.after(Outcome(branch=await merge_base_in(context)))
    context = context.after(Outcome(head=await commit_specs(context, "update the campaign")))
    await save_commit(context, context.branch.head)

    project, tree = await context.project(), await context.code()
    suite = SuiteSummary.of(await _passing_suite(context, tree))
    changed = filter(project.is_test_side, await context.repository.changed_paths(started_from, tree))
    seen = Integration(
        tree=tree, tests=await _tests_by_scenario(context, suite, list(changed)), passed=suite.counts.get("passed", 0)
    )
    artifacts = {INTEGRATION: seen.model_dump_json(indent=1), DESCRIPTION: _describe(context, seen)}
    return Outcome(artifacts=artifacts, branch=context.branch)


async def _with_childrens_merges(context: StepContext) -> Branch:
    """Return the branch at its head on the forge. In a `deep` landing, children are merged into it."""
    branch = context.branch
    tip = branch.name and await context.forge.fetch_branch(branch.name)
    if tip and await context.repository.is_ancestor(branch.head, tip):
        return branch.model_copy(update={"head": tip, "pushed": tip})
    return branch


async def _passing_suite(context: StepContext, tree: str) -> SuiteResult:
    """Run the whole suite. Block the run if something fails that did not fail on the base."""
    project, advice = await context.project(), "Fix that on the base branch or on this one."
    for fresh in (False, True):  # once more, in case a test is flaky
        suite = await project.test(tree, fresh=fresh)
        if suite.fault:
            raise blocked(f"The whole suite cannot be run on the joined work. {advice}", suite.fault_message)
        if not (new := context.artifacts.survey.newly_red(suite)):
            return suite
    raise blocked(f"Each child passed alone, and together these tests fail. {advice}", "\n".join(new[:30]))


async def _tests_by_scenario(context: StepContext, suite: SuiteSummary, changed: list[str]) -> dict[str, list[str]]:
    """Return each scenario's passing tests. An agent matches them, unless the earlier matches still hold."""
    artifacts = context.artifacts
    given_up = {
        name
        for child in artifacts.campaign.children
        if child.key in artifacts.campaign.dropped
        for name in child.scenarios
    }
    required = {name: text for name, text in artifacts.scenarios.items() if name not in given_up}
    earlier = artifacts.integration.tests
    if all(name in earlier and all(map(suite.passed, earlier[name])) for name in required):
        return {name: earlier[name] for name in required}

    async def accept(reply: AgentReply[Matches]) -> dict[str, list[str]]:
        tests = {match.scenario: match.tests for match in reply.answer.matches if match.scenario in required}
        problems = [f"{name} has no test." for name in required if name not in tests]
        problems += [
            f"{test} did not run and pass." for named in tests.values() for test in named if not suite.passed(test)
        ]
        if problems:
            raise Refused("\n".join(problems))
        return tests

    new_tests = [path + name for path, names in suite.passing.items() if path.rstrip(":") in changed for name in names]
    return await ask_until_accepted(
        context, AgentRequest("integrator", Matches, {"scenarios": required, "tests": new_tests[:1000]}), accept
    )


def _describe(context: StepContext, seen: Integration) -> str:
    artifacts, campaign = context.artifacts, context.artifacts.campaign
    rows = []
    for name, text in artifacts.scenarios.items():
        tests = ", ".join(map(code, seen.tests.get(name, [])))
        result = f"{tests} | ✅ passed" if name in seen.tests else "| **given up**"
        rows.append(f"| **{name}** {inline(text)} | {result} |")
    children = []
    for child in campaign.children:
        line = f"#{issue_of(context.run, child)} {inline(child.title)}"
        if why := campaign.dropped.get(child.key):
            line += f": given up {inline(why)}"
        children.append(line)
    excused = " that did not before" if artifacts.survey.failing or artifacts.survey.unloaded else ""
    return blocks(
        "## Proof",
        "\n".join(["| Scenario | Test | Result |", "|---|---|---|", *rows]),
        f"The whole suite was run on the joined work: {seen.passed} tests pass, and none fails{excused}. "
        "Each child's pull request has its own proof.",
        "## What changed",
        inert(artifacts.summary),
        bullets(children),
    )
