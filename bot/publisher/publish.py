"""Compares what GitHub should show for a checkpoint with what it shows, and writes the difference."""

import re
import time
from functools import partial

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable, RateLimited
from bot.publisher import conversation
from bot.publisher.branch import push_branch
from bot.publisher.campaign import conduct, report_to_parent
from bot.publisher.checks import publish_checks
from bot.publisher.context import PublishContext, open_publish_context
from bot.publisher.issues import file_discoveries
from bot.publisher.pull_request import publish_pull_request
from bot.publisher.run_ref import push_run_ref
from bot.publisher.steward import publish_stewarding
from bot.services.service import Service
from stages.framework.engine.checkpoint import Checkpoint, State
from stages.framework.engine.signals import Halt
from stages.framework.runtime.commits import recover_objects
from stages.framework.runtime.stops import NeedsPerson, blocked
from stages.toolkit.git.repository import GitError

log = structlog.get_logger()

REFUSED_SECONDS = 900
LONGEST_PAUSE_SECONDS = 120
GIT_PATIENCE_SECONDS = 600

_GIT_IS_DENIED = re.compile(r"(?i)returned error: 4(?!08|29)|authentication failed|could not read username|not found")


async def publish(service: Service, run: Checkpoint) -> float | None:
    """If something is left for later, the seconds until then. Raises `GitHubUnavailable`."""
    context = await open_publish_context(service, run)
    try:
        again_in = await _publish(context)
    except GitHubUnavailable as error:
        if not isinstance(error, RateLimited):  # the longer an outage has lasted, the less often it is tried
            since = context.memory.github_failing_since = context.memory.github_failing_since or time.time()
            await context.save_memory()
            pause = min((time.time() - since) / 4, LONGEST_PAUSE_SECONDS)
            error.retry_after = max(error.retry_after, pause)
        raise
    finally:
        await report_to_parent(context)
    context.memory.github_failing_since = None
    await context.save_memory()
    return again_in


async def _publish(context: PublishContext) -> float | None:
    run = context.run
    halt, look_again = (None, None) if run.halt else await _publish_work(context)
    if halt and run.state is not State.CANCELLED:
        await context.signal(halt)
        return None
    try:
        await conversation.publish_notices(context)
        await conversation.publish_waits(context)
        await conversation.publish_ending(context)
        again_in = await conversation.publish_status(context)
        copy_again_in = await push_run_ref(context)
        await conversation.publish_label(context)
    except GitHubRefused as error:  # there is nowhere left to say so
        log.warning("cannot publish", repository=run.repository_id, number=run.number, cause=str(error))
        return None if run.ended else REFUSED_SECONDS
    return min(filter(None, (again_in, look_again, copy_again_in)), default=None)


async def _publish_work(context: PublishContext) -> tuple[Halt | None, float | None]:
    """What other work waits for comes before what only people read."""
    run = context.run
    try:
        if run.branch:
            bundles = partial(context.service.store.bundles.all, run)
            await recover_objects(context.forge.repository, context.forge, run, bundles, [run.branch.head])
        await push_branch(context)
        if context.run.branch != run.branch:  # at once, so that the copy knows of all that is on GitHub
            await push_run_ref(context)
        await publish_pull_request(context)
        look_again = await conduct(context)
        await publish_checks(context)
        await publish_stewarding(context)
        await file_discoveries(context)
        context.memory.git_failing_since = None
        await context.save_memory()
        return None, look_again
    except GitError as error:
        since = context.memory.git_failing_since = context.memory.git_failing_since or time.time()
        if not _GIT_IS_DENIED.search(str(error)) and time.time() - since < GIT_PATIENCE_SECONDS:
            await context.save_memory()
            raise GitHubUnavailable(0, str(error)) from error
        context.memory.git_failing_since = None
        await context.save_memory()
        return Halt(str(blocked("Git cannot reach the repository.", context.service.redact(str(error))))), None
    except NeedsPerson as stop:
        return Halt(str(stop)), None
    except GitHubRefused as error:
        return Halt(str(blocked("GitHub refused to show my work.", str(error)))), None
