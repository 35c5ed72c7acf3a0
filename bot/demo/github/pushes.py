"""What may move a ref and what follows when one moves, by git or through the API."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.demo.github.activity import add_event, announce, close_by_keywords, set_state
from bot.demo.github.errors import ApiError
from bot.demo.github.git import NO_COMMIT
from bot.demo.github.site import Site
from bot.demo.github.state import Pull, RepositoryRecord, User
from stages.toolkit.base.json_object import Json


@dataclass(frozen=True)
class Push:
    repository: RepositoryRecord
    user: User
    ref: str
    old: str
    new: str


def refusal(site: Site, push: Push) -> str | None:
    repository = push.repository
    if push.ref.startswith("refs/pull/"):
        return f"deny updating a hidden ref: {push.ref}"
    if push.new == NO_COMMIT:
        is_default = push.ref == f"refs/heads/{repository.default_branch}"
        return f"refusing to delete the current branch: {push.ref}" if is_default else None
    violation = f"GH013: Repository rule violations found for {push.ref}."
    if any(fnmatchcase(push.ref.removeprefix("refs/heads/"), pattern) for pattern in site.faults.refused_refs):
        return f"{violation} Cannot create ref due to creations being restricted."
    if site.faults.require_signed_commits and push.ref.startswith("refs/heads/") and _unsigned(push, "--branches"):
        return f"{violation} Commits must have verified signatures."
    protected = push.ref.removeprefix("refs/heads/") in site.faults.protected_by_signatures
    if protected and _unsigned(push, "--branches" if push.old == NO_COMMIT else push.old):
        return f"GH006: Protected branch update failed for {push.ref}. Commits must have verified signatures."
    if push.user is site.app.bot and "workflows" not in site.app.permissions and (path := _new_workflow(site, push)):
        return f"refusing to allow a GitHub App to create or update workflow `{path}` without `workflows` permission"
    return None


def _unsigned(push: Push, beyond: str) -> bool:
    git = push.repository.git
    return any(commit.sha not in git.signed for commit in git.log(push.new, "--not", beyond))


def _new_workflow(site: Site, push: Push) -> str | None:
    """Find a workflow file that the push changes.

    A file that some branch already has with the same content is exempt, though users report exceptions.
    """
    git = push.repository.git
    workflows = set(git.entries(push.new, "-r", ".github/workflows"))
    if workflows:
        strict = site.faults.refuse_merged_workflows and push.old != NO_COMMIT
        for tip in [push.old] if strict else git.branches().values():
            workflows -= set(git.entries(tip, "-r", ".github/workflows"))
    return min((entry.path for entry in workflows), default=None)


def move_ref(site: Site, push: Push) -> None:
    if reason := refusal(site, push):
        raise ApiError(422, reason)
    push.repository.git.run("update-ref", push.ref, push.new, push.old)


def land(site: Site, push: Push) -> None:
    move_ref(site, push)
    follow(site, push)


def follow(site: Site, push: Push) -> None:
    """Brings pull requests and issues up to date with a ref that has moved."""
    repository = push.repository
    repository.touch()
    if not push.ref.startswith("refs/heads/") or push.old == push.new:
        return
    branch = push.ref.removeprefix("refs/heads/")
    for pull in [pull for each in site.repositories.values() for pull in each.pulls if pull.issue.state == "open"]:
        for side in (pull.head, pull.base):
            if (side.repository, side.name) != (repository, branch):
                continue
            if push.new == NO_COMMIT:
                add_event(site, pull.issue, push.user, f"{'head' if side is pull.head else 'base'}_ref_deleted")
                set_state(site, pull.issue, push.user, "closed")
                continue
            side.sha, pull.mergeability_known = push.new, False
            if side is pull.head:
                publish_head(pull)
                announce(site, pull.issue, push.user, "synchronize", before=push.old, after=push.new)
    site.emit("push", None, repository, push.user, _push_json(push))
    if branch == repository.default_branch and push.old != NO_COMMIT:
        for commit in repository.git.log(f"{push.old}..{push.new}"):
            close_by_keywords(site, repository, push.user, commit.message)


def _push_json(push: Push) -> Json:
    created, deleted = push.old == NO_COMMIT, push.new == NO_COMMIT
    return {
        "ref": push.ref,
        "before": push.old,
        "after": push.new,
        "created": created,
        "deleted": deleted,
        "forced": not (created or deleted) and push.repository.git.merge_base(push.old, push.new) != push.old,
        "compare": f"{push.repository.html_url}/compare/{push.old[:12]}...{push.new[:12]}",
        "pusher": {"name": push.user.login},
        "base_ref": None,
        "head_commit": None,
        "commits": [],
    }


def publish_head(pull: Pull) -> None:
    copy_commits(pull.head.repository, pull.base.repository, pull.head.sha)
    pull.git.run("update-ref", f"refs/pull/{pull.issue.number}/head", pull.head.sha)


def copy_commits(source: RepositoryRecord, target: RepositoryRecord, sha: str) -> None:
    if source is not target:
        target.git.run("fetch", "--no-tags", str(source.git.path), sha)
