from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest
from pydantic import ValidationError

from stages.framework.engine import signals
from stages.framework.engine.checkpoint import Options, Shown
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import Manifest, load_manifest
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.routes import builds, is_campaign
from stages.framework.engine.transition import transition
from stages.framework.runtime.floors.registry import FLOORS
from stages.registry import stage_function

MANIFEST = load_manifest()
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


def with_route(*steps):
    return Manifest.model_validate(MANIFEST.model_dump() | {"route": MANIFEST.route | {"mine": list(steps)}})


def play(manifest, mode, *timed_signals):
    opening = [
        signals.Start(signals.Act("start", "maintainer", NOON), 1, 1, "mine"),
        signals.Claim("scaffold", "lease"),
        signals.Finish("scaffold", "lease", Outcome(artifacts={"plan.md": "A plan"}, options=Options(mode=mode))),
    ]
    run = None
    for hours, signal in [*((0, signal) for signal in opening), *timed_signals]:
        run = transition(run, signal, manifest, NOON + timedelta(hours=hours)).checkpoint
    return run


def test_every_stage_floor_and_role_that_it_names_exists():
    for name, stage in MANIFEST.stage.items():
        assert callable(stage_function(name))
        assert set(stage.entry_floors + stage.floors + [f for rule in stage.on.values() for f in rule.floors]) <= set(
            FLOORS
        )
    prompts = {file.name.removesuffix(".md") for file in files("prompts").iterdir() if file.name.endswith(".md")}
    assert prompts == set(MANIFEST.role)


def test_the_engine_names_no_stage():
    source = "".join(
        file.read_text() for file in files("stages.framework.engine").iterdir() if file.name.endswith(".py")
    )
    assert [name for name in MANIFEST.stage if f'"{name}"' in source] == []


def test_a_name_that_it_does_not_declare_is_an_error():
    with pytest.raises(ValidationError, match="gate:nowhere, polish"):
        with_route("scaffold", "polish", "gate:nowhere")


def test_a_route_is_data_alone():
    run = play(with_route("scaffold", "gate:plan", ["closure", "context_pack"], "deliver"), "afk")
    assert [step.id for step in runnable(run)] == ["closure", "context_pack"]


@pytest.mark.parametrize(
    ("mode", "spoke_at", "now", "passed"),
    [("hitl", 0, 3.9, False), ("hitl", 0, 4, True), ("hitl", 3, 6, False), ("hold", 0, 99, False)],
)
def test_only_four_silent_hours_in_hitl_pass_a_gate(mode, spoke_at, now, passed):
    manifest = with_route("scaffold", "gate:plan", "closure")
    [wait] = play(manifest, mode).waits()
    shown = signals.WaitShown(wait.digest, wait.opened_in, Shown(at=NOON))
    remark = signals.Remark(signals.Act("remark", "maintainer", NOON))
    run = play(manifest, mode, (0, shown), (spoke_at, remark), (now, signals.Tick()))
    assert run.has_completed("gate:plan") == passed


def test_the_kinds_of_route_agree_with_their_steps():
    for route, steps in MANIFEST.route.items():
        assert is_campaign(route) == ("fan_out" in steps)
        assert builds(route) == ("context_pack" in steps)
