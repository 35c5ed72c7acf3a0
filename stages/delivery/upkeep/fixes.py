"""Turn the steward's fixes into tasks at the end of the plan, which are built and checked like any other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from stages.framework.artifacts.markdown_sections import Line, Name
from stages.framework.artifacts.plan import Task
from stages.framework.artifacts.steward import StewardRecord
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_floors
from stages.framework.runtime.stops import Refused
from stages.review.fix_tasks import next_task_number, requested_task


class Fix(BaseModel):
    title: Line = Field(description="The change, as one imperative line")
    how: Line = Field(description="What is wrong and what to change, for a builder who sees nothing else")
    files: list[Name] = Field(min_length=1, description="Every file to change or create, tests included")
    testable: bool = Field(default=False, description="A new test would fail today and pass afterwards")


@dataclass
class UpkeepResult:
    """What one steward step has decided: its new record, tasks to add, and things to tell people."""

    record: StewardRecord
    tasks: list[Task] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    unattended: bool = False  # no writer asked for any of its tasks

    def add_task(self, context: StepContext, fix: Fix, cause: str) -> int:
        artifacts = context.artifacts
        number = next_task_number(artifacts) + len(self.tasks)
        task = requested_task(
            artifacts,
            number,
            fixes=f"S{number}",
            title=fix.title,
            description=f"{cause} {fix.how}",
            files=fix.files,
            testable=fix.testable,
        )
        self.tasks.append(task)
        return number

    def artifacts(self, context: StepContext) -> dict[str, str]:
        if not self.tasks:
            return self.record.artifacts()
        return self.record.artifacts() | context.artifacts.with_tasks(context.artifacts.plan.tasks + self.tasks)

    async def checked(self, context: StepContext) -> "UpkeepResult":
        """Return this result. Raises `Refused` if one of its tasks cannot be built."""
        await check_floors(context.with_artifacts(self.artifacts(context)), ["tasks_buildable"])
        return self


def check_fix_goes_with(action: str, fix: Fix | None) -> None:
    if (action == "fix") != (fix is not None):
        raise ValueError("give `fix` when the action is `fix`, and only then")


def check_each_once(what: str, count: int, numbers: Sequence[int]) -> None:
    if sorted(numbers) != list(range(1, count + 1)):
        raise Refused(f"Each {what} from 1 to {count} must stand exactly once, and you gave {sorted(numbers)}.")
