"""Checks that an issue still says what a writer read when they started a run. A poll may bring that hours later."""

from datetime import datetime

from bot.github.client import WRITERS, RepoClient

_LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issueOrPullRequest(number: $number) { ... on Comment { lastEditedAt editor { login } } }
  }
}
"""


async def edited_by_outsider(client: RepoClient, number: int, since: datetime) -> bool:
    """Whether someone without write access made the last edit of the issue's body or title, after `since`."""
    if datetime.fromisoformat((await client.get(f"issues/{number}"))["updated_at"]) <= since:
        return False
    body = (await client.query(_LAST_EDIT, number=number))["issueOrPullRequest"]
    edits = [(body["lastEditedAt"], body["editor"])]
    renames = [event for event in await client.list(f"issues/{number}/events") if event["event"] == "renamed"]
    if renames:
        edits.append((renames[-1]["created_at"], renames[-1]["actor"]))
    editors = [editor for at, editor in edits if at and datetime.fromisoformat(at) > since]
    for editor in editors:
        if not editor or await client.permission(editor["login"]) not in WRITERS:
            return True
    return False
