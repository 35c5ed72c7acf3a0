"""The JSON of refs, commits and files."""

from dataclasses import asdict
from urllib.parse import quote

from bot.demo.github.git import GitChange, GitCommit, GitEntry
from bot.demo.github.state import RepositoryRecord
from stages.toolkit.base.json_object import Json


def commit_link(repository: RepositoryRecord, sha: str) -> Json:
    return {"sha": sha, "url": f"{repository.api_url}/commits/{sha}", "html_url": f"{repository.html_url}/commit/{sha}"}


def ref_json(repository: RepositoryRecord, ref: str, sha: str) -> Json:
    return {
        "ref": ref,
        "node_id": f"Ref_{repository.id:x}_{ref}",
        "url": f"{repository.api_url}/git/{quote(ref)}",
        "object": {"type": "commit", "sha": sha, "url": f"{repository.api_url}/git/commits/{sha}"},
    }


def git_commit_json(repository: RepositoryRecord, commit: GitCommit) -> Json:
    signed = commit.sha in repository.git.signed
    return commit_link(repository, commit.sha) | {
        "node_id": f"Commit_{commit.sha}",
        "message": commit.message,
        "author": asdict(commit.author),
        "committer": asdict(commit.committer),
        "tree": {"sha": commit.tree, "url": f"{repository.api_url}/git/trees/{commit.tree}"},
        "parents": [commit_link(repository, parent) for parent in commit.parents],
        "verification": {
            **dict.fromkeys(["signature", "payload", "verified_at"]),
            "verified": signed,
            "reason": "valid" if signed else "unsigned",
        },
    }


def commit_json(repository: RepositoryRecord, commit: GitCommit) -> Json:
    inner = git_commit_json(repository, commit)
    return {name: inner.pop(name) for name in ("sha", "node_id", "html_url", "parents")} | {
        "url": inner["url"],
        "comments_url": f"{inner['url']}/comments",
        "commit": inner | {"comment_count": 0},
        "author": None,
        "committer": None,
    }


def change_json(repository: RepositoryRecord, head: str, change: GitChange) -> Json:
    path = quote(change.path)
    return {
        "sha": change.sha,
        "filename": change.path,
        "status": change.status,
        "additions": change.count("+"),
        "deletions": change.count("-"),
        "changes": change.count("+") + change.count("-"),
        "blob_url": f"{repository.html_url}/blob/{head}/{path}",
        "raw_url": f"{repository.html_url}/raw/{head}/{path}",
        "contents_url": f"{repository.api_url}/contents/{path}?ref={head}",
        **({"patch": change.patch} if change.patch else {}),
        **({"previous_filename": change.previous_path} if change.previous_path else {}),
    }


def entry_json(repository: RepositoryRecord, commit: str, entry: GitEntry) -> Json:
    url = f"{repository.api_url}/contents/{quote(entry.path)}?ref={commit}"
    return {
        **dict.fromkeys(["git_url", "html_url", "download_url"]),
        "type": "dir" if entry.is_folder else "file",
        "name": entry.path.rpartition("/")[2],
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size,
        "url": url,
        "_links": {"self": url, "git": None, "html": None},
    }
