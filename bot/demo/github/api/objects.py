"""Blobs, trees and commits, made one by one. GitHub signs a commit that names no author or committer."""

import base64
import tempfile

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError
from bot.demo.github.git import NO_COMMIT, BareRepository
from bot.demo.github.shapes.commits import git_commit_json
from stages.toolkit.base.json_object import Json

endpoints = Endpoints("contents")


def _write_blob(git: BareRepository, content: bytes) -> str:
    return git.text("hash-object", "-w", "--stdin", stdin=content)


@endpoints("POST /git/blobs")
def create_blob(call: Call) -> Response:
    fields = call.body(models.ReposOwnerRepoGitBlobsPostBody)
    content = base64.b64decode(fields["content"]) if fields.get("encoding") == "base64" else fields["content"].encode()
    sha = _write_blob(call.repository.git, content)
    return call.reply({"sha": sha, "url": f"{call.repository.api_url}/git/blobs/{sha}"}, 201)


def _instruction(git: BareRepository, entry: Json, existing: set[str]) -> str:
    if not entry.keys() >= {"path", "mode"} or ("sha" in entry) == ("content" in entry):
        raise ApiError(422, "Must supply a path, a mode, and either tree.sha or tree.content")
    if "content" in entry:
        return f"{entry['mode']} {_write_blob(git, entry['content'].encode())}\t{entry['path']}\0"
    if entry["sha"]:
        return f"{entry['mode']} {entry['sha']}\t{entry['path']}\0"
    if entry["path"] not in existing:
        raise ApiError(422, "GitRPC::BadObjectState")
    return f"0 {NO_COMMIT}\t{entry['path']}\0"


@endpoints("POST /git/trees")
def create_tree(call: Call) -> Response:
    git, fields = call.repository.git, call.body(models.ReposOwnerRepoGitTreesPostBody)
    if not fields["tree"]:
        raise ApiError(422, "Invalid tree info")
    if (base := fields.get("base_tree")) and git.text("cat-file", "-t", "--end-of-options", base) != "tree":
        raise ApiError(422, "base_tree is not a valid tree oid")
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.run("read-tree", base or "--empty", env=index)
        existing = set(git.text("ls-files", "-z", env=index).split("\0"))
        instructions = "".join(_instruction(git, entry, existing) for entry in fields["tree"])
        git.run("update-index", "-z", "--index-info", stdin=instructions.encode(), env=index)
        sha = git.text("write-tree", env=index)  # It fails for a blob that the repository lacks.
    rows = (line.split("\t", 1) for line in git.text("ls-tree", "-z", sha).split("\0") if line)
    listed = [dict(zip(("mode", "type", "sha"), about.split(), strict=True), path=path) for about, path in rows]
    return call.reply({"sha": sha, "truncated": False, "tree": listed}, 201)


@endpoints("POST /git/commits")
def create_commit(call: Call) -> Response:
    git, fields = call.repository.git, call.body(models.ReposOwnerRepoGitCommitsPostBody)
    sha = git.write_commit(fields["tree"], fields.get("parents") or [], fields["message"], call.user.login)
    if fields.keys() & {"author", "committer", "signature"} or call.site.faults.enterprise_server:
        git.signed.discard(sha)
    return call.reply(git_commit_json(call.repository, git.commit(sha)), 201)
