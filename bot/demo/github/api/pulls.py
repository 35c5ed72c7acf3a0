"""Pull requests, from opening to merge."""

from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import PlainTextResponse, Response

from bot.demo.github import activity, pushes
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, check_text, invalid
from bot.demo.github.shapes.commits import change_json, commit_json
from bot.demo.github.shapes.pulls import listed_pull_json, pull_json
from bot.demo.github.state import Pull, PullBranch, RepositoryRecord

MAX_FILES, MAX_COMMITS = 3000, 250
endpoints = Endpoints("pull_requests")


@endpoints("GET /pulls")
def list_pulls(call: Call) -> Response:
    head = call.query("head")
    pulls = {
        pull.issue: pull
        for pull in call.repository.pulls
        if call.query("state", "open") in {"all", pull.issue.state}
        and call.query("base") in {"", pull.base.name}
        and (":" not in head or head == pull.head.label)  # With no owner, GitHub ignores the filter.
    }
    return call.page(call.ordered(list(pulls), "desc"), lambda issue: listed_pull_json(pulls[issue]))


@endpoints("GET /commits/{sha}/pulls")
def list_pulls_of_commit(call: Call) -> Response:
    """List the pull requests whose head is this commit."""
    pulls = [pull for pull in call.repository.pulls if (pull.head.sha, pull.issue.state) == (call["sha"], "open")]
    return call.page(pulls, listed_pull_json)


def _branch(repository: RepositoryRecord | None, name: str, field: str) -> PullBranch:
    if repository is None or (sha := repository.git.branches().get(name)) is None:
        raise invalid("PullRequest", f"{field} is not a branch", code="invalid", field=field)
    return PullBranch(repository, name, sha)


def _head(call: Call, label: str) -> PullBranch:
    owner, _, name = label.rpartition(":")
    network = [call.repository, *(each for each in call.site.repositories.values() if each.parent is call.repository)]
    return _branch(
        next((each for each in network if owner.lower() in {"", each.owner.login.lower()}), None), name, "head"
    )


@endpoints("POST /pulls", role="read")
def create_pull(call: Call) -> Response:
    site, repository = call.site, call.repository
    fields = {"title": "", **call.body(models.ReposOwnerRepoPullsPostBody)}
    check_text("PullRequest", fields, required="title")
    head, base = _head(call, fields["head"]), _branch(repository, fields["base"], "base")
    if fields.get("draft") and site.faults.refuse_drafts:
        raise invalid("PullRequest", "Draft pull requests are not supported in this repository.")
    if any((pull.head, pull.base, pull.issue.state) == (head, base, "open") for pull in repository.pulls):
        raise invalid("PullRequest", f"A pull request already exists for {head.label}.")
    pushes.copy_commits(head.repository, repository, head.sha)
    merge_base = repository.git.merge_base(base.sha, head.sha)
    if merge_base is None:
        raise invalid("PullRequest", f"The {head.name} branch has no history in common with {base.name}")
    if merge_base == head.sha:
        raise invalid("PullRequest", f"No commits between {base.name} and {head.name}")
    issue = site.add_issue(repository, call.user, fields["title"], fields.get("body"))
    issue.pull = Pull(issue, head, base, bool(fields.get("draft")), id=site.next_id())
    pushes.publish_head(issue.pull)
    activity.announce(site, issue, call.user, "opened")
    return call.reply(pull_json(issue.pull), 201)


@endpoints("GET /pulls/{number:int}")
def get_pull(call: Call) -> Response:
    pull = call.pull
    if call.accepts("diff"):
        return PlainTextResponse(pull.git.diff(*pull.span))
    shape = pull_json(pull)
    pull.mergeability_known = True  # Asking is what makes GitHub work it out, for the next time.
    return call.reply(shape)


@endpoints("PATCH /pulls/{number:int}", role="read")
def update_pull(call: Call) -> Response:
    pull = call.pull
    fields = call.body(models.ReposOwnerRepoPullsPullNumberPatchBody)
    call.require_author_or("triage" if fields.keys() == {"state"} else "write", pull.issue.user)
    before = pull.base
    base = _branch(call.repository, fields["base"], "base") if fields.get("base") else before
    if pull.issue.state == "closed" and base.name != before.name:
        raise invalid("PullRequest", "Cannot change the base branch of a closed pull request.", field="base")
    if pull.issue.state == "closed" and fields.get("state") == "open" and not pull.merged_by:
        _catch_up(pull)
    activity.edit(call.site, pull.issue, call.user, fields)
    if base.name != before.name:
        pull.base, pull.mergeability_known = base, False
        changes = {"base": {"ref": {"from": before.name}, "sha": {"from": before.sha}}}
        activity.announce(call.site, pull.issue, call.user, "edited", changes=changes)
    return call.reply(pull_json(pull))


def _catch_up(pull: Pull) -> None:
    """Bring a reopened pull request up to date with its branches, which must still exist."""
    for side in (pull.head, pull.base):
        if (sha := side.repository.git.branches().get(side.name)) is None:
            message = f"state cannot be changed. The {side.name} branch has been deleted."
            raise invalid("PullRequest", message, field="state")
        side.sha = sha
    pushes.publish_head(pull)


@endpoints("GET /pulls/{number:int}/files")
def list_files(call: Call) -> Response:
    pull = call.pull
    return call.page(pull.git.changes(*pull.span)[:MAX_FILES], partial(change_json, call.repository, pull.head.sha))


@endpoints("GET /pulls/{number:int}/commits")
def list_commits(call: Call) -> Response:
    commits = call.pull.git.log("--reverse", f"{call.pull.base.sha}..{call.pull.head.sha}")
    return call.page(commits[:MAX_COMMITS], partial(commit_json, call.repository))


@endpoints("GET /pulls/{number:int}/merge")
def is_merged(call: Call) -> Response:
    return Response(status_code=204 if call.pull.merged_by else 404)


@endpoints("PUT /pulls/{number:int}/merge")
def merge(call: Call) -> Response:
    site, repository, pull, issue = call.site, call.repository, call.pull, call.issue
    call.actor.authorize(repository, "contents", "write", "write")
    fields = call.body(models.ReposOwnerRepoPullsPullNumberMergePutBody)
    tree = _tree_to_merge(pull, fields.get("merge_method"), fields.get("sha"))
    if fields.get("merge_method") == "squash":
        commits = pull.git.log("--reverse", f"{pull.base.sha}..{pull.head.sha}")
        title, body = f"{issue.title} (#{issue.number})", "\n\n".join(f"* {each.message}" for each in commits)
        parents = [pull.base.sha]
    else:
        title, body = f"Merge pull request #{issue.number} from {pull.head.label.replace(':', '/')}", issue.title
        parents = [pull.base.sha, pull.head.sha]
    message = f"{fields.get('commit_title') or title}\n\n{fields.get('commit_message') or body}"
    sha = pull.git.write_commit(tree, parents, message, call.user.login)
    push = pushes.Push(repository, call.user, f"refs/heads/{pull.base.name}", pull.base.sha, sha)
    pushes.move_ref(site, push)
    pull.merged_by, pull.merge_commit = call.user, sha
    activity.add_event(site, issue, call.user, "merged", commit_id=sha)
    activity.set_state(site, issue, call.user, "closed")
    pushes.follow(site, push)
    if pull.base.name == repository.default_branch:
        activity.close_by_keywords(site, repository, call.user, issue.body or "")
    return call.reply({"sha": sha, "merged": True, "message": "Pull Request successfully merged"})


def _tree_to_merge(pull: Pull, method: str | None, expected_head: str | None) -> str:
    if method == "rebase":
        raise ApiError(405, "Rebase merges are not allowed on this repository.")
    if pull.draft:
        raise ApiError(405, "Pull Request is still a draft")
    if expected_head and expected_head != pull.head.sha:
        raise ApiError(409, "Head branch was modified. Review and try the merge again.")
    if pull.issue.state != "open" or (tree := pull.git.merged_tree(pull.base.sha, pull.head.sha)) is None:
        raise ApiError(405, "Pull Request is not mergeable")
    return tree
