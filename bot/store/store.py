"""The stores, on one connection to Redis."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.store.backup_state import BackupState
from bot.store.budgets import Spending
from bot.store.commands import Redis
from bot.store.comment_index import CommentIndex
from bot.store.connection import connect, connect_patiently
from bot.store.dashboard import DashboardData
from bot.store.dashboard_index import RunIndex
from bot.store.inbox import InboxWriter
from bot.store.locks import Locks
from bot.store.outbox import Outbox
from bot.store.poll_cursors import PollCursors
from bot.store.poll_schedule import PollSchedule
from bot.store.publisher_memory import PublisherMemories
from bot.store.queue import Queue
from bot.store.queue_position import QueuePositions
from bot.store.rate_limits import RateLimits
from bot.store.repositories import InstalledRepositories
from bot.store.retention import Retention
from bot.store.runs import Runs
from bot.store.seen_events import SeenEvents
from bot.store.step_queue import StepQueue
from bot.store.step_records import AgentCalls, Bundles
from bot.store.tickets import TicketDigests
from bot.store.timers import Timer
from stages.framework.engine.manifest import Manifest


class Store:
    def __init__(self, redis: Redis, manifest: Manifest, lease_seconds: float = 0) -> None:
        """`lease_seconds` is how long a dead worker keeps its steps and locks. Only a worker needs to give it."""
        # Runs
        self.runs = Runs(redis, manifest, lease_seconds)
        self.run_index = RunIndex(redis)
        self.calls = AgentCalls(redis)
        self.bundles = Bundles(redis)
        self.spending = Spending(redis, self.runs)
        self.retention = Retention(redis, self.runs)
        self.backups = BackupState(redis)
        # Work to do
        self.inbox = InboxWriter(redis)
        self.jobs = Queue(redis)
        self.step_queue = StepQueue(redis)
        self.queue_positions = QueuePositions(redis)
        self.timer = Timer(redis)
        self.locks = Locks(redis, lease_seconds)
        # Reading from GitHub
        self.repositories = InstalledRepositories(redis)
        self.seen_events = SeenEvents(redis)
        self.polls = PollSchedule(redis, lease_seconds)
        self.poll_cursors = PollCursors(redis)
        # Writing to GitHub
        self.outbox = Outbox(redis)
        self.publisher_memories = PublisherMemories(redis)
        self.comment_index = CommentIndex(redis)
        self.rate_limits = RateLimits(redis)
        # The dashboard
        self.dashboard = DashboardData(redis)
        self.tickets = TicketDigests(redis)


@asynccontextmanager
async def open_store(url: str, manifest: Manifest) -> AsyncIterator[Store]:
    """A store that raises `StoreError` while Redis is down, for a process that must answer at once."""
    async with connect(url) as redis:
        yield Store(redis, manifest)


@asynccontextmanager
async def open_worker_store(url: str, manifest: Manifest, lease_seconds: float) -> AsyncIterator[Store]:
    """A store that waits while Redis is down, so that no paid work fails."""
    async with connect_patiently(url) as redis:
        yield Store(redis, manifest, lease_seconds)
