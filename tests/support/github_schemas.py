"""Holds the stand-in's answers and webhooks to the models that githubkit generates from GitHub's own description."""

import json
import re
from functools import cache

from githubkit_schemas.v2026_03_10 import models
from pydantic import TypeAdapter

# "METHOD path" as a pattern, and the model of the answer or of each of its items. The first match counts.
ANSWERS = {
    r"GET /app": "Integration",
    r"GET (/app/installations(/\d+)?|/installation)": "Installation",
    r"POST .*/access_tokens": "InstallationToken",
    r"GET /installation/repositories": "InstallationRepositoriesGetResponse200",
    r"GET /users?(/.+)?": "PublicUser",
    r"GET (/repositories/\d+)?|POST /forks": "FullRepository",
    r"GET /forks": "MinimalRepository",
    r"GET /collaborators": "Collaborator",
    r"GET /rules/branches/.*": "RepositoryRuleDetailedOneof6",
    r"POST /statuses/.*": "Status",
    r"GET /commits/.*/status": "CombinedCommitStatus",
    r"POST /git/blobs": "ShortBlob",
    r"POST /git/trees": "GitTree",
    r"GET /collaborators/.*": "RepositoryCollaboratorPermission",
    r".*/reactions": "Reaction",
    r".*/labels(/.+)?": "Label",
    r"GET /issues.*/events": "IssueEvent",
    r"\w+ /issues.*/comments(/\d+)?": "IssueComment",
    r"\w+ /issues(/\d+)?": "Issue",
    r"\w+ /issues/\d+/(sub_issues|dependencies/blocked_by)": "Issue",
    r"GET /actions/jobs/\d+": "Job",
    r"POST /actions/runs/.*": "EmptyObject",
    r"GET (/commits/\w+)?/pulls": "PullRequestSimple",
    r"\w+ /pulls(/\d+)?": "PullRequest",
    r"GET /pulls/\d+/files": "DiffEntry",
    r"PUT /pulls/\d+/merge": "PullRequestMergeResult",
    r".*/reviews(/\d+)?": "PullRequestReview",
    r".*/reviews/\d+/comments": "ReviewComment",
    r"\w+ /pulls/\d+/comments.*": "PullRequestReviewComment",
    r"GET /commits/.*/check-runs": "ReposOwnerRepoCommitsRefCheckRunsGetResponse200",
    r"\w+ /check-runs(/\d+)?": "CheckRun",
    r".*/annotations": "CheckAnnotation",
    r"\w+ /git/commits.*": "GitCommit",
    r"GET (/pulls/\d+)?/commits(/.*)?": "Commit",
    r"GET /compare/.*": "CommitComparison",
    r"GET /contents.*": "ContentDirectoryItems",
    r"PUT /contents/.*": "FileCommit",
    r"\w+ /git/(matching-)?refs?(/.*)?": "GitRef",
    r"GET /branches": "ShortBranch",
    r"GET /branches/.*": "BranchWithProtection",
}


@cache
def adapter(name):
    return TypeAdapter(getattr(models, name))


def conform(name, shape):
    adapter(name).validate_json(json.dumps(shape), strict=True)


async def judge_answer(response):
    await response.aread()
    path = response.url.path
    if not path.startswith("/api/v3") or response.headers.get("content-type") != "application/json":
        return
    call = f"{response.request.method} {re.sub(r'^/api/v3(/repos/[^/]+/[^/]+)?', '', path)}"
    name = "BasicError"
    if response.is_success:
        name = next(name for pattern, name in ANSWERS.items() if re.fullmatch(pattern, call))
    answer = response.json()
    for shape in answer if isinstance(answer, list) else [answer]:
        conform("ContentFile" if "encoding" in shape else name, shape)


def judge_delivery(delivery):
    conform("Webhook" + re.sub(r"[._]", "", delivery.name.title()), delivery.payload)
