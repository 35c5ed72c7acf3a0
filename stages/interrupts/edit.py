"""Take in a spec, plan or test plan that a person edited during a local run. It is checked as a pushed edit is."""

from dataclasses import replace

from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import EditParams
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.interrupts.artifact_edits import edits_in, with_edits
from stages.toolkit.base.untrusted import fenced


async def run(context: StepContext) -> Outcome:
    edit = context.params(EditParams)
    try:
        edits = edits_in(context, edit.file, edit.content)
        if not edits:
            return Outcome(reply="That edit changes nothing.")
        outcome = await with_edits(context, Outcome(), edits)
    except Refused as refusal:
        reply = f"I cannot use the edit.\n\n{fenced(str(refusal))}\n\nThe last good version stands."
        return Outcome("refused", reply=reply)
    return replace(outcome, head=await commit_specs(context.with_artifacts(edits), "edit the spec"))
