"""Reads a pull request's review threads."""

from typing import Any

from bot.github.client import RepoClient
from stages.framework.runtime.ports import ReviewThread, ThreadComment

_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { id } } }
    pageInfo { hasNextPage endCursor }
  } } }
}"""


async def open_threads(client: RepoClient, number: int) -> list[ReviewThread]:
    """The threads that are not resolved, each with its comments in order."""
    comments = [comment for comment in await client.list(f"pulls/{number}/comments") if comment["user"]]
    if not comments:
        return []
    people = {comment["user"]["login"] for comment in comments if comment["user"]["type"] != "Bot"}
    writers = await client.writers_among(people)
    resolved = await _resolved(client, number)
    threads = {
        first["id"]: ReviewThread(first["id"], first["path"], first.get("line"), first["diff_hunk"], [])
        for first in comments
        if not first.get("in_reply_to_id") and first["node_id"] not in resolved
    }
    for comment in comments:
        if thread := threads.get(comment.get("in_reply_to_id") or comment["id"]):
            by = comment["user"]["login"]
            thread.comments.append(ThreadComment(comment["id"], by, comment["body"], by in writers))
    return list(threads.values())


async def _resolved(client: RepoClient, number: int) -> set[str]:
    """The node id of the first comment of each resolved thread. Only GraphQL says which are resolved."""
    nodes: list[Any] = []
    page: dict[str, Any] = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        answer = await client.query(_THREADS, number=number, after=page["endCursor"])
        threads = answer["pullRequest"]["reviewThreads"]
        nodes += threads["nodes"]
        page = threads["pageInfo"]
    return {first["id"] for node in nodes if node["isResolved"] for first in node["comments"]["nodes"]}
