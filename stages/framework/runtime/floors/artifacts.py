"""Floors on the spec, the plan and the test plan. They apply to an agent's work and to a person's edit alike."""

from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from stages.framework.artifacts.access import CONTEXT_PACK
from stages.framework.artifacts.context_pack import packed_paths
from stages.framework.artifacts.workflows import WORKFLOWS
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.floor import floor
from stages.toolkit.verify.result import Problem


def _problems(messages: list[str]) -> list[Problem]:
    return [Problem(message=message) for message in messages]


@floor
async def paths_exist(context: StepContext) -> list[Problem]:
    """Every file in the context pack exists."""
    existing = set(await context.repository.files(context.branch.head))
    named = packed_paths(context.artifacts.text(CONTEXT_PACK))
    return [Problem(path=path, message="there is no such file") for path in named if path not in existing]


@floor
async def has_requirements(context: StepContext) -> list[Problem]:
    return [] if context.artifacts.spec.requirements else _problems(["The spec has no requirement."])


@floor
async def one_recommendation(context: StepContext) -> list[Problem]:
    """Every question recommends exactly one option."""
    questions = context.artifacts.questions.items()
    counts = {number: sum(option.recommended for option in question.options) for number, question in questions}
    return _problems(
        [f"Q{number} recommends {n} options, and needs exactly one." for number, n in counts.items() if n != 1]
    )


@floor
async def requirements_planned(context: StepContext) -> list[Problem]:
    """Every requirement has a task, and tasks cite only requirements that exist."""
    required = [requirement.id for requirement in context.artifacts.spec.requirements]
    cited = {name: task.number for task in context.artifacts.plan.tasks for name in task.requirements}
    messages = [f"{name} has no task." for name in required if name not in cited]
    for name, number in cited.items():
        if name not in required:
            messages.append(f"Task {number} cites {name}, which is not in the spec.")
    return _problems(messages)


@floor
async def tasks_buildable(context: StepContext) -> list[Problem]:
    """Every task can be proved in this repository, and names only files that Arcus may change."""
    messages = []
    for task in context.artifacts.plan.tasks:
        if task.proof == "test" and not context.artifacts.survey.test_command:
            messages.append(f"Task {task.number} is to be proved by test, but the repository has no test command.")
        for path in task.files:
            if path.startswith(WORKFLOWS):
                messages.append(f"Task {task.number} names {path}. Arcus may not change workflows: use `workflows`.")
            elif PurePosixPath(path).is_absolute() or {"..", ".git"} & set(PurePosixPath(path).parts):
                messages.append(f"Task {task.number} names {path}, which is not a path inside the repository.")
    return _problems(messages)


@floor
async def changelog_planned(context: StepContext) -> list[Problem]:
    """If the repository keeps a changelog, some task of a feature or a fix updates it."""
    conventions = await context.conventions()
    needs_entry = conventions.changelog and context.artifacts.spec.kind in ("feature", "bug")
    if not needs_entry or any(map(conventions.is_changelog, context.artifacts.plan.files())):
        return []
    return _problems(
        [f"The repository records each change in {conventions.changelog}, and no task's files include it."]
    )


@floor
async def blockers_acyclic(context: StepContext) -> list[Problem]:
    """Tasks are blocked only by tasks that exist, and not in a cycle."""
    blockers = {task.number: task.blocked_by for task in context.artifacts.plan.tasks}
    messages = [
        f"Task {number} is blocked by Task {blocker}, which does not exist."
        for number, blocked_by in blockers.items()
        for blocker in blocked_by
        if blocker not in blockers
    ]
    try:
        TopologicalSorter(blockers).prepare()
    except CycleError as cycle:
        messages.append(f"The blockers form a cycle: {' -> '.join(f'Task {number}' for number in cycle.args[1])}.")
    return _problems(messages)


@floor
async def requirements_tested(context: StepContext) -> list[Problem]:
    """Every tested task has a case for each of its requirements, and every case belongs to such a task."""
    cases = context.artifacts.cases
    tested = {task.number: task for task in context.artifacts.plan.tested_tasks()}
    messages = []
    for number, task in tested.items():
        new = [case for case in cases.of_task(number) if case.new_behaviour]
        missing = [name for name in task.requirements if not any(name in case.requirements for case in new)]
        if not missing and not new:
            missing = ["the task"]
        for name in missing:
            messages.append(f"Task {number} has no Happy Path, Edge Case or Error Case for {name}.")
    for case in cases.cases:
        if case.task is None and case.new_behaviour:
            messages.append(f"{case.id} is new behaviour, so it belongs to the task that brings it: {case.text}")
        elif case.task is not None and case.task not in tested:
            messages.append(f"{case.id} belongs to Task {case.task}, which is no task to be proved by test.")
    return _problems(messages)


@floor
async def spec_agreed(context: StepContext) -> list[Problem]:
    if context.artifacts.spec.status == "agreed":
        return []
    return _problems(["The spec is still a draft: its questions have not been settled."])
