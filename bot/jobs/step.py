"""The step job: claims a step, runs it while the lease holds, and hands in its outcome."""

import asyncio
import contextlib
import secrets
from functools import partial

import structlog
from redis.exceptions import RedisError

from bot.github.client import GitHubRefused, GitHubUnavailable
from bot.jobs.service import Service
from bot.store.keys import ThreadKey
from bot.store.ledger import RedisLedger
from bot.store.locks import Lost, while_held
from bot.store.spending import RedisMeter
from stages.engine.checkpoint import Checkpoint
from stages.engine.outcome import Outcome
from stages.engine.signals import Claim, Finish, Rejected
from stages.step.context import Context
from stages.step.execute import execute, failed
from stages.step.stops import parked
from stages.workspace.git import GitError

log = structlog.get_logger()

GIT_TRIES = 3


async def run_step(service: Service, repository_id: int, number: int, step: str) -> None:
    thread, lease = ThreadKey(repository_id, number), secrets.token_hex(8)
    structlog.contextvars.bind_contextvars(run=f"{repository_id}/{number}", step=step)
    renew = partial(service.runs.renew, thread, step, lease)
    try:
        run = await service.runs.apply(thread, Claim(step, lease))
        log.info("step started", attempt=run.steps[step].attempt)
        await service.queue_publish(thread)
        outcome = await while_held(_outcome(service, run, step, lease), lambda: renew(service.runs.lease_seconds))
        await service.signal(thread, Finish(step, lease, outcome))
        log.info("step ended", outcome=outcome.handoff.waits_for if outcome.handoff else outcome.name)
    except (Rejected, Lost):
        return  # another worker has the step, or it is no longer wanted
    except (asyncio.CancelledError, RedisError):
        with contextlib.suppress(RedisError):
            await asyncio.shield(renew(0))  # so that the next worker need not wait for it to lapse
        raise


async def _outcome(service: Service, run: Checkpoint, step: str, lease: str) -> Outcome:
    """The job's boundary: whatever goes wrong, the run ends up in front of a person and not in limbo."""
    git_failures = 0
    while True:
        try:
            return await execute(await _context(service, run, step, lease))
        except RedisError:
            raise
        except GitHubUnavailable as error:
            await asyncio.sleep(error.retry_after)
            continue
        except GitError as error:
            if (git_failures := git_failures + 1) < GIT_TRIES:
                await asyncio.sleep(git_failures)
                continue
            stop = parked("Git failed.", str(error))
        except GitHubRefused as error:
            stop = parked("GitHub refused a request.", str(error))
        except Exception as error:
            log.exception("step failed")
            stop = parked("I failed by a fault of my own. The operator's log has the details.", type(error).__name__)
        return failed(run.steps[step], stop.handoff)


async def _context(service: Service, run: Checkpoint, step: str, lease: str) -> Context:
    thread, settings = ThreadKey.of(run), service.settings
    forge = await service.forge(run.repository_id)
    on_timer = thread.chore("lease", step, lease)
    meter = RedisMeter(
        service.redis, service.runs, run, on_timer, forge.home.installation_id, settings.daily_budget_usd
    )
    return Context(
        run=run,
        step=run.steps[step],
        dossier=await service.runs.dossier(run),
        manifest=service.manifest,
        repository=forge.repository,
        workspace=await service.workspace(run.repository_id),
        agent=service.agent,
        forge=forge,
        family=await service.family(run.repository_id),
        ledger=RedisLedger(
            service.redis, service.runs, run, step, meter, service.redact, partial(service.queue_publish, thread)
        ),
        author=await service.author(),
        budget_cap_usd=settings.run_budget_cap_usd,
    )
