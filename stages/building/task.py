"""Build one task: see its tests fail, make them pass, simplify, and check it against the spec.

This makes no commit. `join` puts the result on the branch.
"""

import asyncio

from stages.building.tasks.assignment import Assignment, fingerprint
from stages.building.tasks.build import ChildsBuilderAnswer, build
from stages.building.tasks.green import run_command
from stages.building.tasks.polish import check_against_spec, simplify
from stages.framework.artifacts.proof import BuiltTask, Evidence
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import side_by_side
from stages.framework.runtime.commits import keep_tree
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    assignment = await Assignment.of(context)
    task = assignment.task
    built = await build(assignment)
    simplifying = asyncio.ensure_future(simplify(assignment, built))
    checking = asyncio.ensure_future(check_against_spec(assignment, built))
    await side_by_side([simplifying, checking])
    green = simplifying.result()

    record = BuiltTask(
        number=task.number,
        step=context.step.id,
        title=task.title,
        fingerprint=fingerprint(context.artifacts, task),
        kind=task.proof,
        requirements=task.requirements,
        fixes=task.fixes,
        before=assignment.parent,
        after=green.tree,
        message=built.reply.answer.commit_subject,
        summary=built.reply.answer.summary,
        files=await context.repository.changed_paths(assignment.parent, green.tree),
        witnesses=built.frozen.witnesses + await _command_evidence(assignment),
        changed_expectations=green.report.changed_expectations,
        notes=checking.result(),
        discovered=built.reply.answer.discovered if isinstance(built.reply.answer, ChildsBuilderAnswer) else [],
        model=built.reply.saved.model,
    )
    await keep_tree(context, green.tree)
    return Outcome(artifacts={f"{context.step.id}.json": record.model_dump_json(indent=1)})


async def _command_evidence(assignment: Assignment) -> list[Evidence]:
    """Return the evidence for a task that is proved by a command."""
    task = assignment.task
    if task.proof != "command" or not task.command:
        return []
    failed_before = (await run_command(assignment, assignment.parent)).exit_code != 0
    return [Evidence(name=task.command, requirements=task.requirements, before="exit code" if failed_before else "")]
