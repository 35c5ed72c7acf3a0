"""Write the blind tests: tests that no builder sees, by an agent that sees only the spec and the base."""

from pydantic import BaseModel, Field

from stages.building.blind.worktree import blind_context
from stages.building.tasks.dependency_files import refuse_unplanned_dependency_edits
from stages.building.tasks.red import check_red
from stages.framework.artifacts.acceptance import BLIND_TESTS, BlindTest, BlindTests
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.toolkit.verify.red_green import ClaimedTest


class DesignerAnswer(BaseModel):
    tests: list[BlindTest] = Field(min_length=1, max_length=200)


async def run(context: StepContext) -> Outcome:
    artifacts, written_for = context.artifacts, digest(context.artifacts.text(SPEC))
    tested = artifacts.plan.tested_tasks()
    required = list(artifacts.spec.texts([name for task in tested for name in task.requirements]))
    if not required:
        return Outcome("skipped", {BLIND_TESTS: BlindTests(written_for=written_for).model_dump_json()})
    isolated = await blind_context(context.after(Outcome(head=context.branch.base_commit)))
    base, planned = await isolated.code(), sorted(artifacts.plan.files())
    taken = {*planned, *await isolated.repository.files(base)}

    async def accept(reply: AgentReply[DesignerAnswer]) -> Outcome:
        await refuse_unplanned_dependency_edits(isolated, base, reply.tree)
        tests = [test.model_copy(update={"id": f"A{n}"}) for n, test in enumerate(reply.answer.tests, 1)]
        paths = await isolated.repository.changed_paths(base, reply.tree)
        if clash := taken.intersection(paths):
            raise Refused(f"{min(clash)} exists or belongs to a task. Write new files only.", restart_from=base)
        _check_coverage(tests, paths, required)
        claims = [ClaimedTest(test=test.test, new_behaviour=test.fails_today) for test in tests]
        red = await check_red(isolated, base, base, reply.tree, claims)
        contents = await isolated.repository.read_many(red.tree, paths)
        files = {path: content.decode(errors="replace") for path, content in contents.items()}
        blind = BlindTests(written_for=written_for, files=files, tests=tests)
        return Outcome(artifacts={BLIND_TESTS: blind.model_dump_json(indent=1)})

    inputs = {
        "spec": artifacts.text(SPEC),
        "required": required,
        "planned": planned,
        "test_command": artifacts.survey.test_command,
    }
    return await ask_until_accepted(isolated, AgentRequest("test_designer", DesignerAnswer, inputs), accept)


def _check_coverage(tests: list[BlindTest], paths: list[str], required: list[str]) -> None:
    if strays := {test.path for test in tests} ^ set(paths):
        raise Refused(f"{min(strays)}: each test must be in a file that you wrote, and each such file hold a test.")
    if unknown := {test.requirement for test in tests} - set(required):
        raise Refused(f"{min(unknown)} is not one of the requirements to test: {', '.join(required)}.")
    if missing := set(required) - {test.requirement for test in tests if test.fails_today}:
        raise Refused(f"{min(missing)} has no test that fails today.")
