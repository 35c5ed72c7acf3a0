"""Builds a worker's parts and hands each the others that it uses. No part knows of this class."""

import asyncio
from functools import partial

from bot.base.settings import Settings
from bot.github.backups import BackupSigner
from bot.github.client import GitHubApp
from bot.publisher.comments import Comments
from bot.publisher.outbox import OutboxSender
from bot.publisher.publish import Publisher
from bot.services.dispatcher import Dispatcher
from bot.services.run_view import RunViews
from bot.services.workspaces import Workspaces
from bot.store.store import Store
from bot.worker.allowed_owners import AllowedOwners
from bot.worker.jobs.apply_decisions import DecisionApplier
from bot.worker.jobs.load_event import EventLoader
from bot.worker.jobs.publish import PublishJob
from bot.worker.jobs.recheck import Rechecker
from bot.worker.jobs.restore import Restorer
from bot.worker.jobs.route import RouteJob
from bot.worker.jobs.step import StepJob
from bot.worker.jobs.sweep import Sweeper
from bot.worker.polling.expiry import ExpiryPoll
from bot.worker.polling.installations import InstallationsPoll
from bot.worker.polling.ready_runs import ReadyRunsPoll
from bot.worker.polling.repository import RepositoryPoll
from bot.worker.polling.schedule import Poller
from stages.framework.engine.manifest import Manifest
from stages.toolkit.agents.interface import Agent
from stages.toolkit.base.untrusted import redact
from stages.toolkit.sandbox.access import Sandbox
from stages.toolkit.sandbox.process import CommandLimits


class Service:
    def __init__(
        self,
        settings: Settings,
        manifest: Manifest,
        store: Store,
        github: GitHubApp,
        agent: Agent,
        sandbox: Sandbox,
        secrets: tuple[str, ...],
    ) -> None:
        """`secrets` are the operator's, which are kept out of commits, transcripts and all that goes to GitHub."""
        self.settings = settings
        hide_secrets = partial(redact, secrets=secrets)
        limits = CommandLimits(place=asyncio.Semaphore(settings.max_sandboxes))

        self.dispatcher = dispatcher = Dispatcher(store.runs, store.jobs)
        self.signer = signer = BackupSigner(settings.private_key.get_secret_value(), settings.earlier_keys)
        workspaces = Workspaces(github, store.repositories, settings.data_dir, sandbox, limits)
        views = RunViews(store, github, manifest, settings.run_budget_cap_usd)
        owners = AllowedOwners(settings, github, store.repositories)

        comments = partial(Comments, store.comment_index, github, hide_secrets)
        outbox = OutboxSender(store.outbox, store.locks, store.repositories, comments)
        publisher = Publisher(store, dispatcher, workspaces, views, comments, signer, settings.status_seconds)
        rechecker = Rechecker(store.runs, store.repositories, github, workspaces, dispatcher)
        self.restorer = Restorer(store, github, workspaces, dispatcher, comments, signer, settings.keep_days)

        self.route_job = RouteJob(
            store=store,
            owners=owners,
            restorer=self.restorer,
            loader=EventLoader(github, store.runs, manifest, settings.run_budget_cap_usd),
            applier=DecisionApplier(github, dispatcher, store.outbox, views),
            rechecker=rechecker,
            outbox=outbox,
        )
        self.step_job = StepJob(settings, manifest, store, github, workspaces, dispatcher, agent, secrets)
        self.publish_job = PublishJob(store.runs, store.locks, outbox, publisher)

        self.sweeper = Sweeper(store, dispatcher, settings.status_seconds)
        self.poller = Poller(
            schedule=store.polls,
            locks=store.locks,
            poll_seconds=settings.poll_seconds,
            installations=InstallationsPoll(store, github, owners, dispatcher),
            repository=RepositoryPoll(store, github, self.restorer, manifest),
            ready_runs=ReadyRunsPoll(store, github, rechecker),
            expiry=ExpiryPoll(store, dispatcher, settings.keep_days),
        )
