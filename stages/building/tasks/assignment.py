"""One task, with all that its agents are told about it."""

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
    """Changes when the work does. A new title, weight or place in the order is not new work."""
    if task.fixes:
        return digest(task.number, task.fixes)
    return digest(task.description, task.files, task.proof, task.command, artifacts.spec.texts(task.requirements))


def fingerprint(artifacts: Artifacts, task: Task) -> str:
    return digest(
        task_digest(artifacts, task), [(case.kind, case.text) for case in artifacts.cases.of_task(task.number)]
    )


def is_built_as_planned(artifacts: Artifacts) -> bool:
    """False once a revision has made the branch's proof that of something else."""
    planned = {task.number: fingerprint(artifacts, task) for task in artifacts.plan.tasks if not task.fixes}
    return planned == {built.number: built.fingerprint for built in artifacts.proof.tasks if not built.fixes}


@dataclass(frozen=True)
class Assignment:
    context: StepContext
    task: Task
    parent: str  # the tree that the task starts from

    @classmethod
    async def of(cls, context: StepContext) -> Self:
        """A push does not move a task that is under way: `join` puts it on top, and takes green again."""
        task = context.artifacts.plan.task(context.params(TaskParams).task)
        return cls(context, task, await context.code(context.step.began_on))

    @property
    def tier(self) -> Tier | None:
        return Tier.HEAVY if self.task.weight == "heavy" else None

    @property
    def cases(self) -> list[Case]:
        """A fix task has one for each thing that it fixes and a test can show."""
        task, artifacts = self.task, self.context.artifacts
        if not task.fixes:
            return artifacts.cases.of_task(task.number)
        cases = []
        for name in task.fixes if task.proof == "test" else []:
            finding = artifacts.review.finding(name)
            if finding is None or finding.testable:
                text = f"Fails until this is done: {(finding and finding.expected) or (finding or task).title}"
                cases.append(
                    Case(id=name, task=task.number, kind="Edge Case", requirements=task.requirements, text=text)
                )
        return cases

    @property
    def reproduction(self) -> Reproduction | None:
        """The bug's test belongs to the first task that is proved by test."""
        artifacts = self.context.artifacts
        first = next((task for task in artifacts.plan.tasks if task.proof == "test"), None)
        return (
            artifacts.reproduction
            if self.task == first and artifacts.reproduction and artifacts.reproduction.test
            else None
        )

    def inputs(self) -> dict[str, object]:
        artifacts = self.context.artifacts
        return {
            "spec": artifacts.spec,
            "approach": artifacts.plan.approach,
            "answered": [question for question in artifacts.questions.values() if question.answer],
            "conventions": packed_conventions(artifacts.text(CONTEXT_PACK)),
            "rules": artifacts.config.prose_rules,
            "test_command": artifacts.survey.test_command,
            # Not the consents given since: they would make the call that earned them look new.
            "may_change": artifacts.plan.changes_expectations,
            "task": self.task,
            "requirements": artifacts.spec.texts(self.task.requirements),
        }
