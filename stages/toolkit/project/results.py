"""What one run of a repository's tests showed, in the same shape for every runner."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import BaseModel

TestStatus = Literal["passed", "failed", "error", "skipped"]
RED = ("failed", "error")
EXIT_STATUS = "(exit status)"  # Ends the name of a result that stands for a failed command.
Fault = Literal["not_configured", "no_report", "bad_report", "time", "memory", "foreign_code", "needs_loopback"]


class TestResult(BaseModel, frozen=True):
    """`id` is what a person would type: `path::name` where the path is known, else the name. Ids may repeat."""

    __test__ = False

    id: str
    path: str | None = None
    name: str
    status: TestStatus
    message: str = ""


class LoadError(BaseModel, frozen=True):
    """A test file that did not load or compile. `missing_name` means that it uses something not written yet."""

    path: str
    message: str
    kind: Literal["missing_name", "other"]


class SuiteResult(BaseModel, frozen=True):
    """With a `fault` the run is no evidence of a pass, and `fault_message` gives the cause and the next step."""

    tests: list[TestResult] = []
    load_errors: list[LoadError] = []
    seconds: float = 0
    output: str = ""
    fault: Fault | None = None
    fault_message: str = ""
    # For each path, its covered lines and its executable lines.
    coverage: dict[str, tuple[frozenset[int], frozenset[int]]] | None = None

    def reworded(self, edit: Callable[[str], str]) -> Self:
        """A copy in which `edit` has been applied to the output and to every message."""
        tests = [
            test.model_copy(update={"message": edit(test.message)}) if test.message else test for test in self.tests
        ]
        errors = [error.model_copy(update={"message": edit(error.message)}) for error in self.load_errors]
        texts = {"output": edit(self.output), "fault_message": edit(self.fault_message)}
        return self.model_copy(update={"tests": tests, "load_errors": errors, **texts})
