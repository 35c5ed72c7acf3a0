"""The step job: claims the next step in the queue, runs it while its lease holds, and stores its outcome."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

import structlog

from bot.base.settings import Settings
from bot.github.children import GitHubChildren
from bot.github.client import GitHubApp
from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.services.dispatcher import Dispatcher
from bot.services.draining import Drained, DrainingAgent
from bot.services.ledger import StoreLedger
from bot.services.step_boundary import own_fault, run_step
from bot.services.workspaces import Workspaces
from bot.store.errors import StoreError
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost, while_held
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Claim, Finish, Lapse, Rejected, Why
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.saved_calls import SavedCalls
from stages.framework.runtime.stops import NeedsPerson, blocked
from stages.toolkit.agents.interface import Agent
from stages.toolkit.base.untrusted import redact
from stages.toolkit.git.process import GitError

log = structlog.get_logger()

GIT_TRIES = 3


@dataclass(frozen=True)
class ClaimedStep:
    run: Checkpoint
    step: str
    lease: str  # a random name for this worker's claim; an outcome under any other lease is rejected

    @property
    def thread(self) -> ThreadKey:
        return ThreadKey.of(self.run)


@dataclass(frozen=True)
class StepJob:
    settings: Settings
    manifest: Manifest
    store: Store
    github: GitHubApp
    workspaces: Workspaces
    dispatcher: Dispatcher
    agent: Agent
    secrets: tuple[str, ...] = field(repr=False)

    async def run(self, stop: asyncio.Event) -> None:
        """Run one step, if any is waiting. Once `stop` is set, it is handed back when its agent calls have ended."""
        if not (claimed := await self._claim_next()):
            return
        thread, step = claimed.thread, claimed.run.steps[claimed.step]
        structlog.contextvars.bind_contextvars(run=f"{thread.repository_id}/{thread.number}", step=step.id)
        log.info("step started", attempt=step.attempt)
        agent = DrainingAgent(self.agent, stop)
        host = _ServiceHost(partial(self._context, claimed, agent))
        renew = partial(self.store.runs.renew_lease, thread, step.id, claimed.lease)
        try:
            await self.store.jobs.enqueue_publish(thread)
            outcome = await while_held(agent.until_drained(run_step(step, host)), renew)
            await self.dispatcher.send(thread, Finish(step.id, claimed.lease, outcome))
            log.info("step ended", outcome=outcome.handoff.waits_for if outcome.handoff else outcome.name)
        except (Rejected, LockLost):
            return  # another worker has the step, or it is no longer wanted
        except Drained:
            await self._hand_back(claimed)
        except asyncio.CancelledError:
            await self._hand_back(claimed)
            raise

    async def _claim_next(self) -> ClaimedStep | None:
        lease = secrets.token_hex(8)
        waiting = await self.store.step_queue.waiting()
        for queued in waiting:
            try:
                run = await self.store.runs.apply(queued.thread, Claim(queued.step, lease))
            except Rejected as rejection:  # usually another worker was quicker
                if rejection.why is Why.NO_RUN:
                    await self.store.step_queue.remove(queued)
            except StoreError:
                raise
            except Exception:  # a run that is damaged, or of a newer format, must not hold up the queue
                log.exception("step not claimed", run=queued.thread, step=queued.step)
            else:
                if queued != waiting[-1]:
                    await self.store.jobs.enqueue_step()
                return ClaimedStep(run, queued.step, lease)
        return None

    async def _hand_back(self, claimed: ClaimedStep) -> None:
        """Give up the lease, so that the next worker need not wait for it to lapse."""
        with contextlib.suppress(Rejected, StoreError):
            await self.dispatcher.send(claimed.thread, Lapse(claimed.step, claimed.lease, handed_back=True))

    async def _context(self, claimed: ClaimedStep, agent: DrainingAgent) -> StepContext:
        run, store = claimed.run, self.store
        forge = await self.workspaces.forge(run.repository_id)
        installation_id = forge.installed.installation_id
        meter = store.spending.meter(run, claimed.step, claimed.lease, installation_id, self.settings.daily_budget_usd)
        ledger = StoreLedger(store, run, claimed.step, meter, partial(redact, secrets=self.secrets), agent.end_call)
        return StepContext(
            run=run,
            step=run.steps[claimed.step],
            artifacts=await store.runs.artifacts(run),
            manifest=self.manifest,
            repository=forge.repository,
            workspace=await self.workspaces.open(run.repository_id),
            agent=agent,
            forge=forge,
            children=GitHubChildren(forge.client, store.runs, run.repository_id),
            ledger=ledger,
            calls=SavedCalls(ledger),
            author=(await self.github.identity()).as_author,
            budget_cap_usd=self.settings.run_budget_cap_usd,
            secrets=self.secrets,
        )


@dataclass
class _ServiceHost:
    """The `StepHost` of the service, where GitHub or git may fail for a moment."""

    open_context: Callable[[], Awaitable[StepContext]]
    git_failures: int = 0

    async def context(self) -> StepContext:
        return await self.open_context()

    def retry_after(self, error: Exception) -> float | None:
        if isinstance(error, StoreError):  # no outcome could be stored
            raise error
        if isinstance(error, GitHubUnavailable):
            return error.retry_after
        if isinstance(error, GitError):
            self.git_failures += 1
            if self.git_failures < GIT_TRIES:
                return self.git_failures
        return None

    def explain(self, error: Exception) -> NeedsPerson:
        if isinstance(error, GitHubRefused):
            return blocked("GitHub refused a request.", str(error))
        log.exception("step failed")
        return own_fault(error, "The operator's log")
