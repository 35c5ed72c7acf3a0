"""Find what keeps a ready pull request from being merged. This calls no agent and writes nothing."""

from dataclasses import dataclass, field, replace

from stages.building.merge_base import conflicts_with
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.steward import StewardRecord
from stages.framework.engine.checkpoint import Branch, Checkpoint, State, WaitFor
from stages.framework.runtime.ports import CiCheck, Forge, ReviewThread
from stages.toolkit.git.repository import Repository


@dataclass(frozen=True)
class Obstacles:
    """What is in the way. Only the most urgent kind is filled in, since fixing it may change the others."""

    conflict: str | None = None  # the base's commit
    threads: list[ReviewThread] = field(default_factory=list)
    failures: list[CiCheck] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.conflict or self.threads or self.failures)


def is_stewarded(run: Checkpoint) -> bool:
    """Whether the run's pull request is ready to merge and, in a stack, the lowest open one."""
    branch = run.branch
    if not (branch and run.pull_request and run.state is State.ACTIVE and run.waiting_steps(WaitFor.MERGE)):
        return False
    return not run.halt and run.requested.stacked_on != branch.base


async def find_obstacles(
    forge: Forge, repository: Repository, run: Checkpoint, artifacts: Artifacts, login: str
) -> Obstacles:
    """Look for a conflict, then for unanswered threads, then for failing checks. `login` is Arcus's own."""
    assert run.branch and run.pull_request, "only a pull request is stewarded"
    record, tip = StewardRecord.of(artifacts), await forge.fetch_branch(run.branch.base)
    if await conflicts_with(repository, run.branch, tip):
        return Obstacles(conflict=tip)
    threads = [
        _with_trusted_comments(thread, artifacts, login) for thread in await forge.open_threads(run.pull_request)
    ]
    answered = {answer.comment for answer in record.answers}
    if unanswered := [thread for thread in threads if (claim := thread.claim) and claim.id not in answered]:
        return Obstacles(threads=unanswered)
    return Obstacles(failures=await _failures(forge, run.branch, record, login))


def _with_trusted_comments(thread: ReviewThread, artifacts: Artifacts, login: str) -> ReviewThread:
    """Keep only the comments of writers and Arcus, and a listed review bot's opening comment.

    A bot's later comments are dropped, so that two bots never answer each other for ever.
    """
    comments = [
        replace(comment, own=comment.by == login)
        for comment in thread.comments
        if comment.by_writer
        or comment.by == login
        or (comment.id == thread.id and comment.by.lower() in artifacts.config.review.bots)
    ]
    return replace(thread, comments=comments)


async def _failures(forge: Forge, branch: Branch, record: StewardRecord, login: str) -> list[CiCheck]:
    """Return the failed checks that have not been dealt with."""
    checks = [check for check in await forge.checks(branch.head) if check.by != login]
    running = {check.suite for check in checks if check.conclusion is None}  # a suite cannot be rerun before it ends
    rerun = {each.check for each in record.reruns}
    return [
        check
        for check in checks
        if check.failed
        and check.suite not in running
        and check.id not in rerun
        and (branch.head, check.name) not in record.settled
    ]
