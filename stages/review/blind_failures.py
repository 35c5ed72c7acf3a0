"""Have the verifier describe each failing blind test as behaviour, so that a builder never sees the test."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from stages.building.blind.worktree import with_blind_tests
from stages.framework.artifacts.markdown_sections import Line, Name, blocks
from stages.framework.artifacts.review import ACCEPTANCE_AXIS, Finding
from stages.framework.artifacts.spec import SPEC
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused


class Discrepancy(BaseModel):
    id: str = Field(description="The failure's id")
    expected: Line = Field(description="The situation, and what the spec says must happen in it")
    actual: Line = Field(description="What the code does instead")
    path: Name = Field(description="The product file where the fault most likely lies")
    wrong_test: str = Field(default="", description="Only if the spec does not ask for what the test expects: why")

    def finding(self, requirement: str) -> Finding:
        doubt = self.wrong_test and f"The verifier doubts the test: {self.wrong_test}"
        return Finding(
            axis=ACCEPTANCE_AXIS,
            severity="critical",
            path=self.path,
            title=f"{requirement} is not met: {self.actual}"[:240],
            detail=blocks(f"Expected: {self.expected}", f"Actual: {self.actual}", doubt),
            requirement=requirement,
            testable=True,
            expected=self.expected,
        )


class VerifierAnswer(BaseModel):
    discrepancies: list[Discrepancy]


async def describe_failures(isolated: StepContext, failures: Mapping[str, str]) -> dict[str, Discrepancy]:
    """Return a description of each failure, by test id. One that quotes a test is refused."""
    if not failures:
        return {}
    blind, paths = isolated.artifacts.blind, set(await isolated.repository.files(await isolated.code()))

    async def accept(reply: AgentReply[VerifierAnswer]) -> dict[str, Discrepancy]:
        reported = {entry.id.strip().upper(): entry for entry in reply.answer.discrepancies}
        for name in failures:
            if (entry := reported.get(name)) is None:
                raise Refused(f"Your answer has nothing on {name}.")
            if entry.path not in paths:
                raise Refused(f"{name}: {entry.path} is no file of the product.")
            if blind.quoted_in(f"{entry.expected} {entry.actual} {entry.wrong_test}"):
                raise Refused(f"{name} quotes a test's line, name or file. Say it in words of your own.")
        return {name: reported[name] for name in failures}

    failed = [(test, failures[test.id]) for test in blind.tests if test.id in failures]
    inputs = {"spec": isolated.artifacts.text(SPEC), "failed": failed}
    return await ask_until_accepted(
        isolated, AgentRequest("verifier", VerifierAnswer, inputs, await with_blind_tests(isolated)), accept
    )
