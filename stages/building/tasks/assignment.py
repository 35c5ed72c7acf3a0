"""What a task's agents are told about it, and the digests that show whether it has changed."""

from dataclasses import dataclass
from typing import Self

from stages.framework.artifacts.access import CONTEXT_PACK, Artifacts, Reproduction
from stages.framework.artifacts.context_pack import packed_conventions
from stages.framework.artifacts.plan import Task
from stages.framework.artifacts.test_plan import Case
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.params import TaskParams
from stages.framework.runtime.context import StepContext
from stages.toolkit.agents.interface import Tier


def task_digest(artifacts: Artifacts, task: Task) -> str:
    """Return a digest of the work that a task asks for. Its title, weight and order do not count."""
    if task.fixes:
        return digest(task.number, task.fixes)
    return digest(task.description, task.files, task.proof, task.command, artifacts.spec.texts(task.requirements))


def fingerprint(artifacts: Artifacts, task: Task) -> str:
    """Return a digest of a task and its cases. A built task whose fingerprint changes is built again."""
    return digest(
        task_digest(artifacts, task), [(case.kind, case.text) for case in artifacts.cases.of_task(task.number)]
    )


def is_built_as_planned(artifacts: Artifacts) -> bool:
    """Whether the built tasks are those of the current plan, so that their proof still applies."""
    planned = {task.number: fingerprint(artifacts, task) for task in artifacts.plan.tasks if not task.fixes}
    return planned == {built.number: built.fingerprint for built in artifacts.proof.tasks if not built.fixes}


@dataclass(frozen=True)
class Assignment:
    """One task, and the tree that it starts from."""

    context: StepContext
    task: Task
    parent: str  # the tree that the task starts from

    @classmethod
    async def of(cls, context: StepContext) -> Self:
        """Return the step's task, on the head that it began on. If someone pushes meanwhile, `join` moves it."""
        task = context.artifacts.plan.task(context.params(TaskParams).task)
        return cls(context, task, await context.code(context.step.began_on))

    @property
    def tier(self) -> Tier | None:
        return Tier.HEAVY if self.task.weight == "heavy" else None

    @property
    def cases(self) -> list[Case]:
        """The cases to test. A fix task has one for each of its findings that a test can show."""
        task, artifacts = self.task, self.context.artifacts
        if not task.fixes:
            return artifacts.cases.of_task(task.number)
        if task.proof != "test":
            return []
        cases = []
        for name in task.fixes:
            finding = artifacts.review.finding(name)  # None for a change that a person or CI asked for
            if finding and not finding.testable:
                continue
            goal = (finding.expected or finding.title) if finding else task.title
            text = f"Fails until this is done: {goal}"
            cases.append(Case(id=name, task=task.number, kind="Edge Case", requirements=task.requirements, text=text))
        return cases

    @property
    def reproduction(self) -> Reproduction | None:
        """The test that shows the bug, if this is the first task that is proved by test."""
        artifacts = self.context.artifacts
        first = next((task for task in artifacts.plan.tasks if task.proof == "test"), None)
        if self.task == first and artifacts.reproduction and artifacts.reproduction.test:
            return artifacts.reproduction
        return None

    def inputs(self) -> dict[str, object]:
        """Return the prompt variables that all of the task's agents are given."""
        artifacts = self.context.artifacts
        return {
            "spec": artifacts.spec,
            "approach": artifacts.plan.approach,
            "answered": [question for question in artifacts.questions.values() if question.answer],
            "conventions": packed_conventions(artifacts.text(CONTEXT_PACK)),
            "rules": artifacts.config.prose_rules,
            "test_command": artifacts.survey.test_command,
            # Later consents are left out. They would change the prompt, and its saved call would not be found.
            "may_change": artifacts.plan.changes_expectations,
            "task": self.task,
            "requirements": artifacts.spec.texts(self.task.requirements),
        }
