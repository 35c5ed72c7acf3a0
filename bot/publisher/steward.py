"""Posts the steward's answers in review threads, reruns CI for it, and starts it when a merge is obstructed."""

from functools import partial

import structlog

from bot.github.errors import GitHubRefused
from bot.publisher.context import PublishContext
from stages.delivery.upkeep.obstacles import find_obstacles, is_stewarded
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.steward import CiRerun, StewardRecord, ThreadAnswer
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import has_trait
from stages.framework.engine.signals import Act
from stages.interrupts import requests
from stages.toolkit.base.untrusted import code, inert, inline

log = structlog.get_logger()


async def publish_stewarding(context: PublishContext) -> None:
    run, branch = context.run, context.run.branch
    if not (branch and run.pull_request) or branch.pushed != branch.head or run.ended:
        return
    record = StewardRecord.of(context.view.artifacts)
    commits = {task.number: run.with_signed_ids(task.commit) for task in context.view.artifacts.proof.tasks}
    for answer in record.answers:
        if answer.text and (answer.task is None or answer.task in commits):
            text = blocks(inert(answer.text), f"Changed in {commits[answer.task]}." if answer.task else "")
            await context.once(f"answer {answer.comment}", partial(_answer, context, answer, text))
    for rerun in record.reruns:
        if rerun.head == branch.head:
            await context.once(f"rerun {rerun.check}", partial(_rerun, context, rerun))
    if is_stewarded(run):
        # Whatever may have made work for the steward reaches the run as an act, so their count shows a change.
        await context.if_changed("looked", (branch.head, len(run.acts_seen)), partial(_check_for_obstacles, context))


async def _answer(context: PublishContext, answer: ThreadAnswer, text: str) -> None:
    path, name = f"pulls/{context.run.pull_request}/comments", f"answer-{answer.comment}"
    if name in await context.comments.own(context.thread, "pulls"):
        return
    try:
        await context.client.write(
            "POST", f"{path}/{answer.thread}/replies", {"body": context.comments.body(name, text)}
        )
    except GitHubRefused as error:  # the thread is deleted, or the conversation locked
        log.warning("thread not answered", path=path, cause=str(error))


async def _rerun(context: PublishContext, rerun: CiRerun) -> None:
    """Rerun the failed jobs of a check's workflow. They go together, as GitHub runs one attempt at a time."""
    if rerun.check not in {check.id for check in await context.forge.checks(rerun.head)}:
        return  # a newer attempt has taken its place
    try:
        job = await context.client.get(f"actions/jobs/{rerun.check}")
        await context.client.write("POST", f"actions/runs/{job['run_id']}/rerun-failed-jobs")
    except GitHubRefused as error:
        if "already running" not in error.message:
            text = f"{code(rerun.name)} died before testing, and I may not rerun it. Please do. {inline(str(error))}"
            await context.comments.post_once(context.thread, f"rerun-{rerun.check}", text)


async def _check_for_obstacles(context: PublishContext) -> None:
    """Add a steward step if anything obstructs the merge.

    The check is made here and not in a step, so that a pull request with nothing to fix stays ready throughout.
    """
    run = context.run
    login = (await context.identity()).login
    if obstacles := await find_obstacles(context.forge, context.forge.repository, run, context.view.artifacts, login):
        # The same obstacles call for the steward once, unless another step has come between.
        others = sum(not has_trait(step, Trait.KEEPS_MERGEABLE) for step in run.steps.values())
        act = Act.by_nobody(f"steward-{digest(run.attempt, obstacles, others)[:16]}")
        await context.signal(requests.steward(act))
        await context.reload()  # so that this publish does not go on to call the pull request ready
