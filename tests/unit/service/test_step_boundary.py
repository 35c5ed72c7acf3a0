"""What becomes of an error that the pipeline does not handle itself."""

from dataclasses import dataclass

import pytest

from bot.services.step_boundary import own_fault, run_step
from stages.framework.engine.checkpoint import Step, WaitFor
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.process import GitError

STEP = Step.model_construct(id="plan", stage="plan")


@dataclass
class FailingHost:
    """Fails with each error in turn, and asks for another try until they run out."""

    errors: list

    async def context(self):
        raise self.errors.pop(0)

    def retry_after(self, error):
        return 0 if self.errors else None

    def explain(self, error):
        return own_fault(error, "The log")


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ([GitError("bad object")], "Git failed.\n\n```\nbad object"),
        ([NewerFormat("Upgrade this Arcus.")], "I cannot read one of this run's records. Upgrade this Arcus."),
        ([KeyError("private")], "I failed by a fault of my own. The log has the details.\n\n```\nKeyError\n"),
        ([KeyError("tried again"), GitError("the last")], "Git failed.\n\n```\nthe last"),
    ],
)
async def test_the_run_is_blocked_with_the_last_cause(errors, message):
    outcome = await run_step(STEP, FailingHost(errors))
    assert outcome.handoff.waits_for is WaitFor.BLOCKED and outcome.handoff.message.startswith(message)
