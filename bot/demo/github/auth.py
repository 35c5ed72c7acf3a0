"""The App's credentials, and what each kind of token may do."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.demo.github.errors import ApiError
from bot.demo.github.faults import Faults
from bot.demo.github.state import RepositoryRecord, Role, User
from bot.github.app_manifest import read_app_manifest

MAX_JWT_SECONDS = 600
Level = Literal["read", "write"]


def covers(permissions: dict[str, str], name: str, level: str) -> bool:
    return permissions.get(name) in {level, "write"}


@dataclass(frozen=True)
class Caller:
    """Whoever makes a call. With no user, nobody signed in."""

    kind: Literal["anonymous", "user", "app", "installation"]
    user: User | None = None
    permissions: dict[str, str] = field(default_factory=dict)
    repositories: list[RepositoryRecord] = field(default_factory=list)

    @property
    def is_app(self) -> bool:
        return self.kind in {"app", "installation"}

    def authorize(self, repository: RepositoryRecord | None, permission: str, level: Level, role: Role) -> None:
        """A person needs `role`. An installation needs `permission`, or one of several written as `a|b`."""
        if self.kind == "app":
            raise ApiError(401, "Bad credentials")
        if self.user is None and level == "write":
            raise ApiError(401, "Requires authentication")
        if repository is None:
            return
        if repository.private and not self._is_member(repository):
            raise ApiError(404, "Not Found")
        if self.kind == "installation":
            self._authorize_installation(repository, permission.split("|"), level)
        elif self.user and level == "write" and role != "read" and not repository.grants(self.user, role):
            raise ApiError(403, f"Must have {role} access to {repository.full_name}.")

    def _is_member(self, repository: RepositoryRecord) -> bool:
        if self.kind == "installation":
            return repository in self.repositories
        return self.user is not None and repository.grants(self.user, "read")

    def _authorize_installation(self, repository: RepositoryRecord, names: list[str], level: Level) -> None:
        in_scope = repository in self.repositories or level == "read"
        if not in_scope or not any(covers(self.permissions, name, level) for name in names):
            accepted = {"X-Accepted-GitHub-Permissions": "; ".join(f"{name}={level}" for name in names)}
            raise ApiError(403, "Resource not accessible by integration", headers=accepted)


@dataclass(frozen=True)
class IssuedToken:
    text: str
    actor: Caller
    expires: float
    generation: int


class App:
    id = 424242
    client_id = "Iv23liStandIn"

    def __init__(self, bot: User, faults: Faults) -> None:
        manifest = read_app_manifest()
        self.description: str = manifest["description"]
        self.permissions: dict[str, str] = manifest["default_permissions"]
        self.events: list[str] = manifest["default_events"]
        self.bot = bot
        self.owner: User | None = None
        self.slug = bot.login.removesuffix("[bot]")
        self._faults = faults
        self._tokens: dict[str, IssuedToken] = {}
        self.replace_key()

    def replace_key(self) -> None:
        self._key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.private_key = self._key.private_bytes(
            Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()
        ).decode()

    def mint(self, permissions: dict[str, str], repositories: list[RepositoryRecord]) -> IssuedToken:
        text = f"ghs_{self.id}_" + ".".join(secrets.token_urlsafe(size) for size in (27, 290, 64))
        actor = Caller("installation", self.bot, {"metadata": "read", **permissions}, repositories)
        token = IssuedToken(text, actor, time.time() + self._faults.token_lifetime, self._faults.token_generation)
        self._tokens[text] = token
        return token

    def actor_of_token(self, text: str) -> Caller:
        token = self._tokens.get(text)
        if token is None or token.expires <= time.time() or token.generation != self._faults.token_generation:
            raise ApiError(401, "Bad credentials")
        return token.actor

    def actor_of_jwt(self, text: str) -> Caller:
        try:
            claims = jwt.decode(text, self._key.public_key(), ["RS256"], options={"require": ["iat", "exp", "iss"]})
        except jwt.InvalidTokenError as error:
            raise ApiError(401, f"A JSON web token could not be decoded: {error}") from error
        if str(claims["iss"]) not in {str(self.id), self.client_id}:
            raise ApiError(401, "'Issuer' claim ('iss') must be the App's id or client id")
        if int(claims["exp"]) > time.time() + MAX_JWT_SECONDS:
            raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")
        return Caller("app", self.bot)
