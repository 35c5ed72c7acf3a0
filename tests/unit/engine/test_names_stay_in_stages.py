"""Code outside `stages/` asks the manifest for properties, and never tests for a stage, a gate or a route by name."""

import ast
from pathlib import Path

import pytest

from stages.framework.engine.manifest import GATE_PREFIX, load_manifest

ROOT = Path(__file__).parents[3]
MANIFEST = load_manifest()
NAMES = {*MANIFEST.stage, *MANIFEST.route, *MANIFEST.gate, *(GATE_PREFIX + gate for gate in MANIFEST.gate)}
# These are also commands, options, tools, or words of git and GitHub, so they count only beside a word of `NAMING`.
ORDINARY_WORDS = {"answer", "ask", "branch", "campaign", "context", "edit", "findings", "plan", "pushed", "restored"}
ORDINARY_WORDS |= {"review", "revise", "setup", "story", "sync", "task"}
NAMING = {"stage", "gate", "route", "steps", "only_gate", "step_of", "has_completed", "route_named"}
NAMING |= {"Start", "Interrupt", "Rerun", "Conclude"}


def word_of(node):
    if isinstance(node, ast.Call):
        return word_of(node.func)
    return getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "arg", None)


def literals(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return [literal for element in node.elts for literal in literals(element)]
    return [node.value] if isinstance(node, ast.Constant) else []


def names_tested_in(source):
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in NAMES - ORDINARY_WORDS:
            found.add(node.value)
        parts = list(ast.iter_child_nodes(node))
        if NAMING & {word_of(part) for part in [node, *parts]}:
            found |= NAMES & {literal for part in parts for literal in literals(part)}
    return found


@pytest.mark.parametrize("package", ["bot", "handlers", "stages/framework/engine"])
def test_no_name_is_tested_for(package):
    found = {str(path.relative_to(ROOT)): names_tested_in(path.read_text()) for path in (ROOT / package).rglob("*.py")}
    assert {path: names for path, names in found.items() if names} == {}


def test_every_outcome_that_other_code_compares_with_is_declared():
    compared = set()
    for path in [*ROOT.glob("bot/messages/*.py"), *ROOT.glob("bot/publisher/*.py"), *ROOT.glob("handlers/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Compare) and word_of(node.left) == "outcome":
                compared.update(literal for other in node.comparators for literal in literals(other))
    declared = {outcome for stage in MANIFEST.stage.values() for outcome in stage.outcomes}
    assert compared
    assert compared - {None} <= declared


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('run.route == "review"', {"review"}),
        ('step.stage in ("ask", "edit")', {"ask", "edit"}),
        ('run.step_of("branch")', {"branch"}),
        ('Interrupt(act, "pushed")', {"pushed"}),
        ('Approve(act, only_gate="plan")', {"plan"}),
        ('manifest.gate["plan"]', {"plan"}),
        ('route = "story"', {"story"}),
        ('LATE = ["deliver", "gate:plan"]', {"deliver", "gate:plan"}),
        ('payload["review"]', set()),
    ],
)
def test_the_search_finds_each_way_to_test_for_a_name(source, names):
    assert names_tested_in(source) == names
