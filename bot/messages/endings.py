"""The comment that says how a run has ended."""

from bot.messages.findings import finding_list, tally
from bot.messages.run_view import RunView
from stages.framework.artifacts.access import CONTEXT_SYNC
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.review import Review
from stages.framework.engine.checkpoint import State
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.properties import route_of, step_with
from stages.toolkit.base.untrusted import inert, inline


def ending_text(view: RunView) -> str:
    run, route = view.run, route_of(view.run)
    if run.state is State.CANCELLED:
        kept = " The branch and the pull request are left as they are." if run.pull_request else ""
        again = f"`{route.command}` starts a new run."
        return f"Cancelled: {inline(run.ended_because)}.{kept} Spent: {view.cost}. {again}"
    if route.is_review:
        return _reviewed(view.artifacts.review)
    if route.kind is RouteKind.NOTES_SYNC:
        update = inert(view.artifacts.text(CONTEXT_SYNC)) or "This change needed no update to it."
        return blocks("### `.context/` is up to date", update)
    return _delivered(view)


def _reviewed(review: Review) -> str:
    if review.blockers():
        verdict = "changes requested"
    elif review.verified:
        verdict = "nothing blocks this"
    else:
        verdict = "the checks could not tell"
    heading = f"### Reviewed: {verdict} ({tally(review)})"
    if not review.open_findings():
        return heading
    return blocks(
        heading,
        finding_list(review.open_findings()),
        "The checks show each on its line. `/dismiss F1 reason` drops one, and `/review` looks again after a push.",
    )


def _delivered(view: RunView) -> str:
    deliver = step_with(view.run, Trait.DELIVERS)
    outcome = deliver.outcome if deliver else None
    spent = f"Spent: {view.cost}"
    if outcome == "nothing_to_merge" and not view.children:
        return "Finished: nothing needed to change, so there is no pull request."
    if outcome == "merged_early":
        return (
            "Delivered: it was merged while I was still working on it. What I had not pushed is dropped, and the "
            f"checks on its last commit say what is proved. {spent}."
        )
    if outcome == "merged_unproved":
        return f"Merged, with changes that came after my proof and review, so those do not cover it. {spent}."
    if view.children:
        return f"Delivered. {spent}, and ${view.children_usd:.2f} by the children."
    return f"Delivered. {spent}."
