"""All that one stand-in knows: its people, repositories and App."""

import base64
import itertools
import threading
from pathlib import Path
from typing import Literal

from bot.demo.github.attachments import Attachments
from bot.demo.github.auth import App, Caller
from bot.demo.github.errors import ApiError, found
from bot.demo.github.faults import Faults
from bot.demo.github.git import BareRepository
from bot.demo.github.shapes.accounts import installation_id, repository_json, user_json
from bot.demo.github.state import Issue, RepositoryRecord, Role, SiteAddress, User
from bot.demo.github.webhooks import Delivery, Webhooks
from stages.toolkit.base.json_object import Json


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.origin = SiteAddress()
        self.faults = Faults()
        self.attachments = Attachments()
        self.webhooks = Webhooks(self.faults)
        self.users: dict[str, User] = {}
        self.repositories: dict[str, RepositoryRecord] = {}
        self.former_names: dict[str, RepositoryRecord] = {}
        self.lock = threading.Lock()  # Calls run in threads, since they wait for git, and one at a time.
        self._ids = itertools.count(5_000_000_000, 7)  # Beyond 32 bits, and never an issue's number.
        self.app = App(self.add_user("arcus[bot]", "none", "Bot"), self.faults)

    def next_id(self) -> int:
        return next(self._ids)

    def add_user(self, login: str, role: Role, kind: Literal["User", "Bot", "Organization"]) -> User:
        user = self.users.setdefault(login.lower(), User(self.origin, login, role, kind, id=self.next_id()))
        user.role = role
        return user

    def user(self, login: str) -> User:
        return found(self.users.get(login.lower()))

    def account(self, login: str) -> User:
        """An organisation, made on first use. The first one owns the App."""
        account = self.users.get(login.lower()) or self.add_user(login, "none", "Organization")
        self.app.owner = self.app.owner or account
        return account

    def add_repository(self, owner: User, name: str, default_branch: str, *, private: bool) -> RepositoryRecord:
        full_name = f"{owner.login}/{name}".lower()
        if full_name in self.repositories:
            raise ApiError(422, f"The repository {full_name} already exists")
        identifier = self.next_id()
        git = BareRepository(self.folder / f"{identifier}.git")
        git.path.mkdir(parents=True)
        git.run("init", "--bare", "--template=", f"--initial-branch={default_branch}")
        self.repositories[full_name] = RepositoryRecord(owner, name, git, default_branch, private, id=identifier)
        return self.repositories[full_name]

    def repository(self, full_name: str) -> RepositoryRecord:
        return found(self.repositories.get(full_name.lower()) or self.former_names.get(full_name.lower()))

    def add_issue(self, repository: RepositoryRecord, user: User, title: str, body: str | None) -> Issue:
        issue = Issue(repository, repository.next_number, user, title, body or None, id=self.next_id())
        repository.issues[issue.number] = issue
        return issue

    def authenticate(self, authorization: str | None) -> Caller:
        if authorization is None:
            return Caller("anonymous")
        scheme, _, token = authorization.partition(" ")
        scheme, token = scheme.lower(), token.strip()
        if scheme == "basic":
            token = _token_of_basic(token)
        elif scheme not in {"bearer", "token"}:
            raise ApiError(401, "Bad credentials")
        user = self.users.get(token)  # A person's token is their login.
        if user and user.type != "Organization" and user is not self.app.bot:
            return Caller("user", user)
        if scheme == "bearer" and token.startswith("eyJ"):
            return self.app.actor_of_jwt(token)
        return self.app.actor_of_token(token)

    def emit(self, event: str, action: str | None, repository: RepositoryRecord, sender: User, payload: Json) -> None:
        if event not in self.app.events or not repository.has_app or repository.owner.suspended_at:
            return
        installation = installation_id(repository.owner)
        envelope = {
            "repository": repository_json(repository),
            "sender": user_json(sender),
            "installation": {"id": installation, "node_id": f"Installation_{installation:x}"},
        }
        self.webhooks.record(Delivery(event, ({"action": action} if action else {}) | payload | envelope))


def _token_of_basic(credentials: str) -> str:
    try:
        name, _, password = base64.b64decode(credentials).decode().partition(":")
    except ValueError as error:
        raise ApiError(401, "Bad credentials") from error
    return password or name
