"""The schema of `stages/pipeline.toml`, and its loader. A key or a name that it does not know is an error."""

import tomllib
from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from stages.toolkit.agents.interface import Access, Tier

GATE_PREFIX = "gate:"


class Undeclared(Exception):
    """A stage returned an outcome, or asked for a role, that the manifest does not list for it."""


class ManifestTable(BaseModel, extra="forbid", frozen=True):
    """A table of the manifest: read-only, with no unknown keys."""


class RouteKind(StrEnum):
    """What a route is for."""

    CHANGE = auto()  # builds a story as one pull request
    CAMPAIGN = auto()  # cuts a story into child issues, whose runs build it
    REVIEW = auto()  # reviews a pull request, and writes nothing to it
    NOTES = auto()  # writes `.context/` in a pull request of its own
    NOTES_SYNC = auto()  # updates `.context/` on an existing pull request


class Route(ManifestTable):
    """An order of stages and gates."""

    kind: RouteKind
    steps: list[str | list[str]]
    starts: bool = False  # a new run of its kind begins on it
    command: str = "/start"  # what a person comments to begin such a run again
    quick: bool = False  # one file holds the spec, the task and its cases, and one reviewer reads the change

    @property
    def layers(self) -> list[list[str]]:
        """The steps in groups that run side by side. Each group waits for the whole of the one before."""
        return [[entry] if isinstance(entry, str) else entry for entry in self.steps]

    @property
    def is_campaign(self) -> bool:
        return self.kind is RouteKind.CAMPAIGN

    @property
    def is_review(self) -> bool:
        return self.kind is RouteKind.REVIEW

    @property
    def builds(self) -> bool:
        """Whether it leads from a story to new code."""
        return self.kind in (RouteKind.CHANGE, RouteKind.CAMPAIGN)


class Trait(StrEnum):
    """A property of a stage. Code outside `stages/` asks for these, and never for a stage's name."""

    READS_BASE = auto()  # it reads the branch and the configuration, so it runs again to take in a push under review
    PLANS = auto()  # its time and cost are the basis of the estimate at the plan gate
    CRITIQUES = auto()  # a decision that it waits for is about the plan, and not about findings
    STARTS_WORK = auto()  # the branch is first pushed once it is complete, unless a gate waits earlier
    SPAWNS_TASKS = auto()  # until it is complete, the run is still planning
    BUILDS_TASKS = auto()  # while such a step is unfinished, the branch lacks planned work
    KEEPS_WORK = auto()  # its unpushed commit is kept for as long as the run lasts
    REVIEWS = auto()  # while it is blocked, the review check fails
    SYNCS_NOTES = auto()  # `/context sync` runs it again
    FINISHES_WORK = auto()  # once it is complete, unpushed work of earlier steps is no longer needed
    DELEGATES = auto()  # it waits for child runs
    DELIVERS = auto()  # it waits for the merge of the run's pull request
    KEEPS_MERGEABLE = auto()  # it looks after a ready pull request
    CONFIRMS_RESTORE = auto()  # it asks a person whether a restored run may go on


class OutcomeRule(ManifestTable):
    """What follows one outcome of a stage."""

    floors: list[str] = []  # checked besides the stage's own
    route: str | None = None  # the run follows this route from here
    optional_gates: list[str] = []  # waited at only if the mode or `stop_after` names them
    docs_only: bool = False  # the planned tasks may change nothing but documentation
    spawn: str | None = None  # the stage of each step that the outcome adds
    join: str | None = None  # the stage that closes each wave of those
    rework: str | list[str] | None = None  # the step to go back to; of several, the first that the route has
    max: int | dict[str, int] | None = None  # this outcome's nth time in a row goes to a person; a table is by rigor
    by_mode: bool = False  # in a mode whose fixes wait, a person decides every time

    @property
    def rework_targets(self) -> list[str]:
        if isinstance(self.rework, str):
            return [self.rework]
        return self.rework or []

    def bound(self, rigor: str) -> int | None:
        """Return `max` for this rigor level."""
        return self.max[rigor] if isinstance(self.max, dict) else self.max


class Stage(ManifestTable):
    """One kind of work, done by the module of the same name."""

    title: str = ""  # a stage without one is left out of the status comment
    seldom: bool = False  # most runs skip it, so it is listed only once it starts
    outcomes: list[str] = Field(min_length=1)
    roles: list[str] = []  # the agents that it may ask
    traits: list[Trait] = []
    decision_subject: str = "the review"  # completes "Choose what to do about …"
    entry_floors: list[str] = []  # checked before it runs
    floors: list[str] = []  # checked on its outcome
    reads: list[str] = []  # when these artifacts are unchanged, a step that was reset keeps its result
    min_rigor: str | None = None  # it is skipped below this level
    aside: bool = False  # it runs beside everything else, and changes nothing
    on: dict[str, OutcomeRule] = {}  # an outcome without a rule leads on to the next step

    def rule(self, outcome: str) -> OutcomeRule:
        """Return what follows an outcome. Raises `Undeclared` if the stage has no such outcome."""
        if outcome not in self.outcomes:
            raise Undeclared(f"The outcome {outcome!r} is not one of the stage's: {', '.join(self.outcomes)}.")
        return self.on.get(outcome, OutcomeRule())

    @property
    def all_floors(self) -> list[str]:
        of_outcomes = [floor for rule in self.on.values() for floor in rule.floors]
        return self.entry_floors + self.floors + of_outcomes


class GateBody(StrEnum):
    """What a gate's comment shows between its heading and the ways to reply."""

    TEXT = auto()  # the gate's first artifact, whole
    OPENING = auto()  # that artifact's first section, with the whole folded below
    PLAN_SUMMARY = auto()  # the tasks, risks, questions and estimate
    TEST_CASES = auto()
    PROOF_TABLE = auto()
    FINDING_LIST = auto()
    INTERVIEW_ROUND = auto()
    CHILD_TABLE = auto()


class Gate(ManifestTable):
    """A place where a run may wait for a person's approval."""

    subject: str  # completes "Confirm the …"
    shows: list[str] = Field(min_length=1)  # the artifacts that an approval is of; its comment links to the first
    body: GateBody = GateBody.TEXT
    # "attended": in every mode that has gates. "never": only for its questions.
    waits: Literal["by_mode", "attended", "always", "never"] = "by_mode"
    default: bool = False  # `gated` mode waits here when `stop_after` is not set
    covers: list[str] = []  # gates for which it stands in, on a route that lacks them
    asks_questions: bool = False  # it shows the open questions, and waits for them
    review_approves: bool = False  # an approving review of the pull request passes it
    has_check: bool = False  # the plan check shows its state, with a button to approve
    releases_children: bool = False  # once it is passed, the children are filed and the documents are final


class ModeRules(ManifestTable):
    """How often a run waits for a person."""

    gates: Literal["all", "stop_after", "none"]
    asks_questions: bool = True
    fixes_wait: bool = False  # a person decides before findings are fixed
    silence_hours: float | None = None  # after so long without a comment, the recommendation is taken


class RigorRules(ManifestTable):
    """How hard the work is challenged."""

    critics: Literal["one", "each_lens"] = "one"
    judge: bool = True  # without one, the plan is critiqued and revised once
    reviewers: Literal["none", "one", "each_axis"] = "each_axis"
    simplifier: bool = True
    warnings_block: bool = False
    allows_quick: bool = True
    cross_examines: bool = False
    reverts_hunks: bool = False
    gates: list[str] = []  # waited at in every mode


class AgentRole(ManifestTable):
    """An agent's job. Its prompt is `prompts/ROLE.md`."""

    tier: Tier
    access: Access
    images: bool = False  # it is shown the story's images


class Manifest(ManifestTable):
    """The whole pipeline."""

    route: dict[str, Route]
    stage: dict[str, Stage]
    gate: dict[str, Gate]
    mode: dict[str, ModeRules]
    rigor: dict[str, RigorRules]
    role: dict[str, AgentRole]

    def reaches(self, rigor: str, least: str | None) -> bool:
        """Whether the level `rigor` is at or above the level `least`."""
        levels = list(self.rigor)
        return least is None or levels.index(rigor) >= levels.index(least)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if faults := list(self._faults()):
            raise ValueError("; ".join(faults))
        return self

    def _faults(self) -> Iterator[str]:
        for name, route in self.route.items():
            steps = [step for layer in route.layers for step in layer]
            yield from unknown_names(f"route.{name}", "step", steps, self._step_names)
        for kind in RouteKind:
            if sum(route.starts for route in self.route.values() if route.kind is kind) != 1:
                yield f"exactly one route of the kind {kind} must have `starts`"
        for name, stage in self.stage.items():
            yield from self._stage_faults(f"stage.{name}", stage)
        for name, gate in self.gate.items():
            yield from unknown_names(f"gate.{name}", "gate", gate.covers, self.gate)
        for name, rigor in self.rigor.items():
            yield from unknown_names(f"rigor.{name}", "gate", rigor.gates, self.gate)

    def _stage_faults(self, where: str, stage: Stage) -> Iterator[str]:
        yield from unknown_names(where, "outcome", stage.on, stage.outcomes)
        yield from unknown_names(where, "role", stage.roles, self.role)
        yield from unknown_names(where, "rigor", [stage.min_rigor], self.rigor)
        if stage.aside and "failed" not in stage.outcomes:
            yield f"{where} is an aside, so it needs the outcome `failed`"
        for rule in stage.on.values():
            yield from unknown_names(where, "route", [rule.route], self.route)
            yield from unknown_names(where, "gate", rule.optional_gates, self.gate)
            yield from unknown_names(where, "stage", [rule.spawn, rule.join], self.stage)
            yield from unknown_names(where, "step", rule.rework_targets, self._step_names)
            if isinstance(rule.max, dict):
                yield from unknown_names(where, "rigor", rule.max, self.rigor)
                for level in self.rigor:
                    if level not in rule.max and self.reaches(level, stage.min_rigor):
                        yield f"{where} has no `max` for the rigor {level}"

    @property
    def _step_names(self) -> list[str]:
        return [*self.stage, *(GATE_PREFIX + gate for gate in self.gate)]


def unknown_names(where: str, what: str, names: Iterable[str | None], known: Iterable[str]) -> list[str]:
    """Return a message for each of `names` that is not among `known`."""
    declared = set(known)
    return [f"{where} names an unknown {what}: {name}" for name in names if name and name not in declared]


@cache
def load_manifest() -> Manifest:
    """Read `pipeline.toml`. `stages.registry.load_pipeline` also checks it against the code and the prompts."""
    return Manifest.model_validate(tomllib.loads(files("stages").joinpath("pipeline.toml").read_text("utf-8")))
