"""Record in a run what the publisher has pushed, signed, opened or filed."""

from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import IssuesFiled, Published, PullRequestOpened, Pushed, Signed


def record_published(run: Checkpoint, signal: Published) -> None:
    match signal:
        case Signed():
            run.signed[signal.commit] = signal.signed_commit
        case Pushed() if run.branch:
            run.branch.name, run.branch.pushed = signal.branch, signal.commit
            move_to_signed_commits(run)
        case PullRequestOpened():
            run.pull_request = signal.number
        case IssuesFiled():
            run.issues |= signal.numbers


def move_to_signed_commits(run: Checkpoint) -> None:
    """Continue from the signed copy of the head, once that copy is pushed."""
    branch = run.branch
    if branch and branch.pushed and run.signed.get(branch.head) == branch.pushed:
        branch.head = branch.pushed
        for step in run.steps.values():
            if step.began_on:
                step.began_on = run.signed.get(step.began_on, step.began_on)
