"""What people did in a repository since some time, read from its lists and told as webhooks would have."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from bot.github.client import RepoClient, stamp
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.seen_events import PullRequestHead
from handlers.events import Payload

_PUSHER = {"login": "", "type": "Bot"}  # no list names them, and a push counts whoever made it


class ListedAct(NamedTuple):
    at: datetime
    name: str  # tells it from every other act, however often it is read
    event: str
    payload: Payload

    @property
    def by(self) -> str:
        return str(self.payload["sender"]["login"])


@dataclass(frozen=True)
class Reader:
    service: Service
    client: RepoClient
    repository_id: int
    start: datetime
    changed: dict[int, Payload]  # the issues and pull requests that changed since `start`, by number

    async def acts(self) -> list[ListedAct]:
        """Oldest first."""
        acts = [act for source in (self._events, self._pull_requests, self._comments) async for act in source()]
        return sorted((act for act in acts if act.at >= self.start and act.payload["sender"]), key=lambda act: act.at)

    async def _comments(self) -> AsyncIterator[ListedAct]:
        for comment in await self.client.list("issues/comments", since=stamp(self.start)):
            issue = self.changed.get(int(comment["issue_url"].rpartition("/")[2]))
            # Others can edit a comment too, so an edited one is not its author's word. A bot's steers nothing.
            by_a_bot = (comment["user"] or {}).get("type") == "Bot"
            if issue and (by_a_bot or comment["updated_at"] == comment["created_at"]):
                parts = {"action": "created", "issue": issue, "comment": comment, "sender": comment["user"]}
                yield ListedAct(_time(comment, "created_at"), f"comment:{comment['id']}", "issue_comment", parts)

    async def _events(self) -> AsyncIterator[ListedAct]:
        for event in reversed(await self._newest("issues/events", "created_at")):
            if event.get("issue") and event["event"] in ("labeled", "unlabeled", "closed"):
                issue = event["issue"] | dict.fromkeys(["updated_at", "closed_at"], event["created_at"])
                parts = {"action": event["event"], "issue": issue, "label": event.get("label")}
                yield ListedAct(
                    _time(event, "created_at"), f"event:{event['id']}", "issues", parts | {"sender": event["actor"]}
                )

    async def _pull_requests(self) -> AsyncIterator[ListedAct]:
        for pull in await self._newest("pulls", "updated_at", state="open", sort="updated", direction="desc"):
            thread = ThreadKey(self.repository_id, pull["number"])
            run = await self.service.runs.find(thread)
            if change := await self._change(thread, pull, is_live=bool(run and not run.ended)):
                yield change
            for review in await self.client.list(f"pulls/{thread.number}/reviews") if run else ():
                if review.get("submitted_at"):
                    parts = {"action": "submitted", "pull_request": pull, "review": review, "sender": review["user"]}
                    yield ListedAct(
                        _time(review, "submitted_at"), f"review:{review['id']}", "pull_request_review", parts
                    )

    async def _change(self, thread: ThreadKey, pull: Payload, *, is_live: bool) -> ListedAct | None:
        heard, head = self.service.store.seen_events, pull["head"]["sha"]
        known_head, was_draft = await heard.head(thread) or (None, False)
        sender = pull["user"]
        if known_head is None and not is_live:
            if _time(pull, "created_at") < self.start:  # there is no telling what changed, until next time
                await heard.save_head(thread, PullRequestHead(head, pull["draft"]))
                return None
            action = "opened"
        elif known_head != head:
            action = "synchronize"
            if is_live and (pull["head"]["repo"] or {}).get("id") == self.repository_id:
                sender = await self._pusher(head)
        elif was_draft and not pull["draft"]:
            action = "ready_for_review"
        else:
            return None
        name = f"{action}:{thread.number}:{head}:{pull['updated_at']}"
        parts = {"action": action, "pull_request": pull, "sender": sender}
        return ListedAct(_time(pull, "created_at" if action == "opened" else "updated_at"), name, "pull_request", parts)

    async def _pusher(self, commit: str) -> Payload:
        """A commit keeps its author when a person amends or rebases it. GitHub commits what is made by its API."""
        identity, made = await self.service.github.identity(), await self.client.get(f"git/commits/{commit}")
        author, committer = made["author"]["email"], made["committer"]["email"]
        is_own = author == identity.email and (committer == author or committer.startswith("noreply@"))
        return _PUSHER | {"login": identity.login} if is_own else _PUSHER

    async def _newest(self, path: str, field: str, **params: str) -> list[Payload]:
        """From a list that has the newest first, and no `since`."""
        items: list[Payload] = []
        async for page in self.client.pages(path, per_page=30, **params):
            items += (fresh := [item for item in page.items if _time(item, field) >= self.start])
            if len(fresh) < len(page.items):
                break
        return items


def _time(item: Payload, field: str) -> datetime:
    return datetime.fromisoformat(item[field])
