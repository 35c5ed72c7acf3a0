"""Whether an issue still says what the writer read. A poll may bring their word hours after they gave it."""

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
    """Its body or its title, by someone who cannot write to the repository."""
    if datetime.fromisoformat((await client.get(f"issues/{number}"))["updated_at"]) <= since:
        return False
    body = (await client.query(_LAST_EDIT, number=number))["issueOrPullRequest"]
    titles = [entry for entry in await client.list(f"issues/{number}/events") if entry["event"] == "renamed"]
    for at, by in [(body["lastEditedAt"], body["editor"]), *((t["created_at"], t["actor"]) for t in titles[-1:])]:
        if at and datetime.fromisoformat(at) > since and not (by and await client.permission(by["login"]) in WRITERS):
            return True
    return False
