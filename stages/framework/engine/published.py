"""Taking note of what the publisher has made."""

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
    """Once the head's signed twin is on the branch, work goes on from there."""
    branch = run.branch
    if branch and branch.pushed and run.signed.get(branch.head) == branch.pushed:
        branch.head = branch.pushed
        for step in run.steps.values():
            step.began_on = step.began_on and run.signed.get(step.began_on, step.began_on)
