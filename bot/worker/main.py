"""Runs a worker: the three kinds of job, the timer, the polls, and the pruning of its disk."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from bot.base.settings import Settings
from bot.github.client import GitHubApp
from bot.services.caches import keep_pruning
from bot.store.queue import Job, JobLane, cancel_all, run_jobs
from bot.store.store import open_worker_store
from bot.worker.service import Service
from stages.framework.engine.manifest import Manifest
from stages.registry import load_pipeline
from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.sandbox.access import Sandbox
from stages.toolkit.sandbox.find import find_sandbox
from stages.toolkit.sandbox.operator_secrets import secrets_in

SHORT_JOBS_AT_ONCE = 32
THREADS_FOR_A_STEP = 2


async def run_worker(settings: Settings, redis_url: str, stop: asyncio.Event) -> None:
    # With Python's default of six threads on two cores, six slow fetches or pushes would stop every run's git.
    threads = ThreadPoolExecutor(SHORT_JOBS_AT_ONCE + THREADS_FOR_A_STEP * settings.max_steps)
    asyncio.get_running_loop().set_default_executor(threads)
    sandbox = find_sandbox(settings.preferred_sandbox)
    async with open_service(settings, redis_url, os.environ, load_pipeline(), sandbox) as service:
        await do_jobs(service, redis_url, stop, service.poller.keep_polling(), keep_pruning(settings.data_dir))


@asynccontextmanager
async def open_service(
    settings: Settings, redis_url: str, environ: Mapping[str, str], manifest: Manifest, sandbox: Sandbox
) -> AsyncIterator[Service]:
    """Connect to Redis, GitHub and the model, and build the worker's parts on those connections."""
    async with (
        open_worker_store(redis_url, manifest, settings.lease_seconds) as store,
        GitHubApp(settings, store.rate_limits) as github,
        aclosing(ConfiguredAgent(environ)) as agent,
    ):
        secrets = (*settings.secrets, *secrets_in(environ))
        yield Service(settings, manifest, store, github, agent, sandbox, secrets)


async def do_jobs(service: Service, redis_url: str, stop: asyncio.Event, *loops: Coroutine[Any, Any, None]) -> None:
    """Run jobs and the timer, with `loops` beside them, until `stop` is set."""
    jobs: dict[JobLane, Job] = {
        "route": service.route_job.run,
        "step": partial(service.step_job.run, stop),
        "publish": service.publish_job.run,
    }
    limits: dict[JobLane, int] = {
        "route": SHORT_JOBS_AT_ONCE,
        "step": service.settings.max_steps,
        "publish": SHORT_JOBS_AT_ONCE,
    }
    background = (service.restorer.rewrite_backups_if_key_changed(), service.sweeper.keep_sweeping(), *loops)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(work) for work in background]
        try:
            await run_jobs(redis_url, jobs, limits, stop, service.settings.drain_seconds)
        finally:
            await cancel_all(tasks)
