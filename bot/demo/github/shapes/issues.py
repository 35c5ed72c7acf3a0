"""The JSON of issues, and of their comments, labels and events."""

from urllib.parse import quote

from bot.demo.github.auth import App
from bot.demo.github.shapes.accounts import app_json, association, record_json, user_json
from bot.demo.github.state import Comment, Issue, IssueEvent, LabelRecord, Reaction, RepositoryRecord
from stages.toolkit.base.json_object import Json

_REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def label_json(repository: RepositoryRecord, label: LabelRecord) -> Json:
    return {
        "id": label.id,
        "node_id": label.node_id,
        "url": f"{repository.api_url}/labels/{quote(label.name, safe='')}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def reaction_json(reaction: Reaction) -> Json:
    return record_json(reaction) | {"user": user_json(reaction.user), "content": reaction.content}


def _reaction_counts(url: str, reactions: list[Reaction]) -> Json:
    counts = {content: sum(reaction.content == content for reaction in reactions) for content in _REACTIONS}
    return {"url": f"{url}/reactions", "total_count": len(reactions), **counts}


def conversation_json(issue: Issue) -> Json:
    """The fields that an issue and a pull request share."""
    return record_json(issue) | {
        **dict.fromkeys(["active_lock_reason", "assignee", "milestone"]),
        "number": issue.number,
        "title": issue.title,
        "body": issue.body,
        "state": issue.state,
        "closed_at": issue.closed_at,
        "user": user_json(issue.user),
        "author_association": association(issue.repository, issue.user),
        "labels": [label_json(issue.repository, label) for label in issue.labels],
        "assignees": [],
        "locked": False,
        "html_url": issue.html_url,
        "comments_url": f"{issue.api_url}/comments",
    }


def pull_links(issue: Issue) -> Json:
    return {"html_url": issue.html_url, "diff_url": f"{issue.html_url}.diff", "patch_url": f"{issue.html_url}.patch"}


def issue_json(issue: Issue) -> Json:
    shape = conversation_json(issue) | {
        "url": issue.api_url,
        "repository_url": issue.repository.api_url,
        "labels_url": f"{issue.api_url}/labels{{/name}}",
        "events_url": f"{issue.api_url}/events",
        "state_reason": issue.state_reason,
        "comments": len(issue.comments),
        "reactions": _reaction_counts(issue.api_url, issue.reactions),
    }
    if issue.parent:
        shape["parent_issue_url"] = issue.parent.api_url
    if pull := issue.pull:
        merged_at = issue.closed_at if pull.merged_by else None
        shape |= {
            "draft": pull.draft,
            "pull_request": {"url": pull.api_url, "merged_at": merged_at, **pull_links(issue)},
        }
    return shape


def comment_json(app: App, comment: Comment) -> Json:
    issue = comment.issue
    url = f"{issue.repository.api_url}/issues/comments/{comment.id}"
    return record_json(comment) | {
        "url": url,
        "html_url": f"{issue.html_url}#issuecomment-{comment.id}",
        "issue_url": issue.api_url,
        "body": comment.body,
        "user": user_json(comment.user),
        "author_association": association(issue.repository, comment.user),
        "performed_via_github_app": app_json(app) if comment.user is app.bot else None,
        "reactions": _reaction_counts(url, comment.reactions),
    }


def event_json(issue: Issue, event: IssueEvent) -> Json:
    return record_json(event) | {
        **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
        "url": f"{issue.repository.api_url}/issues/events/{event.id}",
        "event": event.name,
        "actor": user_json(event.actor),
        **event.details,
    }
