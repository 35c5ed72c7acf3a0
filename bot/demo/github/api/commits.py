"""Commits, comparisons and the contents of files."""

import base64
from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import JSONResponse, PlainTextResponse, Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.git import NO_COMMIT
from bot.demo.github.pushes import Push, land
from bot.demo.github.shapes.commits import change_json, commit_json, entry_json, git_commit_json

MAX_FILES, MAX_COMMITS, MAX_ENTRIES, MAX_INLINE_BYTES = 300, 250, 1000, 1024 * 1024
endpoints = Endpoints("contents")


def resolve(call: Call, revision: str, *, status: int = 404) -> str:
    git = call.repository.git
    if sha := git.resolve(revision or "HEAD"):
        return sha
    if not git.refs():
        raise ApiError(409, "Git Repository is empty.")
    raise ApiError(status, f"No commit found for SHA: {revision}")


@endpoints("GET /commits")
def list_commits(call: Call) -> Response:
    paths = [call.query("path")] if call.query("path") else []
    commits = call.repository.git.log(resolve(call, call.query("sha")), "--", *paths)
    return call.page(commits, partial(commit_json, call.repository))


@endpoints("GET /commits/{ref:path}")
def get_commit(call: Call) -> Response:
    repository = call.repository
    commit = repository.git.commit(resolve(call, found(call["ref"] or None), status=422))
    span = (*commit.parents[:1], commit.sha)
    if call.accepts("diff"):
        return PlainTextResponse(repository.git.diff(*span))
    files = [change_json(repository, commit.sha, change) for change in repository.git.changes(*span)[:MAX_FILES]]
    return call.reply(commit_json(repository, commit) | {"files": files})


@endpoints("GET /git/commits/{sha}")
def get_git_commit(call: Call) -> Response:
    return call.reply(git_commit_json(call.repository, call.repository.git.commit(resolve(call, call["sha"]))))


@endpoints("GET /compare/{base:path}...{head:path}")
def compare(call: Call) -> Response:
    repository, git = call.repository, call.repository.git
    base, head = resolve(call, call["base"]), resolve(call, call["head"])
    merge_base = found(git.merge_base(base, head), "No common ancestor")
    if call.accepts("diff"):
        return PlainTextResponse(git.diff(merge_base, head))
    ahead, behind = git.log("--reverse", f"{base}..{head}"), git.log(f"{head}..{base}")
    page = f"{repository.html_url}/compare/{base}...{head}"
    shape = {
        "url": f"{repository.api_url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": commit_json(repository, git.commit(base)),
        "merge_base_commit": commit_json(repository, git.commit(merge_base)),
        "status": _comparison_status(bool(ahead), bool(behind)),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [commit_json(repository, commit) for commit in ahead[-MAX_COMMITS:]],
        "files": [change_json(repository, head, change) for change in git.changes(merge_base, head)[:MAX_FILES]],
    }
    return call.reply(shape)


def _comparison_status(is_ahead: bool, is_behind: bool) -> str:
    if is_ahead:
        return "diverged" if is_behind else "ahead"
    return "behind" if is_behind else "identical"


@endpoints("GET /contents")
@endpoints("GET /contents/{path:path}")
def get_contents(call: Call) -> Response:
    repository, git = call.repository, call.repository.git
    if not git.refs():
        raise ApiError(404, "This repository is empty.")
    sha, path = resolve(call, call.query("ref")), call.request.path_params.get("path", "").strip("/")
    entry = found(git.entry(sha, path)) if path else None
    if entry is None or entry.is_folder:
        entries = git.entries(sha, "--", f"{path}/") if path else git.entries(sha)
        return JSONResponse([entry_json(repository, sha, each) for each in entries[:MAX_ENTRIES]])
    content = git.run("cat-file", "blob", entry.sha)
    if call.accepts("raw"):
        return Response(content, media_type="application/vnd.github.raw")
    inline = {"encoding": "base64", "content": base64.encodebytes(content).decode()}
    too_big = {"encoding": "none", "content": ""}
    return call.reply(entry_json(repository, sha, entry) | (too_big if entry.size > MAX_INLINE_BYTES else inline))


@endpoints("PUT /contents/{path:path}")
def put_contents(call: Call) -> Response:
    repository, git, path = call.repository, call.repository.git, call["path"]
    fields = call.body(models.ReposOwnerRepoContentsPathPutBody)
    branch, branches = fields.get("branch") or repository.default_branch, git.branches()
    parent = found(branches.get(branch), f"Branch {branch} not found") if branches else None
    existing = git.entry(parent, path) if parent else None
    if existing and not fields.get("sha"):
        raise ApiError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
    if existing and fields["sha"] != existing.sha:
        raise ApiError(409, f"{path} does not match {fields['sha']}")
    try:
        content = base64.b64decode("".join(fields["content"].split()), validate=True)
    except ValueError as error:
        raise ApiError(422, "content is not valid Base64") from error
    tree = git.write_tree(parent, {path: content})
    sha = git.write_commit(tree, [parent] if parent else [], fields["message"], call.user.login)
    land(call.site, Push(repository, call.user, f"refs/heads/{branch}", parent or NO_COMMIT, sha))
    entry = entry_json(repository, sha, found(git.entry(sha, path)))
    return call.reply(
        {"content": entry, "commit": git_commit_json(repository, git.commit(sha))}, 200 if existing else 201
    )
