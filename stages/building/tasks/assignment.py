"""One task, with all that its agents are told about it."""

from dataclasses import dataclass
from typing import Self

from stages.framework.artifacts.access import CONTEXT_PACK, Dossier, Reproduction
from stages.framework.artifacts.context_pack import packed_conventions
from stages.framework.artifacts.plan import Task
from stages.framework.artifacts.test_plan import Case
from stages.framework.engine.checkpoint import digest
from stages.framework.runtime.context import Context
from stages.toolkit.agents.interface import Tier


def task_digest(dossier: Dossier, task: Task) -> str:
    """Changes when the work does. A new title, weight or place in the order is not new work."""
    if task.fixes:
        return digest(task.number, task.fixes)
    return digest(task.description, task.files, task.proof, task.command, dossier.spec.texts(task.requirements))


def fingerprint(dossier: Dossier, task: Task) -> str:
    return digest(task_digest(dossier, task), [(case.kind, case.text) for case in dossier.cases.of_task(task.number)])


def is_built_as_planned(dossier: Dossier) -> bool:
    """False once a revision has made the branch's proof that of something else."""
    planned = {task.number: fingerprint(dossier, task) for task in dossier.plan.tasks if not task.fixes}
    return planned == {built.number: built.fingerprint for built in dossier.proof.tasks if not built.fixes}


@dataclass(frozen=True)
class Assignment:
    context: Context
    task: Task
    parent: str  # the tree that the task starts from

    @classmethod
    async def of(cls, context: Context) -> Self:
        """A push does not move a task that is under way: `join` puts it on top, and takes green again."""
        task = context.dossier.plan.task(int(context.step.params["task"]))
        return cls(context, task, await context.code(context.step.began_on))

    @property
    def tier(self) -> Tier | None:
        return Tier.HEAVY if self.task.weight == "heavy" else None

    @property
    def cases(self) -> list[Case]:
        """A fix task has one for each thing that it fixes and a test can show."""
        task, dossier = self.task, self.context.dossier
        if not task.fixes:
            return dossier.cases.of_task(task.number)
        cases = []
        for name in task.fixes if task.proof == "test" else []:
            finding = dossier.review.finding(name)
            if finding is None or finding.testable:
                text = f"Fails until this is done: {(finding and finding.expected) or (finding or task).title}"
                cases.append(
                    Case(id=name, task=task.number, kind="Edge Case", requirements=task.requirements, text=text)
                )
        return cases

    @property
    def reproduction(self) -> Reproduction | None:
        """The bug's test belongs to the first task that is proved by test."""
        dossier = self.context.dossier
        first = next((task for task in dossier.plan.tasks if task.proof == "test"), None)
        return (
            dossier.reproduction if self.task == first and dossier.reproduction and dossier.reproduction.test else None
        )

    def inputs(self) -> dict[str, object]:
        dossier = self.context.dossier
        return {
            "spec": dossier.spec,
            "approach": dossier.plan.approach,
            "answered": [question for question in dossier.questions.values() if question.answer],
            "conventions": packed_conventions(dossier.text(CONTEXT_PACK)),
            "rules": dossier.config.prose_rules,
            "test_command": dossier.survey.test_command,
            # Not the consents given since: they would make the call that earned them look new.
            "may_change": dossier.plan.changes_expectations,
            "task": self.task,
            "requirements": dossier.spec.texts(self.task.requirements),
        }
