"""A repository's `.github/arcus.toml`. Everything in it is optional."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Self, TypeVar
from unicodedata import normalize

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from stages.choices import GateName, Landing, Mode, Rigor

CONFIG_PATH = ".github/arcus.toml"

# What git-check-ref-format(1) forbids in a branch's name.
_NOT_IN_A_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|(^|/)\.|\.lock(/|$)|[./]$|^@?$")


def plain_name(value: object) -> object:
    """`Test-Plan ` and `test_plan` are one name."""
    return re.sub(r"[-\s]+", "_", normalize("NFKC", value).strip().lower()) if isinstance(value, str) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _ref_name(name: str) -> str:
    if _NOT_IN_A_REF.search(name):
        raise ValueError(f"git does not accept {name!r} as a branch name")
    return name


def _branch_template(template: str) -> str:
    name = template.replace("{issue}", "12").replace("{n}", "1")
    if "{issue}" not in template or "{n}" not in template or "{" in name or "}" in name:
        raise ValueError('it must hold {issue} and {n} and no other braces, as "arcus/{issue}-{n}" does')
    _ref_name(name)
    return template


def _inside_the_repository(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or re.match(r"[A-Za-z]:|~", text) or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise ValueError(f"{text!r} must be a relative path inside the repository, outside .git")
    if text and not path.parts:
        raise ValueError(f"{text!r} is the repository itself: name something inside it")
    return str(path) if text else ""


def _glob(text: str) -> str:
    glob = text.removeprefix(".") if text.startswith("./") else text
    GitIgnoreSpec.from_lines([glob])  # raises a ValueError that names the fault
    return glob


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from error
    return text


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"{name!r} cannot name an environment variable: use letters, digits and _")
    return name


def _bot_login(name: str) -> str:
    """`@Helper` and `helper[bot]` are one App."""
    return name.lower().removeprefix("@").removesuffix("[bot]") + "[bot]"


T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(_as_list)]
Choice = Annotated[T, BeforeValidator(plain_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
RelativePath = Annotated[Text, AfterValidator(_inside_the_repository)]
Glob = Annotated[Filled, AfterValidator(_glob)]
Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(_pattern)]


class Table(BaseModel, extra="forbid", frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        plain = {plain_name(key): value for key, value in table.items()}
        if len(plain) < len(table):
            names = [plain_name(key) for key in table]
            twins = [key for key in table if names.count(plain_name(key)) > 1]
            raise ValueError(f"{' and '.join(twins)} are the same setting: keep one")
        return plain


class Commands(Table):
    setup: Text | None = None
    test: Text | None = None
    format: Text | None = None
    lint: Text | None = None
    types: Text | None = None
    build: Text | None = None
    smoke: Text | None = None
    services: Many[Filled] = []


class Verify(Table):
    test_paths: Many[Glob] = []  # on the test side, whatever they look like
    source_paths: Many[Glob] = []  # product code, whatever they look like
    report: Filled | None = None  # where `[commands] test` writes JUnit XML
    crap_threshold: float = Field(default=30, gt=0, allow_inf_nan=False)


class Review(Table):
    auto: bool = False
    bots: Many[Annotated[Filled, AfterValidator(_bot_login)]] = []  # whose comments count as a writer's do


class Rule(Table):
    """Checked by code where it names a path or a pattern. Its prose goes to the reviewers."""

    name: Text = ""
    prose: Text = ""
    must_exist: Many[Glob] = []
    must_not_exist: Many[Glob] = []
    require: Pattern | None = None
    forbid: Pattern | None = None
    paths: Many[Glob] = []  # where `require` and `forbid` look

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.prose or self.must_exist or self.must_not_exist or self.require or self.forbid):
            raise ValueError("a rule needs one of prose, must_exist, must_not_exist, require or forbid")
        if self.require and not self.paths:
            raise ValueError("require needs paths: the files that must hold the pattern")
        return self


class RepoConfig(Table):
    mode: Choice[Mode] = "gated"
    rigor: Choice[Rigor] | None = None
    base: Annotated[Text, AfterValidator(_ref_name)] | None = None
    branch: Annotated[Text, AfterValidator(_branch_template)] = "arcus/{issue}-{n}"
    spec_dir: RelativePath = ".arcus/specs"
    landing: Choice[Landing] = "direct"
    budget_usd: float = Field(default=20, gt=0, allow_inf_nan=False)
    north_star_critical: bool = False
    stop_after: Many[Choice[GateName]] | None = None
    require_prefix: bool = False
    commands: Commands = Commands()
    env: dict[Annotated[str, AfterValidator(_variable_name)], Annotated[str, BeforeValidator(_as_text)]] = {}
    verify: Verify = Verify()
    review: Review = Review()
    rules: Many[Rule] = []

    @property
    def prose_rules(self) -> list[str]:
        return [rule.prose for rule in self.rules if rule.prose]

    @model_validator(mode="after")
    def _critical_work_is_challenged(self) -> Self:
        if self.north_star_critical and self.rigor in ("bare", "light"):
            raise ValueError(
                f'north_star_critical = true cannot go with rigor = "{self.rigor}": '
                'raise rigor to "full" or above, or remove north_star_critical'
            )
        return self
