"""What owners do to a repository or to the App's installation, each with its webhook."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.demo.github.shapes.accounts import installation_json, user_json
from bot.demo.github.site import Site
from bot.demo.github.state import RepositoryRecord, User, now
from bot.demo.github.webhooks import Delivery
from stages.toolkit.base.json_object import Json


class Lifecycle:
    def __init__(self, site: Site) -> None:
        self._site = site

    def move(self, old_name: str, new_name: str) -> None:
        """Renames a repository, or transfers it. The old name redirects. Only the new owner's installation hears."""
        site = self._site
        login, name = new_name.split("/")
        with self._acting():
            repository, owner = site.repository(old_name), site.account(login)
            changes: Json
            if owner is repository.owner:
                action, changes = "renamed", {"repository": {"name": {"from": repository.name}}}
            else:
                action, changes = "transferred", {"owner": {"from": {"user": user_json(repository.owner)}}}
                site.faults.expire_tokens()
            site.former_names[old_name.lower()] = site.repositories.pop(old_name.lower())
            repository.owner, repository.name = owner, name
            site.repositories[new_name.lower()] = repository
            site.emit("repository", action, repository, site.user("maintainer"), {"changes": changes})

    def suspend(self, login: str, suspended: bool = True) -> None:
        with self._acting():
            account = self._site.user(login)
            account.suspended_at = now() if suspended else None
            self._announce(account, "suspend" if suspended else "unsuspend")

    def uninstall(self, login: str) -> None:
        with self._acting():
            for repository in self._repositories(login):
                repository.installed = False
            self._announce(self._site.user(login), "deleted")

    def install(self, login: str) -> None:
        """Install the App, under a new installation id."""
        with self._acting():
            account = self._site.user(login)
            account.reinstalls += 1
            account.installed_at = now()
            for repository in self._repositories(login):
                repository.installed = True
            self._announce(account, "created")

    def _repositories(self, login: str) -> list[RepositoryRecord]:
        return [each for each in self._site.repositories.values() if each.owner is self._site.user(login)]

    def _announce(self, account: User, action: str) -> None:
        """Send an installation's webhook. These arrive whatever the App subscribes to."""
        site = self._site
        site.faults.expire_tokens()
        payload = {"installation": installation_json(site.app, account), "sender": user_json(site.user("maintainer"))}
        site.webhooks.record(Delivery("installation", {"action": action} | payload))

    @contextmanager
    def _acting(self) -> Iterator[None]:
        with self._site.lock:
            yield
        self._site.webhooks.dispatch()
