"""The blind tests and their results.

The tests are never published. `acceptance.json` is, so it holds none of their text or names.
"""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.plan import Task
from stages.framework.artifacts.review import Review
from stages.framework.artifacts.spec import RequirementId
from stages.toolkit.base.formats import Format
from stages.toolkit.verify.test_names import tidy_id, without_row

BLIND_TESTS = "blind-tests.json"
ACCEPTANCE = "acceptance.json"
SHORTEST_QUOTE = 16  # a shorter line, such as `import pytest`, gives nothing away

AcceptanceResult = Literal["PASS", "FAIL", "WAIVED"]


class BlindTest(BaseModel):
    id: SkipJsonSchema[str] = ""
    test: Line = Field(description="path::name, as the runner reports it")
    requirement: RequirementId
    fails_today: bool = Field(default=True, description="False if the test already passes today")

    @property
    def path(self) -> str:
        return tidy_id(self.test).partition("::")[0]


class BlindTests(BaseModel):
    """`blind-tests.json`: the test files, and the requirement that each test checks."""

    format: Format = 1
    written_for: str = ""  # a digest of the spec
    files: dict[str, str] = {}
    tests: list[BlindTest] = []

    def quoted_in(self, text: str) -> bool:
        """Whether the text gives away a test's file, its name or one of its lines."""
        lines = [_squeezed(line) for content in self.files.values() for line in content.splitlines()]
        names = [_squeezed(without_row(test.test).rpartition("::")[2]) for test in self.tests]
        secrets = [*map(_squeezed, self.files), *(part for part in lines + names if len(part) >= SHORTEST_QUOTE)]
        squeezed = _squeezed(text)
        return any(secret in squeezed for secret in secrets)


def _squeezed(text: str) -> str:
    return re.sub(r"[\s`'\"]+", "", text)


class BlindTestResult(BaseModel):
    """The latest result of one blind test."""

    id: str
    requirement: str
    passed: bool
    finding: str = ""  # the id of the finding that reports its failure
    disputed: bool = False  # the verifier thinks that the test asks for more than the spec does


class Acceptance(BaseModel):
    """`acceptance.json`: the results of the blind tests."""

    format: Format = 1
    written_for: str = ""  # a digest of the spec
    tree: str = ""  # of the code that was last verified
    whole: bool = False  # every test ran on that tree, and not only those affected
    checks: list[BlindTestResult] = []
    joined: list[str] = []  # the files that the branch holds, once closure has put them there
    kept_off: bool = False  # the files were left off the branch, because verification refused them

    def artifacts(self) -> dict[str, str]:
        return {ACCEPTANCE: self.model_dump_json(indent=1)}

    def waiver(self, check: BlindTestResult, review: Review) -> str:
        """Return who waived this failure and why, or "" if nobody did."""
        finding = review.finding(check.finding)
        if finding and finding.status == "dismissed":
            return finding.ruling
        return next((f"by {w.by}: {w.reason}" for w in review.waivers if check.finding in w.findings), "")

    def failures(self, review: Review) -> list[BlindTestResult]:
        return [check for check in self.checks if not check.passed and not self.waiver(check, review)]

    def result(self, review: Review) -> AcceptanceResult | None:
        """Return the overall result, or None if no blind test has run."""
        if not self.checks:
            return None
        if self.failures(review):
            return "FAIL"
        return "PASS" if all(check.passed for check in self.checks) else "WAIVED"


def affected_requirements(tasks: Sequence[Task], changed: Collection[str]) -> set[str]:
    """Return the requirements that a change to these files could break.

    They are those of the tasks that own a changed file, and of the tasks built on them. A file that no task owns
    affects all.
    """
    planned = [task for task in tasks if not task.fixes]
    stray = set(changed) - {path for task in planned for path in task.files}
    reached = {task.number for task in planned if stray or set(changed) & set(task.files)}
    while more := {task.number for task in planned if reached & set(task.blocked_by)} - reached:
        reached |= more
    return {name for task in planned if task.number in reached for name in task.requirements}
