"""A repository's `.github/arcus.toml`. Everything in it is optional."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import Annotated, Any, Self, TypeVar
from unicodedata import normalize

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from stages.toolkit.config.choices import GateName, Landing, Mode, Rigor

CONFIG_PATH = ".github/arcus.toml"

# What git-check-ref-format(1) forbids in a branch's name.
_NOT_IN_A_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|(^|/)\.|\.lock(/|$)|[./]$|^@?$")


def plain_name(value: object) -> object:
    """Normalise the name of a setting or a choice, so that `Test-Plan ` and `test_plan` are the same."""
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
    try:
        GitIgnoreSpec.from_lines([glob])  # raises a ValueError that names the fault
    except re.error as error:
        raise ValueError(f"{text!r} is not a glob: {error.msg}") from error
    return glob


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from error
    return text


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"{name!r} cannot name an environment variable: use letters, digits and _")
    return name


def _bot_login(name: str) -> str:
    """Normalise an App's login, so that `@Helper` and `helper[bot]` are the same."""
    return name.lower().removeprefix("@").removesuffix("[bot]") + "[bot]"


T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(_as_list)]
Choice = Annotated[T, BeforeValidator(plain_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
NonEmptyText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
RelativePath = Annotated[Text, AfterValidator(_inside_the_repository)]
Glob = Annotated[NonEmptyText, AfterValidator(_glob)]
Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(_pattern)]

VariableName = Annotated[str, AfterValidator(_variable_name)]
Variable = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]


class Table(BaseModel, extra="forbid", frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        plain = {plain_name(key): value for key, value in table.items()}
        if len(plain) < len(table):
            names = Counter(map(plain_name, table))
            duplicates = [key for key in table if names[plain_name(key)] > 1]
            raise ValueError(f"{' and '.join(duplicates)} are the same setting: keep one")
        return plain


class CommandsTable(Table):
    """Each replaces the command that Arcus would find by itself."""

    setup: Text | None = Field(
        default=None, description="Installs dependencies. It is the only command with a network."
    )
    test: Text | None = Field(default=None, description="Runs the suite.")
    format: Text | None = Field(
        default=None, description="A run applies its fixes, and is refused for a new error if CI enforces the tool."
    )
    lint: Text | None = Field(
        default=None, description="A run applies its fixes, and is refused for a new error if CI enforces the tool."
    )
    types: Text | None = Field(default=None, description="Checks types, and must succeed.")
    build: Text | None = Field(default=None, description="Builds the project, and must succeed.")
    smoke: Text | None = Field(default=None, description="Tries the built project, and must succeed.")
    screenshot: Text | None = Field(
        default=None,
        description="Writes images into the folder `$ARCUS_SCREENSHOTS`. The proof shows them before and after.",
    )
    services: Many[NonEmptyText] = Field(
        default=[], description="Servers, such as a database, to start beside the tests."
    )


class VerifyTable(Table):
    """How Arcus tells tests from code, and reads their results. Globs are written as in `.gitignore`."""

    test_paths: Many[Glob] = Field(default=[], description="Globs of tests or test data, whatever they look like.")
    source_paths: Many[Glob] = Field(default=[], description="Globs of product code, whatever it looks like.")
    report: NonEmptyText | None = Field(
        default=None, description="Where the `test` command writes JUnit XML, for a runner that Arcus does not know."
    )
    crap_threshold: float = Field(
        default=30,
        gt=0,
        allow_inf_nan=False,
        description="A changed function needs consent above this CRAP score, which grows with complexity "
        "and with lines that no test runs.",
    )


class ReviewTable(Table):
    """Reviews of pull requests."""

    auto: bool = Field(
        default=False, description="Reviews, unasked, each pull request by someone with write permission."
    )
    bots: Many[Annotated[NonEmptyText, AfterValidator(_bot_login)]] = Field(
        default=[],
        description="Review bots, such as `helper[bot]`, whose comments on its own pull requests Arcus acts on.",
    )


class Rule(Table):
    """Each entry holds one or more checks. Only what a change newly breaks is refused."""

    name: Text = Field(default="", description="Names the rule in a refusal.")
    prose: Text = Field(
        default="", description="A rule in words, for the reviewers. It is also shown when a check refuses."
    )
    must_exist: Many[Glob] = Field(default=[], description="Globs that some file must match.")
    must_not_exist: Many[Glob] = Field(default=[], description="Globs that no file may match.")
    require: Pattern | None = Field(
        default=None, description="A Python regular expression that each changed file in `paths` must hold."
    )
    forbid: Pattern | None = Field(
        default=None, description="A Python regular expression that no added line in `paths` may match."
    )
    paths: Many[Glob] = Field(
        default=[], description="Globs of the files to look in. `require` needs it; for `forbid` the default is all."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.prose or self.must_exist or self.must_not_exist or self.require or self.forbid):
            raise ValueError("a rule needs one of prose, must_exist, must_not_exist, require or forbid")
        if self.require and not self.paths:
            raise ValueError("require needs paths: the files that must hold the pattern")
        return self


class RepoConfig(Table):
    mode: Choice[Mode] = Field(
        default="gated",
        description="When a run waits for a person. `gated` waits at the gates in `stop_after`, and `afk` at none.",
    )
    stop_after: Many[Choice[GateName]] | None = Field(
        default=None, description="The gates, or points of approval, at which `gated` mode waits."
    )
    rigor: Choice[Rigor] | None = Field(default=None, description="How much review and testing the work gets.")
    north_star_critical: bool = Field(
        default=False,
        description="Marks all work as critical, so that no issue takes the quick route for small changes. "
        "It is an error with rigor `bare` or `light`.",
    )
    landing: Choice[Landing] = Field(
        default="direct",
        description="How the pull requests of a campaign, an issue that is split into several, are merged.",
    )
    base: Annotated[Text, AfterValidator(_ref_name)] | None = Field(
        default=None, description="The branch that work starts from and returns to, if not the default branch."
    )
    branch: Annotated[Text, AfterValidator(_branch_template)] = Field(
        default="arcus/{issue}-{n}", description="A run's branch. It must hold `{issue}` and `{n}`, the attempt."
    )
    spec_dir: RelativePath = Field(
        default=".arcus/specs",
        description='Where the pull request carries its spec and plan. With `""` it carries none.',
    )
    budget_usd: float = Field(
        default=20, gt=0, allow_inf_nan=False, description="What one run may spend, within the operator's cap."
    )
    require_prefix: bool = Field(default=False, description="Only `/arcus approve` counts, and not `/approve`.")
    commands: CommandsTable = CommandsTable()
    env: dict[VariableName, Variable] = Field(
        default={},
        description="The variables that commands get. Nothing is inherited from the machine. "
        "Numbers and booleans become text, and names keep their case.",
    )
    verify: VerifyTable = VerifyTable()
    review: ReviewTable = ReviewTable()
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
