"""The step job: claims the step whose turn it is, runs it while the lease holds, and hands in its outcome."""

import asyncio
import contextlib
import secrets
from functools import partial

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.services.draining import Drained, DrainingAgent
from bot.services.ledger import StoreLedger
from bot.services.service import Service
from bot.store.errors import StoreError
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost, while_held
from stages.execute import execute, failed
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.signals import Claim, Finish, Lapse, Rejected, Why
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.saved_calls import SavedCalls
from stages.framework.runtime.stops import blocked
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.repository import GitError

log = structlog.get_logger()

GIT_TRIES = 3


async def run_step(service: Service, stop: asyncio.Event) -> None:
    lease = secrets.token_hex(8)
    if not (claimed := await _claim_next(service, lease)):
        return
    run, step = claimed
    thread, agent = ThreadKey.of(run), DrainingAgent(service.agent, stop)
    structlog.contextvars.bind_contextvars(run=f"{run.repository_id}/{run.number}", step=step)
    log.info("step started", attempt=run.steps[step].attempt)
    renew = partial(service.runs.renew_lease, thread, step, lease)
    try:
        await service.queue_publish(thread)
        outcome = await while_held(agent.until_drained(_outcome(service, agent, run, step, lease)), renew)
        await service.signal(thread, Finish(step, lease, outcome))
        log.info("step ended", outcome=outcome.handoff.waits_for if outcome.handoff else outcome.name)
    except (Rejected, LockLost):
        return  # another worker has the step, or it is no longer wanted
    except Drained:
        await _hand_back(service, thread, step, lease)
    except asyncio.CancelledError:
        await _hand_back(service, thread, step, lease)
        raise


async def _claim_next(service: Service, lease: str) -> tuple[Checkpoint, str] | None:
    line = service.store.step_queue
    waiting = await line.waiting()
    for turn in waiting:
        try:
            run = await service.runs.apply(turn.thread, Claim(turn.step, lease))
        except Rejected as rejection:  # as a rule, another worker was quicker
            if rejection.why is Why.NO_RUN:
                await line.remove(turn)
        except StoreError:
            raise
        except Exception:  # a run that is damaged, or of a newer format, must not hold up the line
            log.exception("step not claimed", run=turn.thread, step=turn.step)
        else:
            if turn != waiting[-1]:
                await service.queue_turn()
            return run, turn.step
    return None


async def _hand_back(service: Service, thread: ThreadKey, step: str, lease: str) -> None:
    """So that the next worker need not wait for the lease to lapse."""
    with contextlib.suppress(Rejected, StoreError):
        await service.signal(thread, Lapse(step, lease, handed_back=True))


async def _outcome(service: Service, agent: DrainingAgent, run: Checkpoint, step: str, lease: str) -> Outcome:
    """The job's boundary: whatever goes wrong, the run ends up in front of a person and not in limbo."""
    git_failures = 0
    while True:
        try:
            return await execute(await _context(service, agent, run, step, lease))
        except StoreError:
            raise
        except GitHubUnavailable as error:
            await asyncio.sleep(error.retry_after)
            continue
        except GitError as error:
            if (git_failures := git_failures + 1) < GIT_TRIES:
                await asyncio.sleep(git_failures)
                continue
            stop = blocked("Git failed.", str(error))
        except GitHubRefused as error:
            stop = blocked("GitHub refused a request.", str(error))
        except NewerFormat as error:
            stop = blocked(f"I cannot read one of this run's records. {error}")
        except Exception as error:
            log.exception("step failed")
            stop = blocked("I failed by a fault of my own. The operator's log has the details.", type(error).__name__)
        return failed(run.steps[step], stop.handoff)


async def _context(service: Service, agent: DrainingAgent, run: Checkpoint, step: str, lease: str) -> StepContext:
    settings = service.settings
    forge = await service.forge(run.repository_id)
    meter = service.store.spending.meter(run, step, lease, forge.home.installation_id, settings.daily_budget_usd)
    ledger = StoreLedger(service.store, run, step, meter, service.redact, agent.close)
    return StepContext(
        run=run,
        step=run.steps[step],
        artifacts=await service.runs.artifacts(run),
        manifest=service.manifest,
        repository=forge.repository,
        workspace=await service.workspace(run.repository_id),
        agent=agent,
        forge=forge,
        children=await service.family(run.repository_id),
        ledger=ledger,
        calls=SavedCalls(ledger),
        author=await service.author(),
        budget_cap_usd=settings.run_budget_cap_usd,
        secrets=service.secrets,
    )
