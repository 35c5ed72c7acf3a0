"""Run the blind tests on the final code, and commit them to the branch."""

from stages.building.blind.worktree import blind_context, run_blind_tests
from stages.framework.artifacts.review import REVIEW
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.commits import commit_code
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.review.reviewers.rounds import carry_review_over


async def still_accepted(context: StepContext) -> bool:
    """Whether the blind tests that passed before still pass. Later rounds of acceptance run only some of them."""
    acceptance = context.artifacts.acceptance
    passed = {check.id for check in acceptance.checks if check.passed}
    if not passed or (acceptance.whole and acceptance.tree == await context.code()):
        return True
    failures = await run_blind_tests(await blind_context(context), context.artifacts.blind.tests)
    return passed.isdisjoint(failures)


async def join_blind_tests(context: StepContext) -> Outcome:
    """Commit the blind tests. A file with a waived failure is left out, and all are if verification refuses."""
    blind, acceptance, code = context.artifacts.blind, context.artifacts.acceptance, await context.code()
    failed = {check.id for check in acceptance.checks if not check.passed}
    out = {test.path for test in blind.tests if test.id in failed} | set(await context.repository.files(code))
    files = {path: text.encode() for path, text in blind.files.items() if path not in out}
    if not files:
        return Outcome()
    tree = await context.repository.with_files(code, files)
    head = await commit_code(context, tree, "test", "add the acceptance tests", "No builder saw them.")
    try:
        review = await carry_review_over(context, head)
    except Refused:
        await context.ledger.record("dropped", "the blind tests stay off the branch, as verification refuses them")
        return Outcome(artifacts=acceptance.model_copy(update={"kept_off": True}).artifacts())
    joined = {"joined": sorted({*acceptance.joined, *files}), "kept_off": False, "tree": tree, "whole": True}
    return Outcome(artifacts=acceptance.model_copy(update=joined).artifacts() | {REVIEW: review}, head=head)
