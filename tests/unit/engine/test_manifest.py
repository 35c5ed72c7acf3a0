"""A mistake in the manifest fails when it is loaded."""

from importlib.resources import files
from pathlib import Path

import pytest
from pydantic import ValidationError

from prompts.loader import roles_with_prompts
from stages.framework.engine.manifest import Manifest, Trait, load_manifest
from stages.framework.engine.properties import stage_with
from stages.framework.runtime.floors.floor import floor
from stages.registry import check_against_code, load_pipeline

MANIFEST = load_manifest()


def changed(path, value):
    data = table = MANIFEST.model_dump()
    *parents, key = path.split(".")
    for parent in parents:
        table = table[parent]
    table[key] = value
    return Manifest.model_validate(data)


def test_the_shipped_manifest_matches_the_code():
    assert load_pipeline() == MANIFEST


def test_every_artifact_that_the_manifest_names_is_known_to_the_code():
    """A gate whose `shows` is misspelt would have nothing to show, and so would never wait."""
    source = "".join(path.read_text() for path in Path(str(files("stages"))).rglob("*.py"))
    named = {name for gate in MANIFEST.gate.values() for name in gate.shows}
    named |= {name for stage in MANIFEST.stage.values() for name in stage.reads}
    assert {name for name in named if f'"{name}"' not in source} == set()


def test_every_prompt_is_a_role_that_some_stage_asks():
    asked = {role for stage in MANIFEST.stage.values() for role in stage.roles}
    assert roles_with_prompts() == set(MANIFEST.role) == asked


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("route.story.steps", ["scaffold", "polish"], "route.story names an unknown step: polish"),
        ("route.story.steps", [["scaffold", "gate:nowhere"]], "unknown step: gate:nowhere"),
        ("route.story.kind", "tale", "route.story.kind"),
        ("route.story.starts", False, "exactly one route of the kind change"),
        ("route.quick.starts", True, "exactly one route of the kind change"),
        ("stage.plan.titel", "Plan", "stage.plan.titel"),
        ("stage.plan.outcomes", [], "stage.plan.outcomes"),
        ("stage.ask.outcomes", ["done"], "stage.ask is an aside, so it needs the outcome `failed`"),
        ("stage.plan.roles", ["plotter"], "stage.plan names an unknown role: plotter"),
        ("stage.plan.traits", ["plots"], "stage.plan.traits"),
        ("stage.plan.min_rigor", "mild", "unknown rigor: mild"),
        ("stage.code_review.on.changes_requsted", {}, "unknown outcome: changes_requsted"),
        ("stage.plan.on.done", {"rework": "gate:nowhere"}, "unknown step: gate:nowhere"),
        ("stage.plan.on.done", {"route": "scenic"}, "unknown route: scenic"),
        ("stage.plan.on.done", {"spawn": "chore"}, "unknown stage: chore"),
        ("stage.plan.on.done", {"optional_gates": ["nowhere"]}, "unknown gate: nowhere"),
        ("stage.critique.on.iterate.max", {"light": 2}, "stage.critique has no `max` for the rigor full"),
        ("gate.plan.covers", ["nowhere"], "gate.plan names an unknown gate: nowhere"),
        ("gate.plan.body", "poem", "gate.plan.body"),
        ("gate.risks", {"shows": ["risks.md"]}, "gate.risks.subject"),
        ("rigor.full.gates", ["nowhere"], "rigor.full names an unknown gate: nowhere"),
    ],
)
def test_a_name_or_key_that_is_not_declared(path, value, message):
    with pytest.raises(ValidationError, match=message):
        changed(path, value)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("stage.polish", {"outcomes": ["done"]}, "polish needs one polish.py that defines `run`"),
        ("stage.merge_base", {"outcomes": ["done"]}, "merge_base needs one merge_base.py that defines `run`"),
        ("stage.plan.floors", ["tidy"], "stage.plan names an unknown floor: tidy"),
        ("stage.plan.entry_floors", ["tidy"], "unknown floor: tidy"),
        ("stage.plan.on.done", {"floors": ["tidy"]}, "unknown floor: tidy"),
        ("role.poet", {"tier": "light", "access": "none"}, "unknown prompt: poet"),
    ],
)
def test_a_name_that_has_no_code(path, value, message):
    with pytest.raises(LookupError, match=message):
        check_against_code(changed(path, value))


def test_a_second_floor_of_the_same_name_is_refused():
    async def has_requirements(context):
        return []

    with pytest.raises(ValueError, match="Two floors are named has_requirements"):
        floor(has_requirements)


@pytest.mark.parametrize("trait", [Trait.READS_BASE, Trait.SYNCS_NOTES, Trait.DELEGATES])
def test_a_trait_by_which_a_stage_is_rerun_belongs_to_one_stage(trait):
    assert trait in MANIFEST.stage[stage_with(trait)].traits
