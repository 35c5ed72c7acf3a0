"""Someone else pushed to the branch. Their commits are kept and built on, and an edited artifact is validated."""

import difflib
from collections.abc import Callable
from dataclasses import replace

from stages.documents.brief import DESIGN, PRP
from stages.documents.cases import TEST_PLAN, CasePlan
from stages.documents.outline import Unreadable
from stages.documents.plan import PLAN, Plan
from stages.documents.spec import SPEC, Spec
from stages.engine.checkpoint import Branch
from stages.engine.outcome import Outcome
from stages.floors.artifacts import requirements_planned
from stages.floors.named import check_floors
from stages.routes import is_campaign
from stages.step.context import Context
from stages.step.stops import Refused, parked
from stages.untrusted import code, fenced, plain, visible

_PARSERS: dict[str, Callable[[str], object]] = {SPEC: Spec.parse, PLAN: Plan.parse, TEST_PLAN: CasePlan.parse}
_PARSERS |= {DESIGN: str.split, PRP: str.split}
_STANDS = "The last good version stands. Push a correction, or say what you want with `/revise`."


async def run(context: Context) -> Outcome:
    ours = context.branch
    theirs = ours.name and await context.forge.fetch_branch(ours.name)
    if not theirs or not ours.pushed:
        raise parked(f"The branch {code(ours.name or '')} is gone. Restore it, or cancel and start again.")
    is_ancestor = context.repository.is_ancestor
    if await is_ancestor(ours.pushed, theirs) and (
        context.run.has_made(theirs) or await is_ancestor(theirs, ours.head)
    ):
        return Outcome()  # it is all my own work
    if (twin := context.run.signed.get(ours.head)) and await context.repository.has(twin):
        context = context.after(Outcome(head=twin))
    branch = await _taken_in(context, ours.pushed, theirs)
    new_code = "accepted_code" if context.dossier.acceptance.checks else "code"
    name = new_code if await context.code(branch.head) != await context.code() else "done"
    moved = Outcome(name, head=branch.head, branch=branch)
    try:
        edits = await _edits(context, ours.pushed, theirs)
        return await with_edits(context, moved, edits) if edits else moved
    except Refused as refusal:
        return replace(moved, reply=f"I cannot use the edit in {theirs[:7]}.\n\n{fenced(str(refusal))}\n\n{_STANDS}")


async def _taken_in(context: Context, known: str, theirs: str) -> Branch:
    repository, branch, head = context.repository, context.branch, theirs
    start = await _merged_by_them_too(context, known, theirs) or known
    if not await repository.is_ancestor(branch.head, theirs) and branch.head != start:
        tree = await repository.apply(start, branch.head, theirs)
        if tree is None:
            raise parked(
                f"The push of {theirs[:7]} conflicts with work that I had not pushed yet. Revert it, and I go on."
            )
        parents = [theirs, branch.head] if await repository.is_ancestor(start, theirs) else [theirs]
        head = await repository.commit(tree, parents, plain(f"Merge {theirs[:7]} into {branch.name}"), context.author)
    # They may have merged the base in, or rebased on it.
    base_head = await context.forge.fetch_branch(branch.base)
    fork_point = base_head and await repository.merge_base(base_head, head)
    return branch.model_copy(update={"head": head, "pushed": theirs, "base_commit": fork_point or branch.base_commit})


async def _merged_by_them_too(context: Context, known: str, theirs: str) -> str | None:
    """My unpushed merge of the base, if they have made one of their own, which then takes its place."""
    repository, branch = context.repository, context.branch
    if await repository.is_ancestor(branch.base_commit, known) or not await repository.is_ancestor(
        branch.base_commit, theirs
    ):
        return None
    listed = await repository.git("rev-list", "--first-parent", "--parents", f"{known}..{branch.head}")
    for merge, first, *others in map(str.split, listed.text.splitlines()):
        if others == [branch.base_commit] and known in (first, context.run.signed.get(first)):
            return merge
    return None


async def _edits(context: Context, known: str, theirs: str) -> dict[str, str]:
    """The artifacts whose meaning the push changed."""
    folder = context.run.options.spec_folder
    edits: dict[str, str] = {}
    for file in _PARSERS.keys() & context.dossier.carried(context.run.route).keys() if folder else ():
        before, after = [await context.repository.read_text(rev, f"{folder}/{file}") for rev in (known, theirs)]
        if after is not None and after != before:
            edits |= edits_in(context, f"{folder}/{file}", after)
    return edits


def edits_in(context: Context, path: str, content: str) -> dict[str, str]:
    """The artifacts in one carried file that no longer mean what they did."""
    try:
        parts = context.dossier.uncarried(context.run.route, path.rpartition("/")[2], visible(content))
        edits = {n: text for n, text in parts.items() if _PARSERS[n](text) != _PARSERS[n](context.dossier.text(n))}
    except Unreadable as error:
        raise Refused(f"{path}, {error}") from None
    return {name: text.lstrip("\n") for name, text in edits.items()}


async def with_edits(context: Context, moved: Outcome, edits: dict[str, str]) -> Outcome:
    edited = context.having(edits)
    name = await (_campaign_edit if is_campaign(context.run.route) else _story_edit)(edited, edits)
    diff = "\n".join(
        line
        for file, text in edits.items()
        for line in difflib.unified_diff(
            context.dossier.text(file).splitlines(), text.splitlines(), file, file, n=1, lineterm=""
        )
    )
    reply = f"I took in the edit. Any approval of the version before it no longer counts.\n\n{fenced(diff, 'diff')}"
    return replace(moved, name=name, artifacts=edits, reply=reply, open_questions=len(edited.dossier.open_questions))


async def _story_edit(edited: Context, edits: dict[str, str]) -> str:
    await check_floors(edited, ["has_requirements", "one_recommendation", "tasks_buildable", "blockers_acyclic"])
    if PLAN not in edits and not edited.quick and await requirements_planned(edited):
        return "spec_edited"
    cases_are_final = TEST_PLAN in edits or edited.quick
    await check_floors(edited, ["requirements_planned", *(["requirements_tested"] if cases_are_final else [])])
    return "tests_edited" if set(edits) == {TEST_PLAN} and not edited.quick else "plan_edited"


async def _campaign_edit(edited: Context, edits: dict[str, str]) -> str:
    if edited.run.has_completed("gate:fan_out"):
        raise Refused("The children have been made from the approved documents, so an edit to those changes nothing.")
    floors = {SPEC: "has_requirements", DESIGN: "design_complete", PRP: "prp_complete"}
    await check_floors(edited, [floors[name] for name in edits])
    return "design_edited" if DESIGN in edits else "prp_edited" if PRP in edits else "spec_edited"
