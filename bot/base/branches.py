"""Decides when a run's branch is pushed and what it is called, on GitHub and in a local checkout alike."""

from collections.abc import Collection
from itertools import count

from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import Branch, Checkpoint, State, WaitFor
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.properties import route_of, step_with
from stages.toolkit.git.conventions import commit_kind, read_conventions
from stages.toolkit.git.repository import Repository


def owes_a_push(run: Checkpoint, branch: Branch) -> bool:
    if (
        not branch.writable
        or run.halt
        or run.state is State.CANCELLED
        or branch.head in (branch.pushed, branch.base_commit)
    ):
        return False
    # Nothing is created until there is something to show or to build.
    start_of_work = step_with(run, Trait.STARTS_WORK)
    return bool(branch.name or run.waiting_steps(WaitFor.GATE) or start_of_work is None or start_of_work.complete)


def free_name(template: str, run: Checkpoint, taken: Collection[str]) -> str:
    """The first name from the template that no ref uses. `taken` holds full ref names."""
    names = (template.format(issue=run.name, n=n) for n in count(run.attempt))
    return next(name for name in names if not any(f"{ref}/".startswith(f"refs/heads/{name}/") for ref in taken))


async def pull_request_title(repository: Repository, run: Checkpoint, branch: Branch, artifacts: Artifacts) -> str:
    conventions = await read_conventions(repository, branch.base_commit)
    if SPEC in artifacts:
        return conventions.subject(commit_kind(artifacts.spec.kind), artifacts.spec.title)
    if route_of(run).kind is RouteKind.NOTES:
        return conventions.subject("docs", "Describe the repository in .context")
    return conventions.subject(commit_kind("feature"), run.title)
