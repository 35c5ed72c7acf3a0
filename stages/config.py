"""A repository's `.github/arcus.toml`. Everything in it is optional."""

from typing import Literal

from pydantic import BaseModel, Field

CONFIG_PATH = ".github/arcus.toml"

Mode = Literal["hold", "hitl", "gated", "intelligent", "afk"]
Rigor = Literal["bare", "light", "full", "thorough", "extreme"]


class Table(BaseModel, extra="forbid", frozen=True):
    pass


class Commands(Table):
    setup: str | None = None
    test: str | None = None
    format: str | None = None
    lint: str | None = None
    types: str | None = None
    build: str | None = None
    smoke: str | None = None
    services: list[str] = []


class Verify(Table):
    pass


class Review(Table):
    auto: bool = False


class RepoConfig(Table):
    mode: Mode = "gated"
    rigor: Rigor | None = None
    base: str | None = None
    branch: str = "arcus/{issue}-{n}"
    spec_dir: str = ".arcus/specs"
    budget_usd: float = Field(20, gt=0, allow_inf_nan=False)
    north_star_critical: bool = False
    stop_after: list[str] | None = None
    require_prefix: bool = False
    commands: Commands = Commands()
    env: dict[str, str] = {}
    verify: Verify = Verify()
    review: Review = Review()
