"""The shape of `stages/pipeline.toml`."""

import tomllib
from importlib.resources import files
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from stages.toolkit.agents.interface import Access, Tier

GATE_PREFIX = "gate:"


class Entry(BaseModel, extra="forbid", frozen=True):
    pass


class OutcomeRule(Entry):
    """What follows one outcome of a stage."""

    floors: list[str] = []  # beside the stage's own
    route: str | None = None
    optional_gates: list[str] = []  # waited at only if the mode or `stop_after` names them
    spawn: str | None = None  # the stage of each step that the outcome adds
    join: str | None = None  # the stage that closes each wave of those
    rework: str | list[str] | None = None  # of several, the first that the run's route has
    max: int | dict[str, int] | None = None  # this outcome's nth time in a row goes to a person; a table is by rigor
    by_mode: bool = False  # in a mode whose fixes wait, a person decides every time

    @property
    def rework_targets(self) -> list[str]:
        return [self.rework] if isinstance(self.rework, str) else self.rework or []

    def bound(self, rigor: str) -> int | None:
        return self.max[rigor] if isinstance(self.max, dict) else self.max


class Stage(Entry):
    title: str = ""  # a stage without one is left out of the status comment
    seldom: bool = False  # most runs skip it, so it is listed only once it starts
    entry_floors: list[str] = []
    floors: list[str] = []
    reads: list[str] = []  # when these artifacts are unchanged, a step that was reset keeps its result
    min_rigor: str | None = None
    aside: bool = False  # runs beside everything else, and changes nothing
    on: dict[str, OutcomeRule] = {}

    def rule(self, outcome: str) -> OutcomeRule:
        return self.on.get(outcome, OutcomeRule())


class Gate(Entry):
    shows: list[str]
    # "attended": in every mode that has gates. "never": only for its questions.
    waits: Literal["by_mode", "attended", "always", "never"] = "by_mode"
    default: bool = False
    covers: list[str] = []  # gates for which it stands in, on a route that lacks them
    asks_questions: bool = False


class Mode(Entry):
    gates: Literal["all", "stop_after", "none"]
    asks_questions: bool = True
    fixes_wait: bool = False
    silence_hours: float | None = None


class Rigor(Entry):
    critics: Literal["one", "each_lens"] = "one"
    judge: bool = True  # without one, the plan is critiqued and revised once
    reviewers: Literal["none", "one", "each_axis"] = "each_axis"
    simplifier: bool = True
    warnings_block: bool = False
    allows_quick: bool = True
    cross_examines: bool = False
    reverts_hunks: bool = False
    gates: list[str] = []  # waited at in every mode


class Role(Entry):
    tier: Tier
    access: Access
    images: bool = False  # it is shown the story's


class Manifest(Entry):
    route: dict[str, list[str | list[str]]]
    stage: dict[str, Stage]
    gate: dict[str, Gate]
    mode: dict[str, Mode]
    rigor: dict[str, Rigor]
    role: dict[str, Role]

    def layers(self, route: str) -> list[list[str]]:
        """Each step of a layer needs all of the layer before."""
        return [[entry] if isinstance(entry, str) else entry for entry in self.route[route]]

    def reaches(self, rigor: str, least: str | None) -> bool:
        levels = list(self.rigor)
        return least is None or levels.index(rigor) >= levels.index(least)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        rules = [rule for stage in self.stage.values() for rule in stage.on.values()]
        named = {name for route in self.route for layer in self.layers(route) for name in layer}
        named |= {name for rule in rules for name in (rule.spawn, rule.join, *rule.rework_targets) if name}
        unknown = named - set(self.stage) - {GATE_PREFIX + gate for gate in self.gate}
        unknown |= {rule.route for rule in rules if rule.route} - set(self.route)
        unknown |= {stage.min_rigor for stage in self.stage.values() if stage.min_rigor} - set(self.rigor)
        if unknown:
            raise ValueError(f"the manifest names what it does not declare: {', '.join(sorted(unknown))}")
        return self


def load_manifest() -> Manifest:
    return Manifest.model_validate(tomllib.loads(files("stages").joinpath("pipeline.toml").read_text("utf-8")))
