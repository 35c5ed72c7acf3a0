"""A worker: the three kinds of job, the sweep and the polls."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from bot.base.settings import Settings
from bot.github.backups import BackupSigner
from bot.github.client import GitHubApp
from bot.services.caches import keep_pruning
from bot.services.service import Service
from bot.store.queue import Job, Lane, cancel_all, run_jobs
from bot.store.store import open_worker_store
from bot.worker.jobs.publish import publish_thread
from bot.worker.jobs.restore import sign_afresh
from bot.worker.jobs.route import route_event
from bot.worker.jobs.step import run_step
from bot.worker.jobs.sweep import keep_sweeping
from bot.worker.polling.schedule import keep_polling
from stages.framework.engine.manifest import Manifest
from stages.registry import load_pipeline
from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.sandbox.find import CommandLimits, find_sandbox
from stages.toolkit.sandbox.operator_secrets import secrets_in

SHORT_JOBS_AT_ONCE = 32
THREADS_FOR_A_STEP = 2


async def run_worker(settings: Settings, redis_url: str, stop: asyncio.Event) -> None:
    # With Python's default of six threads on two cores, six slow fetches or pushes would stop every run's git.
    threads = ThreadPoolExecutor(SHORT_JOBS_AT_ONCE + THREADS_FOR_A_STEP * settings.max_steps)
    asyncio.get_running_loop().set_default_executor(threads)
    async with open_service(settings, redis_url, os.environ, load_pipeline()) as service:
        await do_jobs(service, redis_url, stop, keep_polling(service), keep_pruning(settings.data_dir))


@asynccontextmanager
async def open_service(
    settings: Settings, redis_url: str, environ: Mapping[str, str], manifest: Manifest
) -> AsyncIterator[Service]:
    async with (
        open_worker_store(redis_url, manifest, settings.lease_seconds) as store,
        GitHubApp(settings, store.rate_limits) as github,
        aclosing(ConfiguredAgent(environ)) as agent,
    ):
        yield Service(
            settings=settings,
            manifest=manifest,
            store=store,
            github=github,
            agent=agent,
            sandbox=find_sandbox(settings.preferred_sandbox),
            limits=CommandLimits(place=asyncio.Semaphore(settings.max_sandboxes)),
            notary=BackupSigner(settings.private_key.get_secret_value(), settings.earlier_keys),
            secrets=(*settings.secrets, *secrets_in(environ)),
        )


async def do_jobs(service: Service, redis_url: str, stop: asyncio.Event, *beside: Coroutine[Any, Any, None]) -> None:
    jobs: dict[Lane, Job] = {
        "route": partial(route_event, service),
        "step": partial(run_step, service, stop),
        "publish": partial(publish_thread, service),
    }
    limits: dict[Lane, int] = {
        "route": SHORT_JOBS_AT_ONCE,
        "step": service.settings.max_steps,
        "publish": SHORT_JOBS_AT_ONCE,
    }
    async with asyncio.TaskGroup() as tasks:
        loops = [tasks.create_task(loop) for loop in (sign_afresh(service), keep_sweeping(service), *beside)]
        try:
            await run_jobs(redis_url, jobs, limits, stop, service.settings.drain_seconds)
        finally:
            await cancel_all(loops)
