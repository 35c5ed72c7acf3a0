"""Runs in a chosen state, and their artifacts, for table tests. Nothing here does any I/O."""

from datetime import UTC, datetime

from bot.messages.run_view import RunView
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.plan import PLAN, Plan
from stages.framework.artifacts.review import Finding, Review
from stages.framework.artifacts.spec import SPEC, Spec
from stages.framework.engine.checkpoint import Branch, Origin, Shown, State, Status, Wait, WaitFor
from stages.framework.engine.graph import add_step
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.params import NO_PARAMS
from stages.framework.engine.signals import Act, Start
from stages.framework.engine.transition import transition
from stages.toolkit.agents.interface import Usage
from tests.support import calc

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
ISSUE, PULL_REQUEST = 1, 2
WAIT_ID = "abc123"
PUSHED = "c0ffee"


def a_wait(waits_for, **fields):
    return Wait(**{"waits_for": waits_for, "digest": WAIT_ID, "opened_in": 1, "shown": Shown(at=NOON)} | fields)


def run_at(stage, wait=None, *, route="story", outcome=None, **fields):
    """A run that has done all before `stage`. That step is at work, or waiting if it is a gate or has a `wait`."""
    start = Start(Act("start", "maintainer", NOON), 7, ISSUE, route)
    run = transition(None, start, load_manifest(), NOON).checkpoint
    if wait is None and stage.startswith("gate:"):
        wait = WaitFor.GATE
    for step in run.steps.values():
        if step.stage == stage:
            step.status = Status.AWAITING_HANDOFF if wait else Status.IN_PROGRESS
            step.wait = a_wait(wait) if isinstance(wait, WaitFor) else wait
            step.outcome = outcome
            break
        step.status = Status.COMPLETE
    branch = Branch(base="main", base_commit="ba5e", head=PUSHED, name="arcus/1-1", pushed=PUSHED)
    return run.model_copy(update={"branch": branch, "pull_request": PULL_REQUEST} | fields)


def finished(route="story", outcome="done", **fields):
    last_stage = load_manifest().route[route].steps[-1]
    run = run_at(last_stage, route=route, outcome=outcome, state=State.FINISHED, **fields)
    run.steps[last_stage].status = Status.COMPLETE
    return run


def cancelled(stage="plan", **fields):
    return run_at(stage, state=State.CANCELLED, ended_because="maintainer said `/cancel`", **fields)


def paused(stage="plan", **fields):
    return run_at(stage, state=State.PAUSED, **fields)


def with_step(run, stage, origin=Origin.INTERRUPT, needs=(), params=NO_PARAMS, **fields):
    """A copy of the run, with one more step."""
    run = run.model_copy(deep=True)
    step = add_step(run, stage, origin, needs, params)
    run.steps[step.id] = step.model_copy(update=fields)
    return run


def with_options(run, **options):
    return run.model_copy(update={"options": run.options.model_copy(update=options)})


def spec(**fields):
    content = {"title": "Add double", "kind": "feature", "summary": "Doubles."}
    requirements = [{"id": "R1", "text": "It doubles."}]
    return {SPEC: Spec(**content | {"requirements": requirements} | fields).render()}


def plan(*tasks, **fields):
    return {PLAN: Plan(approach="One function.", tasks=list(tasks or [calc.task()]), **fields).render()}


def finding(number=1, severity="critical", **fields):
    return Finding(**{"id": f"F{number}", "axis": "spec"} | calc.finding(severity) | fields)


def review(*findings, **fields):
    return Review(findings=list(findings), **fields).artifacts()


def view_of(run, texts=None, **fields):
    defaults = {
        "manifest": load_manifest(),
        "usage": Usage(cost_usd=1.5),
        "repository_url": "https://github.com/acme/calc",
        "budget_cap_usd": 100,
        "delay": "",
        "children": {},
        "children_usd": 0,
    }
    return RunView(run=run, artifacts=Artifacts(texts or {}), **defaults | fields)
