"""Takes the story: a snapshot of an issue, as it was when a writer started the run."""

import re
from datetime import datetime
from typing import NamedTuple

from bot.github.attachments import take_attachments
from bot.github.client import RepoClient
from bot.github.forge import issues_closed_by
from bot.github.outsider_edits import edited_by_outsider
from handlers.commands.scanner import find_command_lines
from handlers.events import OPENING
from stages.framework.artifacts.access import MAX_STORY_BYTES, STORY
from stages.toolkit.base.json_object import Json
from stages.toolkit.base.untrusted import clean, redact, shorten_markdown

LINKED_ISSUES = 3


class _Post(NamedTuple):
    heading: str
    body: str


async def take_story(client: RepoClient, issue: Json, until: datetime, *, images: bool) -> dict[str, str]:
    """The story's artifacts: the issue and its trusted comments up to `until` and, with `images`, what they show."""
    posts = {f"issues/{issue['number']}": _Post(f"# {clean(issue['title'])}", clean(issue["body"] or ""))}
    for comment in await _trusted_comments(client, issue, until):
        heading = f"## {comment['user']['login']} added"
        posts[f"issues/comments/{comment['id']}"] = _Post(heading, clean(comment["body"]))
    if issue.get("pull_request"):
        posts |= await _linked_issues(client, issue, until)
    story = "\n\n".join(part.strip() for post in posts.values() for part in post if part.strip())
    artifacts = {STORY: shorten_markdown(redact(story), MAX_STORY_BYTES) + "\n"}
    if images:
        bodies = {path: post.body for path, post in posts.items()}
        artifacts |= await take_attachments(client, issue["html_url"], bodies)
    return artifacts


async def _linked_issues(client: RepoClient, pull: Json, until: datetime) -> dict[str, _Post]:
    """The issues that a pull request says it closes, by their paths in the API."""
    posts = {}
    for number in issues_closed_by(pull["body"])[:LINKED_ISSUES]:
        issue = number != pull["number"] and await client.get_or_none(f"issues/{number}")
        if issue and not await edited_by_outsider(client, number, until):
            posts[f"issues/{number}"] = _Post(f"## Linked issue: {clean(issue['title'])}", clean(issue["body"] or ""))
    return posts


async def _trusted_comments(client: RepoClient, issue: Json, until: datetime) -> list[Json]:
    """The comments by the issue's author and by writers, and any comment that a writer links to."""
    comments = [
        comment
        for comment in await client.list(f"issues/{issue['number']}/comments")
        if comment["user"] and comment["body"] and datetime.fromisoformat(comment["created_at"]) <= until + OPENING
    ]
    posts = [post for post in [issue, *comments] if post["user"]]
    writers = await client.writers_among(post["user"]["login"] for post in posts if post["user"]["type"] != "Bot")
    by_writers = " ".join(clean(post["body"] or "") for post in posts if post["user"]["login"] in writers)
    linked = set(map(int, re.findall(r"#issuecomment-(\d{1,19})", by_writers)))
    author = (issue["user"] or {}).get("login")

    def is_trusted(comment: Json) -> bool:
        login = comment["user"]["login"]
        if login in writers:
            return True
        # The start may reach Arcus hours late, and the writer has not seen edits that others made since.
        return (login == author or comment["id"] in linked) and not _edited_after(comment, until)

    return [comment for comment in comments if is_trusted(comment) and not _only_commands(comment["body"])]


def _edited_after(comment: Json, moment: datetime) -> bool:
    return comment["updated_at"] != comment["created_at"] and datetime.fromisoformat(comment["updated_at"]) > moment


def _only_commands(body: str) -> bool:
    return len(find_command_lines(body)) == len([line for line in body.splitlines() if line.strip()])
