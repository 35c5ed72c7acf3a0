"""Check a person's edit of an artifact, pushed or handed in, with the floors that check an agent's work."""

import difflib
from collections.abc import Callable
from dataclasses import replace

from stages.framework.artifacts.brief import DESIGN, PRP
from stages.framework.artifacts.markdown_sections import UnreadableArtifact
from stages.framework.artifacts.plan import PLAN, Plan
from stages.framework.artifacts.spec import SPEC, Spec
from stages.framework.artifacts.test_plan import TEST_PLAN, CasePlan
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.properties import has_released_children
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.artifacts import requirements_planned
from stages.framework.runtime.floors.run_floors import check_floors
from stages.framework.runtime.stops import Refused
from stages.toolkit.base.untrusted import fenced, visible

_PARSERS: dict[str, Callable[[str], object]] = {SPEC: Spec.parse, PLAN: Plan.parse, TEST_PLAN: CasePlan.parse}
_PARSERS |= {DESIGN: str.split, PRP: str.split}
EDITABLE = frozenset(_PARSERS)


def edits_in(context: StepContext, path: str, content: str) -> dict[str, str]:
    """Return the artifacts in one spec file whose meaning has changed. Raises `Refused` if it does not parse."""
    try:
        parts = context.artifacts.split_spec_file(context.run.route, path.rpartition("/")[2], visible(content))
        edits = {n: text for n, text in parts.items() if _PARSERS[n](text) != _PARSERS[n](context.artifacts.text(n))}
    except UnreadableArtifact as error:
        raise Refused(f"{path}, {error}") from None
    return {name: text.lstrip("\n") for name, text in edits.items()}


async def with_edits(context: StepContext, outcome: Outcome, edits: dict[str, str]) -> Outcome:
    """Check the edits, and add them to the outcome with a reply that shows the difference."""
    edited = context.with_artifacts(edits)
    check = _campaign_edit if context.route.is_campaign else _story_edit
    name = await check(edited, edits)
    diff = "\n".join(
        line
        for file, text in edits.items()
        for line in difflib.unified_diff(
            context.artifacts.text(file).splitlines(), text.splitlines(), file, file, n=1, lineterm=""
        )
    )
    reply = f"I took in the edit. Any approval of the version before it no longer counts.\n\n{fenced(diff, 'diff')}"
    return replace(
        outcome, name=name, artifacts=edits, reply=reply, open_questions=len(edited.artifacts.open_questions)
    )


async def _story_edit(edited: StepContext, edits: dict[str, str]) -> str:
    """Check edits of a story's documents, and return the name of the outcome."""
    await check_floors(edited, ["has_requirements", "one_recommendation", "tasks_buildable", "blockers_acyclic"])
    if PLAN not in edits and not edited.route.quick and await requirements_planned(edited):
        return "spec_edited"  # the plan no longer covers the spec, so it is made again
    floors = ["requirements_planned"]
    if TEST_PLAN in edits or edited.route.quick:  # no later step will write the cases
        floors.append("requirements_tested")
    await check_floors(edited, floors)
    return "tests_edited" if set(edits) == {TEST_PLAN} and not edited.route.quick else "plan_edited"


async def _campaign_edit(edited: StepContext, edits: dict[str, str]) -> str:
    """Check edits of a campaign's documents, and return the name of the outcome."""
    if has_released_children(edited.run):
        raise Refused("The children have been made from the approved documents, so an edit to those changes nothing.")
    floors = {SPEC: "has_requirements", DESIGN: "design_complete", PRP: "prp_complete"}
    await check_floors(edited, [floors[name] for name in edits])
    if DESIGN in edits:
        return "design_edited"
    return "prp_edited" if PRP in edits else "spec_edited"
