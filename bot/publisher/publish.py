"""One publish: brings each thing that GitHub shows of a run up to date, in order."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import structlog

from bot.github.backups import BackupSigner
from bot.github.errors import GitHubRefused, GitHubUnavailable, RateLimited
from bot.publisher.announcements import publish_ending, publish_notices, publish_waits
from bot.publisher.backup import push_backup
from bot.publisher.branch import push_branch
from bot.publisher.campaign import advance_campaign, report_to_parent
from bot.publisher.checks import publish_checks
from bot.publisher.comments import Comments
from bot.publisher.context import PublishContext
from bot.publisher.issues import file_discoveries
from bot.publisher.pull_request import publish_pull_request
from bot.publisher.status import publish_label, publish_status
from bot.publisher.steward import publish_stewarding
from bot.services.dispatcher import Dispatcher
from bot.services.run_view import RunViews
from bot.services.workspaces import Workspaces
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint, State
from stages.framework.engine.signals import Halt
from stages.framework.runtime.commits import recover_objects
from stages.framework.runtime.stops import NeedsPerson, blocked
from stages.toolkit.git.process import GitError

log = structlog.get_logger()

REFUSED_SECONDS = 900  # the pause after GitHub has refused even a comment
LONGEST_PAUSE_SECONDS = 120  # between two tries during an outage
GIT_PATIENCE_SECONDS = 600  # how long git may keep failing before a person is told

_GIT_IS_DENIED = re.compile(r"(?i)returned error: 4(?!08|29)|authentication failed|could not read username|not found")


@dataclass(frozen=True)
class Publisher:
    store: Store
    dispatcher: Dispatcher
    workspaces: Workspaces
    views: RunViews
    comments: Callable[[InstalledRepository], Comments]
    signer: BackupSigner
    status_seconds: float  # the least time between two edits of a status comment that show only progress

    async def publish(self, run: Checkpoint) -> float | None:
        """Returns the seconds until the next publish, if something is left for later. Raises `GitHubUnavailable`."""
        context = await self._context(run)
        try:
            again_in = await self._publish(context)
        except GitHubUnavailable as error:
            if not isinstance(error, RateLimited):
                error.retry_after = max(error.retry_after, await _outage_pause(context))
            raise
        finally:
            await report_to_parent(context)
        context.memory.github_failing_since = None
        await context.save_memory()
        return again_in

    async def _context(self, run: Checkpoint) -> PublishContext:
        forge = await self.workspaces.forge(run.repository_id)
        return PublishContext(
            store=self.store,
            dispatcher=self.dispatcher,
            views=self.views,
            signer=self.signer,
            forge=forge,
            comments=self.comments(forge.installed),
            memory=await self.store.publisher_memories.load(run),
            view=await self.views.load(run),
        )

    async def _publish(self, context: PublishContext) -> float | None:
        """Publish what other work waits for, and then what only people read."""
        run, work_again_in = context.run, None
        if not run.halt:
            try:
                work_again_in = await _publish_work(context)
            except NeedsPerson as stop:
                if run.state is not State.CANCELLED:
                    await context.signal(Halt(str(stop)))
                    return None
        try:
            await publish_notices(context)
            await publish_waits(context)
            await publish_ending(context)
            status_again_in = await publish_status(context, self.status_seconds)
            backup_again_in = await push_backup(context)
            await publish_label(context)
        except GitHubRefused as error:  # there is nowhere left to say so
            log.warning("cannot publish", repository=run.repository_id, number=run.number, cause=str(error))
            return None if run.ended else REFUSED_SECONDS
        return min(filter(None, (status_again_in, work_again_in, backup_again_in)), default=None)


async def _outage_pause(context: PublishContext) -> float:
    """The seconds until the next try. The longer an outage has lasted, the less often GitHub is tried."""
    if context.memory.github_failing_since is None:
        context.memory.github_failing_since = time.time()
        await context.save_memory()
    return min((time.time() - context.memory.github_failing_since) / 4, LONGEST_PAUSE_SECONDS)


async def _publish_work(context: PublishContext) -> float | None:
    """Publish the branch, the pull request, checks and issues. Raises `NeedsPerson` if the run must halt."""
    run = context.run
    try:
        if run.branch:
            bundles = partial(context.store.bundles.all, run)
            await recover_objects(context.forge.repository, context.forge, run, bundles, [run.branch.head])
        await push_branch(context)
        if context.run.branch != run.branch:  # at once, so that the backup knows of all that is on GitHub
            await push_backup(context)
        await publish_pull_request(context)
        again_in = await advance_campaign(context)
        await publish_checks(context)
        await publish_stewarding(context)
        await file_discoveries(context)
    except GitError as error:
        raise await _after_git_failure(context, error) from error
    except GitHubRefused as error:
        raise blocked("GitHub refused to show my work.", str(error)) from error
    context.memory.git_failing_since = None
    await context.save_memory()
    return again_in


async def _after_git_failure(context: PublishContext, error: GitError) -> GitHubUnavailable | NeedsPerson:
    """Count the failure as an outage, unless git was denied access or has been failing for too long."""
    failing_since = context.memory.git_failing_since or time.time()
    may_pass = not _GIT_IS_DENIED.search(str(error)) and time.time() - failing_since < GIT_PATIENCE_SECONDS
    context.memory.git_failing_since = failing_since if may_pass else None
    await context.save_memory()
    if may_pass:
        return GitHubUnavailable(0, str(error))
    return blocked("Git cannot reach the repository.", context.redact(str(error)))
