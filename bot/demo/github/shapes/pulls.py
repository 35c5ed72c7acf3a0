"""The JSON of pull requests and their reviews."""

from bot.demo.github.shapes.accounts import association, record_json, repository_json, user_json
from bot.demo.github.shapes.issues import conversation_json, pull_links
from bot.demo.github.state import Pull, PullBranch, ReviewCommentRecord, ReviewRecord
from stages.toolkit.base.json_object import Json


def _hrefs(**links: str) -> Json:
    return {name: {"href": url} for name, url in links.items()}


def _branch_json(branch: PullBranch) -> Json:
    return {
        "label": branch.label,
        "ref": branch.name,
        "sha": branch.sha,
        "user": user_json(branch.repository.owner),
        "repo": repository_json(branch.repository),
    }


def listed_pull_json(pull: Pull) -> Json:
    """A pull request as a list shows it, without `merged`, `mergeable` or its size."""
    issue = pull.issue
    links = {
        "issue": issue.api_url,
        "comments": f"{issue.api_url}/comments",
        "commits": f"{pull.api_url}/commits",
        "review_comments": f"{pull.api_url}/comments",
        "review_comment": f"{issue.repository.api_url}/pulls/comments{{/number}}",
        "statuses": f"{issue.repository.api_url}/statuses/{pull.head.sha}",
    }
    return {
        **conversation_json(issue),
        "updated_at": max(issue.updated_at, pull.updated_at),
        **pull_links(issue),
        **{f"{name}_url": url for name, url in links.items()},
        "_links": _hrefs(self=pull.api_url, html=issue.html_url, **links),
        "id": pull.id,
        "node_id": pull.node_id,
        "url": pull.api_url,
        "draft": pull.draft,
        "head": _branch_json(pull.head),
        "base": _branch_json(pull.base),
        "merged_at": issue.closed_at if pull.merged_by else None,
        "merge_commit_sha": pull.merge_commit,
        "auto_merge": None,
        "requested_reviewers": [],
        "requested_teams": [],
    }


def pull_json(pull: Pull) -> Json:
    changes = pull.git.changes(*pull.span)
    mergeable = None
    if pull.mergeability_known and pull.issue.state == "open":
        mergeable = pull.git.merged_tree(pull.base.sha, pull.head.sha) is not None
    return listed_pull_json(pull) | {
        "merged": pull.merged_by is not None,
        "merged_by": user_json(pull.merged_by) if pull.merged_by else None,
        "mergeable": mergeable,
        "mergeable_state": {None: "unknown", False: "dirty", True: "draft" if pull.draft else "clean"}[mergeable],
        "maintainer_can_modify": False,
        "comments": len(pull.issue.comments),
        "review_comments": len(pull.review_comments),
        "commits": len(pull.git.log(f"{pull.base.sha}..{pull.head.sha}")),
        "changed_files": len(changes),
        "additions": sum(change.count("+") for change in changes),
        "deletions": sum(change.count("-") for change in changes),
    }


def review_json(pull: Pull, review: ReviewRecord) -> Json:
    html_url = f"{pull.issue.html_url}#pullrequestreview-{review.id}"
    return {
        "id": review.id,
        "node_id": review.node_id,
        "user": user_json(review.user),
        "author_association": association(pull.base.repository, review.user),
        "state": review.state,
        "body": review.body,
        "commit_id": review.commit,
        "html_url": html_url,
        "pull_request_url": pull.api_url,
        "_links": _hrefs(html=html_url, pull_request=pull.api_url),
        **({} if review.state == "PENDING" else {"submitted_at": review.created_at}),
    }


def review_comment_json(pull: Pull, comment: ReviewCommentRecord) -> Json:
    review = comment.review
    url = f"{pull.base.repository.api_url}/pulls/comments/{comment.id}"
    html_url = f"{pull.issue.html_url}#discussion_r{comment.id}"
    return record_json(comment) | {
        **comment.place,
        **({"in_reply_to_id": comment.in_reply_to} if comment.in_reply_to else {}),
        "pull_request_review_id": review.id,
        "user": user_json(review.user),
        "author_association": association(pull.base.repository, review.user),
        "body": comment.body,
        "commit_id": review.commit,
        "original_commit_id": review.commit,
        "url": url,
        "html_url": html_url,
        "pull_request_url": pull.api_url,
        "_links": _hrefs(self=url, html=html_url, pull_request=pull.api_url),
    }
