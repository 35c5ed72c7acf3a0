"""`StandInGitHub`, the object through which the demo and the tests set up and serve the stand-in."""

import asyncio
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount
from starlette.types import ASGIApp

from bot.base.process.serving import bind, serving, url_of
from bot.demo.github.activity import transfer
from bot.demo.github.api import (
    accounts,
    actions,
    apps,
    checks,
    comments,
    commits,
    graphql,
    issues,
    labels,
    objects,
    pulls,
    refs,
    relations,
    reviews,
    statuses,
)
from bot.demo.github.errors import found
from bot.demo.github.gateway import Gateway
from bot.demo.github.git_http import GitHttp
from bot.demo.github.lfs import Lfs
from bot.demo.github.lifecycle import Lifecycle
from bot.demo.github.pages.registration import Registration
from bot.demo.github.pages.views import Pages
from bot.demo.github.site import Site
from bot.demo.github.state import RepositoryRecord, Role, User
from bot.demo.github.webhooks import Delivery

# Commits come late, since their `/commits/{ref}` would take `/commits/{ref}/check-runs` and the like too.
_API = (
    *(apps, accounts, issues, relations, labels, comments, pulls, reviews, actions, checks, statuses),
    *(commits, objects, refs, graphql),
)


class StandInGitHub:
    def __init__(self, folder: Path) -> None:
        """Keeps its git repositories in `folder`, which must hold none yet, and all else in memory."""
        self._site = Site(folder)
        self._gateway = Gateway(self._site)
        self.app_id = self._site.app.id
        self.private_key = self._site.app.private_key
        self.faults = self._site.faults
        self.attachments = self._site.attachments
        self.lifecycle = Lifecycle(self._site)
        self.pages = Pages(self._site)
        self.registration = Registration(self._site)
        self.requests = self._gateway.log
        self.deliveries = self._site.webhooks.deliveries
        self.add_user("maintainer", "write")
        self.add_user("triager", "triage")
        self.add_user("outsider", "read")

    @property
    def url(self) -> str:
        return self._site.origin.url

    @property
    def api_url(self) -> str:
        return self._site.origin.api_url

    @property
    def webhook_secret(self) -> str:
        return self._site.webhooks.secret

    @property
    def webhook_url(self) -> str | None:
        """Where webhooks are sent. With None, they are only recorded."""
        return self._site.webhooks.url

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self._site.webhooks.url = url

    def replace_key(self) -> None:
        """The App gets a new `private_key`, and the old one is revoked."""
        self._site.app.replace_key()
        self.private_key = self._site.app.private_key

    def add_user(self, login: str, role: Role, bot: bool = False) -> User:
        """Add a user. The login, in lower case, is also the token. For a known login, changes the role."""
        with self._site.lock:
            return self._site.add_user(login, role, "Bot" if bot else "User")

    async def add_repository(
        self,
        full_name: str,
        files: Mapping[str, str | bytes],
        default_branch: str = "main",
        message: str = "Initial commit",
        *,
        private: bool = False,
    ) -> RepositoryRecord:
        """Add a repository with the App installed. With no files it has no commit."""

        def create() -> RepositoryRecord:
            login, name = full_name.split("/")
            with self._site.lock:
                repository = self._site.add_repository(self._site.account(login), name, default_branch, private=private)
                if files:
                    git = repository.git
                    git.run(
                        "update-ref", "HEAD", git.write_commit(git.write_tree(None, files), [], message, "maintainer")
                    )
            return repository

        return await asyncio.to_thread(create)

    def add_issue(self, repo: str, title: str, body: str | None = None, author: str = "maintainer") -> int:
        """Add an issue without sending a webhook, and return its number."""
        with self._site.lock:
            return self._site.add_issue(self._site.repository(repo), self._site.user(author), title, body).number

    def transfer_issue(self, repo: str, number: int, *, private: bool = False) -> None:
        """Move an issue to a new repository. Its old address answers 301, or 404 if that is `private`."""
        site = self._site
        with site.lock:
            source = site.repository(repo)
            target = site.add_repository(source.owner, f"{source.name}-{number}", "main", private=private)
            transfer(site, source.issues[number], site.user("maintainer"), target)
        site.webhooks.dispatch()

    def finish_job(self, repo: str, ref: str, name: str, conclusion: str = "failure", log: str = "") -> None:
        """End a job of GitHub Actions on a branch or a commit. If one of that name is queued, this is its rerun."""
        with self._site.lock:
            actions.finish_job(self._site, self._site.repository(repo), ref, name, conclusion, log)
        self._site.webhooks.dispatch()

    def resolve_thread(self, repo: str, number: int, comment_id: int) -> None:
        """Resolve the review thread that this comment opened."""
        with self._site.lock:
            comments = found(self._site.repository(repo).issues[number].pull).review_comments
            next(comment for comment in comments if comment.id == comment_id).resolved = True

    async def settled(self) -> None:
        """Returns once no delivery is in flight. Held ones do not count."""
        await self._site.webhooks.settled()

    async def redeliver(self, delivery: Delivery) -> None:
        self._site.webhooks.send(delivery)
        await self.settled()

    async def release(self, *, reverse: bool = False) -> None:
        """Sends the deliveries that `faults.hold` kept back."""
        self._site.webhooks.release(reverse=reverse)
        await self.settled()

    def bind(self, port: int = 0) -> socket.socket:
        """Takes a loopback port and sets `url`. The port refuses connections until it is handed to `serving`."""
        sock = bind(port)
        self._site.origin.url = url_of(sock)
        return sock

    @asynccontextmanager
    async def serving(
        self, port: int = 0, *, sock: socket.socket | None = None, mounts: Mapping[str, ASGIApp] | None = None
    ) -> AsyncIterator[None]:
        """Serves in the running loop, with `mounts` under their prefixes. Nested, it opens a second port."""
        with sock or bind(port) as listener:
            async with serving(self._application(mounts or {}), listener) as self._site.origin.url:
                send = asyncio.create_task(self._site.webhooks.keep_sending())
                try:
                    yield
                finally:
                    send.cancel()
                    await asyncio.wait([send])

    def _application(self, mounts: Mapping[str, ASGIApp]) -> Starlette:
        routes: list[BaseRoute] = [Mount(prefix, app) for prefix, app in mounts.items()]
        routes += self.registration.routes()
        routes += self._gateway.routes(endpoint for module in _API for endpoint in module.endpoints)
        routes += actions.log_routes(self._site)
        routes += self.attachments.routes
        routes += GitHttp(self._site).routes()
        routes += Lfs(self._site).routes()
        routes += self.pages.routes()
        return Starlette(routes=routes)
