"""Reads what people did in a repository from GitHub's lists, and gives it the form of webhooks."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from bot.github.client import AppIdentity, RepoClient, timestamp
from bot.store.ids import ThreadKey
from bot.store.runs import Runs
from bot.store.seen_events import PullRequestHead, SeenEvents
from stages.toolkit.base.json_object import Json

_UNKNOWN_PUSHER = {"login": "", "type": "Bot"}  # no list says who pushed, and a push counts whoever made it


class ListedEvent(NamedTuple):
    at: datetime
    name: str  # the same each time the event is read, and different from every other event's
    kind: str  # as in a webhook's X-GitHub-Event header
    payload: Json

    @property
    def by(self) -> str:
        return str(self.payload["sender"]["login"])

    @property
    def is_closing(self) -> bool:
        """A closing is a fact and not a request, so it counts however old it is."""
        return bool(self.payload["action"] == "closed")


@dataclass(frozen=True)
class EventLister:
    client: RepoClient
    runs: Runs
    seen: SeenEvents
    identity: AppIdentity
    repository_id: int
    start: datetime
    changed: dict[int, Json]  # the issues and pull requests that changed since `start`, by number

    async def events(self) -> list[ListedEvent]:
        """The events since `start`, oldest first. Those of deleted accounts are left out."""
        sources = (self._issue_events, self._pull_request_events, self._comments)
        events = [event for source in sources async for event in source()]
        recent = [event for event in events if event.at >= self.start and event.payload["sender"]]
        return sorted(recent, key=lambda event: event.at)

    async def _comments(self) -> AsyncIterator[ListedEvent]:
        for comment in await self.client.list("issues/comments", since=timestamp(self.start)):
            issue = self.changed.get(int(comment["issue_url"].rpartition("/")[2]))
            # Others can edit a comment too, so an edited one is not trusted. A bot's is harmless: it steers nothing.
            by_a_bot = (comment["user"] or {}).get("type") == "Bot"
            if issue and (by_a_bot or comment["updated_at"] == comment["created_at"]):
                payload = {"action": "created", "issue": issue, "comment": comment, "sender": comment["user"]}
                yield ListedEvent(_time(comment, "created_at"), f"comment:{comment['id']}", "issue_comment", payload)

    async def _issue_events(self) -> AsyncIterator[ListedEvent]:
        for event in reversed(await self._since_start("issues/events", "created_at")):
            if event.get("issue") and event["event"] in ("labeled", "unlabeled", "closed"):
                payload = {
                    "action": event["event"],
                    "issue": event["issue"] | {"updated_at": event["created_at"], "closed_at": event["created_at"]},
                    "label": event.get("label"),
                    "sender": event["actor"],
                }
                yield ListedEvent(_time(event, "created_at"), f"event:{event['id']}", "issues", payload)

    async def _pull_request_events(self) -> AsyncIterator[ListedEvent]:
        for pull in await self._since_start("pulls", "updated_at", state="open", sort="updated", direction="desc"):
            thread = ThreadKey(self.repository_id, pull["number"])
            run = await self.runs.find(thread)
            if change := await self._change(thread, pull, has_live_run=bool(run and not run.ended)):
                yield change
            if not run:
                continue
            for review in await self.client.list(f"pulls/{thread.number}/reviews"):
                if review.get("submitted_at"):
                    payload = {"action": "submitted", "pull_request": pull, "review": review, "sender": review["user"]}
                    at = _time(review, "submitted_at")
                    yield ListedEvent(at, f"review:{review['id']}", "pull_request_review", payload)

    async def _change(self, thread: ThreadKey, pull: Json, *, has_live_run: bool) -> ListedEvent | None:
        """Whether a pull request was opened, pushed to or marked ready, judged by its head as it was last seen."""
        head, seen = pull["head"]["sha"], await self.seen.head(thread)
        sender, at = pull["user"], _time(pull, "updated_at")
        if seen is None and not has_live_run:
            action, at = "opened", _time(pull, "created_at")
            if at < self.start:  # there is no telling what changed, until next time
                await self.seen.save_head(thread, PullRequestHead(head, pull["draft"]))
                return None
        elif seen is None or seen.commit != head:
            action = "synchronize"
            if has_live_run and (pull["head"]["repo"] or {}).get("id") == self.repository_id:
                sender = await self._pusher(head)
        elif seen.draft and not pull["draft"]:
            action = "ready_for_review"
        else:
            return None
        name = f"{action}:{thread.number}:{head}:{pull['updated_at']}"
        return ListedEvent(at, name, "pull_request", {"action": action, "pull_request": pull, "sender": sender})

    async def _pusher(self, sha: str) -> Json:
        """Arcus, if the commit is its own, and otherwise nobody in particular."""
        commit = await self.client.get(f"git/commits/{sha}")
        author, committer = commit["author"]["email"], commit["committer"]["email"]
        # A commit keeps its author when a person amends or rebases it. GitHub commits what is made through its API.
        if author == self.identity.email and (committer == author or committer.startswith("noreply@")):
            return _UNKNOWN_PUSHER | {"login": self.identity.login}
        return _UNKNOWN_PUSHER

    async def _since_start(self, path: str, field: str, **params: str) -> list[Json]:
        """The recent items of a list that has the newest first, and takes no `since`."""
        items: list[Json] = []
        async for page in self.client.pages(path, per_page=30, **params):
            recent = [item for item in page.items if _time(item, field) >= self.start]
            items += recent
            if len(recent) < len(page.items):
                break
        return items


def _time(item: Json, field: str) -> datetime:
    return datetime.fromisoformat(item[field])
