"""Runs one step, for the service and for a local run. Whatever goes wrong, the run ends up in front of a person."""

import asyncio
from typing import Protocol

from stages.execute import execute, failed
from stages.framework.engine.checkpoint import Step
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import NeedsPerson, blocked
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.process import GitError


class StepHost(Protocol):
    """What differs between the service and a local run when a step is run."""

    async def context(self) -> StepContext:
        """The step's context. It is asked for again on each try."""

    def retry_after(self, error: Exception) -> float | None:
        """The seconds after which to try the step again, or None to stop it. Raises to abandon the step."""

    def explain(self, error: Exception) -> NeedsPerson:
        """What to tell a person about an error that the pipeline does not know. See `own_fault`."""


async def run_step(step: Step, host: StepHost) -> Outcome:
    while True:
        try:
            return await execute(await host.context())
        except Exception as error:  # noqa: BLE001  (a job's boundary)
            pause = host.retry_after(error)
            if pause is None:
                return failed(step, _explain(error, host).handoff)
        await asyncio.sleep(pause)


def own_fault(error: Exception, log: str) -> NeedsPerson:
    """The message for a bug in Arcus. `log` says where its traceback has been written."""
    return blocked(f"I failed by a fault of my own. {log} has the details.", type(error).__name__)


def _explain(error: Exception, host: StepHost) -> NeedsPerson:
    if isinstance(error, GitError):
        return blocked("Git failed.", str(error))
    if isinstance(error, NewerFormat):
        return blocked(f"I cannot read one of this run's records. {error}")
    return host.explain(error)
