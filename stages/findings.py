"""`/fix`, `/dismiss` and `/waive`."""

from stages.documents.review import Waiver
from stages.engine.outcome import Outcome
from stages.reviewing.fixes import with_fix_tasks
from stages.step.context import Context


async def run(context: Context) -> Outcome:
    params, review = context.step.params, context.dossier.review.model_copy(deep=True)
    named = [finding for finding in review.open_findings() if finding.id in params["ids"].split()]
    if params["command"] == "fix":
        return Outcome("fix", with_fix_tasks(context.dossier, named))
    if params["command"] == "waive":
        review.waivers.append(
            Waiver(by=params["by"], reason=params["text"], findings=[finding.id for finding in named])
        )
    else:
        for finding in named:
            finding.status, finding.ruling = "dismissed", f"by {params['by']}: {params['text']}"
    return Outcome("ruled" if context.branch.writable else "ruled_on_pull", review.artifacts())
