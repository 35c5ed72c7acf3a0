"""The operator's settings, read once from ARCUS_* variables and then passed around."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from bot.base.credentials import APP_FILE, TOKEN_FILE, read_app, stored_token
from bot.base.pem import public_keys, rsa_pem
from stages.toolkit.agents.models import NoModel, choose_models

_TOKEN = re.compile(r"[!-~]{16,}")
_TOKEN_RULE = "16 or more ASCII characters with no space"
_NAMES_AN_APP = {"app_id", "private_key", "private_key_file"}
_WHERE_TO_FIND = {
    "app_id": "The App's settings page on GitHub shows it as App ID.",
    "webhook_secret": "Use the secret under Webhook on the App's settings page.",
}

AnyCase = BeforeValidator(str.lower)
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class BadSettings(Exception):
    """Names every setting that is missing or wrong."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(["Arcus cannot start with these settings:", *(f"  - {p}" for p in self.problems)])


class WorkSettings(BaseSettings):
    """Every setting except the App's credentials, which `/setup` and a local run do not need."""

    model_config = SettingsConfigDict(
        env_prefix="ARCUS_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True
    )

    github_url: str = "https://github.com"  # always the site's address, though the API's may be given
    redis_url: str | None = Field(default=None, repr=False)
    data_dir: Path = Field(default_factory=lambda: user_data_path("arcus"))
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    public_url: str | None = None  # where GitHub and the operator's browser reach this server
    operator_token: SecretStr | None = None  # without one, `arcus serve` keeps its own in the data folder
    sandbox: Annotated[Literal["auto", "bubblewrap", "nono"], AnyCase] = "auto"
    run_budget_cap_usd: Positive = 100
    daily_budget_usd: Positive = 200
    pacing: bool = True
    max_steps: int = Field(default=8, ge=1)
    max_sandboxes: int = Field(default=16, ge=1)
    drain_seconds: float = Field(default=300, ge=0, allow_inf_nan=False)
    status_seconds: Positive = 15
    lease_seconds: Positive = 20
    poll_seconds: Positive = 15
    keep_days: Positive = 30
    allowed_owners: Annotated[tuple[str, ...], NoDecode] = ()  # by default, whoever owns the App
    shared_repositories: Annotated[tuple[str, ...], NoDecode] = ()  # private ones that may be submodules
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"

    @property
    def github_is_hosted(self) -> bool:
        return _is_hosted(urlsplit(self.github_url).netloc)

    @property
    def api_url(self) -> str:
        site = urlsplit(self.github_url)
        return f"{site.scheme}://api.{site.netloc}" if self.github_is_hosted else f"{self.github_url}/api/v3"

    @property
    def graphql_url(self) -> str:
        return f"{self.api_url.removesuffix('/v3')}/graphql"

    @property
    def preferred_sandbox(self) -> Literal["bubblewrap", "nono"] | None:
        return None if self.sandbox == "auto" else self.sandbox

    @property
    def secrets(self) -> tuple[str, ...]:
        """The values to redact from whatever people can read."""
        redis_password = urlsplit(self.redis_url or "").password or ""
        values = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        return tuple(filter(None, [*values, redis_password]))

    @property
    def secret_paths(self) -> list[Path]:
        """The paths that no sandbox may see."""
        return [self.data_dir]

    def serves(self, owner: str, app_owner: str) -> bool:
        allowed = self.allowed_owners or (app_owner.lower(),)
        return "*" in allowed or owner.lower() in allowed

    @field_validator("*", mode="before")
    @classmethod
    def _strip(cls, value: object) -> object:
        return value.strip() if isinstance(value, str) else value

    @field_validator("allowed_owners", mode="before")
    @classmethod
    def _split_owners(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        owners = _listed(value)
        if odd := [owner for owner in owners if not re.fullmatch(r"[\w-]+|\*", owner)]:
            raise ValueError(f"holds {odd[0]!r}. List the logins of users and organisations, or give * for all.")
        return owners

    @field_validator("shared_repositories", mode="before")
    @classmethod
    def _split_repositories(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        names = _listed(value)
        if odd := [name for name in names if not re.fullmatch(r"[\w-]+/([\w.-]+|\*)", name)]:
            raise ValueError(
                f"holds {odd[0]!r}. List repositories as OWNER/NAME, or give OWNER/* for all of an owner's."
            )
        return tuple(name.removesuffix(".git") for name in names)

    @field_validator("github_url")
    @classmethod
    def _find_site(cls, value: str) -> str:
        url = urlsplit(value if "://" in value else f"https://{value}")
        if url.scheme not in ("http", "https") or not url.hostname or url.username or url.port == 0:
            raise ValueError("must be GitHub's address, such as https://github.com or https://github.example.com.")
        host = url.netloc.lower()
        if _is_hosted(site := re.sub(r"^(api|www)\.", "", host)):
            return f"https://{site}"
        return f"{url.scheme}://{host}{re.sub(r'/api(/v3|/graphql)?$', '', url.path.rstrip('/'))}"

    @field_validator("public_url")
    @classmethod
    def _find_origin(cls, value: str | None) -> str | None:
        if not value:
            return None
        url = urlsplit(value if "://" in value else f"https://{value}")
        is_origin = url.hostname and not url.username and url.port != 0 and url.path.strip("/") in ("", "webhook")
        if url.scheme not in ("http", "https") or not is_origin:
            raise ValueError("must be this server's address with no path, such as https://arcus.example.com.")
        return f"{url.scheme}://{url.netloc.lower()}"

    @field_validator("operator_token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not _TOKEN.fullmatch(token.get_secret_value()):
            raise ValueError(f"must be {_TOKEN_RULE}. Leave it unset to have one made.")
        return token

    @field_validator("redis_url")
    @classmethod
    def _check_redis_url(cls, value: str | None) -> str | None:
        if value and (urlsplit(value).scheme not in ("redis", "rediss", "unix") or urlsplit(value).port == 0):
            raise ValueError("must start with redis://, rediss:// or unix://. Leave it unset for a private Redis.")
        return value or None

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()


class Settings(WorkSettings):
    app_id: str
    private_key_file: Path | None = None
    private_key: SecretStr = SecretStr("")  # always the key itself, read from the file if need be
    webhook_secret: SecretStr = Field(min_length=1)
    earlier_keys_file: Path | None = None  # keys that the App had before, whose backups of runs are still accepted

    @property
    def earlier_keys(self) -> list[RSAPublicKey]:
        return public_keys(self.earlier_keys_file) if self.earlier_keys_file else []

    @property
    def secret_paths(self) -> list[Path]:
        return [*super().secret_paths, *filter(None, [self.private_key_file])]

    @field_validator("app_id")
    @classmethod
    def _check_app_id(cls, value: str) -> str:
        if not re.fullmatch(r"[0-9]+|Iv[\w.]+", value):
            raise ValueError(f"must be the App's id (a number) or its client id. {_WHERE_TO_FIND['app_id']}")
        return value

    @field_validator("private_key_file", "earlier_keys_file")
    @classmethod
    def _check_key_file(cls, path: Path | None) -> Path | None:
        if path and not (os.access(path.expanduser(), os.R_OK) and not path.expanduser().is_dir()):
            raise ValueError(f"names {path}, which is not a file that Arcus can read.")
        return path and path.expanduser()

    @field_validator("earlier_keys_file")
    @classmethod
    def _check_earlier_keys(cls, path: Path | None) -> Path | None:
        if path and not public_keys(path):
            raise ValueError(f"names {path}, which must hold RSA keys in PEM form, public or private, and no others.")
        return path

    @field_validator("private_key")
    @classmethod
    def _read_key(cls, key: SecretStr, info: ValidationInfo) -> SecretStr:
        if "private_key_file" not in info.data:  # already reported
            return key
        pasted, file = key.get_secret_value(), info.data["private_key_file"]
        if pasted and file:
            raise ValueError("and ARCUS_PRIVATE_KEY_FILE are both set. Keep one.")
        if not pasted and not file:
            raise ValueError("or ARCUS_PRIVATE_KEY_FILE is not set. Generate a key on the App's settings page.")
        if pem := rsa_pem(pasted or file.read_text(errors="replace")):
            return SecretStr(pem)
        source = f"(from {file}) " if file else ""
        raise ValueError(
            f"{source}is not an RSA private key. Give the whole .pem from GitHub, with its BEGIN and END lines: "
            "its text in ARCUS_PRIVATE_KEY, or its path in ARCUS_PRIVATE_KEY_FILE."
        )


SettingsT = TypeVar("SettingsT", bound=WorkSettings)


def read_settings(kind: type[SettingsT], **instead: Any) -> SettingsT:
    try:
        return kind(**instead)
    except ValidationError as error:
        raise BadSettings([*map(_describe, error.errors())]) from None


def load_settings() -> Settings:
    """Load the settings with the App that the environment names, or else the one that `/setup` stored."""
    settings = load_any_settings()
    if not isinstance(settings, Settings):
        raise BadSettings(
            [
                f"There is no GitHub App yet in {settings.data_dir}. Run `arcus serve` and open the link that it "
                "prints, or set ARCUS_APP_ID, ARCUS_PRIVATE_KEY_FILE and ARCUS_WEBHOOK_SECRET."
            ]
        )
    return settings


def load_any_settings() -> WorkSettings:
    """Load `Settings` if there is an App, and otherwise `WorkSettings`. A model must be configured."""
    problems: list[str] = []
    try:
        choose_models(os.environ)
    except NoModel as error:
        problems.append(str(error))
    try:
        settings = with_app_if_any()
    except BadSettings as error:
        raise BadSettings([*error.problems, *problems]) from None
    if problems:
        raise BadSettings(problems)
    return settings


def with_app_if_any(**instead: Any) -> WorkSettings:
    """Read the settings, with the App if there is one. Values in `instead` override the environment."""
    given = set(EnvSettingsSource(Settings)())
    if given & _NAMES_AN_APP:
        return read_settings(Settings, **instead)
    basic = read_settings(WorkSettings, **instead)
    try:
        app = read_app(basic.data_dir)
        return Settings(**app.model_dump(include=set(Settings.model_fields) - given) | instead) if app else basic
    except OSError as error:
        cause = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"its {first['loc'][0]} is missing or wrong" if first["loc"] else "it is not a JSON object"
    fix = "Restore it, or delete it to create another App."
    raise BadSettings([f"The App stored in {basic.data_dir / APP_FILE} cannot be used: {cause}. {fix}"])


def operator_token(settings: WorkSettings) -> str:
    """The configured token, or else the one in the data folder, which is made on first use."""
    if settings.operator_token:
        return settings.operator_token.get_secret_value()
    try:
        token = stored_token(settings.data_dir)
    except OSError as error:
        fix = "Set ARCUS_DATA_DIR to another folder, or give ARCUS_OPERATOR_TOKEN."
        raise BadSettings([f"No token can be kept in {settings.data_dir}: {error.strerror}. {fix}"]) from None
    if not _TOKEN.fullmatch(token):
        raise BadSettings([f"{settings.data_dir / TOKEN_FILE} must hold {_TOKEN_RULE}. Delete it to have one made."])
    return token


def _describe(error: ErrorDetails) -> str:
    field = str(error["loc"][0])
    variable = f"ARCUS_{field.upper()}"
    if error["type"] in ("missing", "too_short"):
        return f"{variable} is not set. {_WHERE_TO_FIND[field]}"
    if error["type"] == "value_error":
        return f"{variable} {error['ctx']['error']}"
    return f"{variable} is {error['input']!r}. {error['msg']}."


def _listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;@\"'\[\]]+", value.lower())) if isinstance(value, str) else value


def _is_hosted(host: str) -> bool:
    """GitHub's own hosts have their API at api.HOST; an Enterprise Server has it under /api."""
    return host == "github.com" or host.endswith(".ghe.com")
