"""Check a run that was restored from its backup: drop what is lost, rerun its floors, and wait for a person."""

from dataclasses import replace

from stages.framework.artifacts.acceptance import ACCEPTANCE, BLIND_TESTS
from stages.framework.artifacts.access import REPRODUCTION, Artifacts
from stages.framework.artifacts.markdown_sections import blocks, bullets
from stages.framework.artifacts.proof import PROOF, Proof
from stages.framework.engine import graph
from stages.framework.engine.checkpoint import Origin, WaitFor
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.engine.params import RestoreParams
from stages.framework.engine.properties import has_unbuilt_tasks
from stages.framework.engine.signals import Act, Interrupt, Restore
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import run_floor
from stages.framework.runtime.stops import listed
from stages.review.reviewers.rounds import verify_branch
from stages.toolkit.base.untrusted import fenced
from stages.toolkit.verify.result import FloorResult, Verdict

REPORT = "restored.md"
_MAKES_COMMITS = ("branch", "integrate", "context_build", "context_sync")  # of these, the first that the route has


def plan_restore(signal: Restore, artifacts: Artifacts, act: Act) -> Restore:
    """Add to a `Restore` what must be done again, since a backup holds no unpushed commit and no blind test."""
    run, texts = signal.run.model_copy(deep=True), dict(signal.texts)
    redo: list[str] = []  # stages
    lost: list[str] = []  # in words, for the report
    branch = run.branch
    assert branch, "a run is copied only once it has planned its branch"
    unpushed = branch.head != (branch.pushed or branch.base_commit)
    if unpushed or has_unbuilt_tasks(run):
        branch.head = branch.pushed or branch.base_commit
        if not branch.pushed:
            branch.name = None
        redo += [stage for stage in _MAKES_COMMITS if run.step_of(stage)][:1]
        lost.append("work that was not pushed yet")
    if BLIND_TESTS in run.artifacts and not (run.has_completed("closure") or artifacts.acceptance.joined):
        texts.pop(ACCEPTANCE, None)
        redo.append("blind_tests")
        lost.append("the blind tests")
    if (reproduction := artifacts.reproduction) and reproduction.test and not artifacts.proof.tasks:
        texts[REPRODUCTION] = reproduction.model_copy(update={"test": None}).model_dump_json(indent=1)
        lost.append("the test that reproduces the bug")

    facts = RestoreParams(at=f"{signal.written_at:%Y-%m-%d %H:%M} UTC", lost="; ".join(lost), unpushed=unpushed)
    own = ("restored", "pushed")
    asked = [Interrupt(act, step.stage, step.params) for step in graph.open_interrupts(run) if step.stage not in own]
    check_branch = [Interrupt(act, "pushed")] if branch.pushed else []  # the branch may have moved since
    return replace(
        signal, run=run, texts=texts, redo=redo, then=[Interrupt(act, "restored", facts), *check_branch, *asked]
    )


async def run(context: StepContext) -> Outcome:
    outcome = await _without_lost_commits(context) if context.params(RestoreParams).unpushed else Outcome()
    refusals = [result for result in await _floors(context.after(outcome)) if result.verdict is not Verdict.PASS]
    if context.step.outputs and context.step.wait is None:  # it has been shown, and a person has resumed it
        return replace(outcome, name="refused" if refusals else "done")
    report = _report(context, refusals)
    return replace(outcome, artifacts={**outcome.artifacts, REPORT: report}, handoff=Handoff(WaitFor.BLOCKED, report))


async def _without_lost_commits(context: StepContext) -> Outcome:
    """Return an outcome that removes the lost commits' tasks from the proof."""
    repository, branch = context.repository, context.branch
    held = {commit.sha for commit in await repository.log(f"{branch.base_commit}..{branch.head}")}
    proof = Proof(
        tasks=[task for task in context.artifacts.proof.tasks if context.run.with_signed_ids(task.commit) in held]
    )
    # A merge of the base may be among them.
    base = await repository.merge_base(branch.base_commit, branch.head) or branch.base_commit
    return Outcome(
        artifacts=proof.artifacts() if PROOF in context.artifacts else {},
        branch=branch.model_copy(update={"base_commit": base}),
        head=await commit_specs(context, "restore the spec"),
    )


async def _floors(context: StepContext) -> list[FloorResult]:
    """Rerun the floors that the finished steps passed, and verification if the branch holds any code."""
    names: list[str] = []
    for step in context.run.steps.values():
        is_finished_stage = step.origin is Origin.ROUTE and step.complete and not step.gate
        if is_finished_stage and step.outcome and step.outcome != "skipped":
            stage = context.manifest.stage[step.stage]
            names += stage.floors + stage.rule(step.outcome).floors
    # The pack is about the head that its step began on, whose files the work may since have removed.
    packed = context.run.step_of("context_pack")
    then = packed.began_on if packed and packed.began_on and await context.repository.has(packed.began_on) else None
    as_packed = context.after(Outcome(head=then or context.branch.base_commit))
    results = [await run_floor(as_packed if name == "paths_exist" else context, name) for name in dict.fromkeys(names)]
    if await context.code() != await context.code(context.branch.base_commit):
        report = await verify_branch(context)
        results += [result for result in report.results if result.verdict not in (Verdict.SKIPPED, Verdict.NOT_RUN)]
    return results


def _report(context: StepContext, refusals: list[FloorResult]) -> str:
    facts = context.params(RestoreParams)
    points = [f"Not in the copy, and made again: {facts.lost}."] if facts.lost else []
    points.append("Commands, approvals and spending after that time are not in it.")
    points.append("I reran its floors, and " + ("these did not pass:" if refusals else "they hold."))
    return blocks(
        f"My server lost its records, so I restored this run from its signed copy of {facts.at}.",
        bullets(points),
        *(fenced(f"{result.floor}:\n{listed(result.problems)}") for result in refusals),
    )
