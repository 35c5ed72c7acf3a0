"""Make a run's commits, and save them until they are pushed. Agents never commit."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.ports import Forge
from stages.framework.runtime.stops import blocked
from stages.toolkit.base.untrusted import as_file, redact, visible
from stages.toolkit.git.repository import Repository
from stages.toolkit.verify.secrets import redact_scanned


async def commit(context: StepContext, tree: str, parent: str, kind: str, subject: str, body: str = "") -> str:
    """Commit a tree, or return `parent` if nothing changed. `kind` is the conventional-commit type."""
    repository = context.repository
    if tree == await repository.tree(parent):
        return parent
    message = (await context.conventions()).message(
        kind, _publishable(context, subject), _publishable(context, body), context.author
    )
    return await repository.commit(tree, [parent], message, context.author)


def _publishable(context: StepContext, text: str) -> str:
    """Return the text without secrets and invisible characters."""
    return redact_scanned(redact(visible(text), context.secrets))


async def commit_code(context: StepContext, code: str, kind: str, subject: str, body: str = "") -> str:
    """Commit this tree on top of the head, leaving the spec files as they are."""
    repository, head = context.repository, context.branch.head
    tree = await repository.with_paths_from(code, head, await _spec_files(context))
    return await commit(context, tree, head, kind, subject, body)


async def commit_specs(context: StepContext, subject: str, route: str | None = None) -> str:
    """Commit the current artifacts to the branch's spec folder, and return the new head."""
    folder, head = context.run.options.spec_folder, context.branch.head
    if not folder:
        return head
    current = {
        f"{folder}/{name}": as_file(_publishable(context, text)).encode()
        for name, text in context.artifacts.spec_files(route or context.run.route).items()
    }
    # Remove the files of an earlier route, and keep any that a person has added.
    own = [f"{folder}/{name}" for name in context.artifacts.spec_files("story")]
    files: Mapping[str, bytes | None] = dict.fromkeys(own) | current
    tree = await context.repository.with_files(head, files)
    return await commit(context, tree, head, "docs", f"{subject} for {context.run.reference}")


async def _spec_files(context: StepContext) -> list[str]:
    folder = context.run.options.spec_folder
    return await context.repository.files_under(context.branch.head, folder) if folder else []


async def save_commit(context: StepContext, commit_id: str) -> None:
    """Save an unpushed commit as a bundle, so that any worker can continue from it."""
    known = [sha for sha in (context.branch.base_commit, context.branch.pushed) if sha]
    if commit_id not in known and not context.blind:  # a bundle may be unpacked where builders can read it
        await context.ledger.keep_bundle(commit_id, await context.repository.bundle(commit_id, known))


async def keep_tree(context: StepContext, tree: str) -> str:
    """Save work that is on no branch yet. Return the commit that carries it."""
    carrier = await context.repository.commit(tree, [context.branch.head], "Work in progress", context.author)
    await save_commit(context, carrier)
    return carrier


async def load_commits(context: StepContext, *objects: str) -> None:
    """Make sure that this worker has these git objects."""
    await recover_objects(context.repository, context.forge, context.run, context.ledger.bundles, objects)


async def recover_objects(
    repository: Repository,
    forge: Forge,
    run: Checkpoint,
    bundles: Callable[[], Awaitable[list[bytes]]],
    objects: Sequence[str],
) -> None:
    """Fetch or unbundle the git objects that another worker made. Block the run if one is lost."""

    async def missing() -> list[str]:
        return [oid for oid in objects if not await repository.has(oid)]

    if not run.branch or not await missing():
        return
    kept = await bundles()  # first, since one is dropped as soon as it is pushed
    await forge.fetch_branch(run.branch.base)
    if run.pull_request:
        await forge.fetch_pull_request(run.pull_request)
    if run.branch.name and run.branch.writable and await missing():  # a pull request's ref follows a push late
        await forge.fetch_branch(run.branch.name)
    for bundle in kept:
        await repository.unbundle(bundle)
    if lost := await missing():
        raise blocked(
            f"`{lost[0][:12]}` is no longer in the repository. Restore the branch, or cancel and start again."
        )
