"""`/ask`: answers a question about the plan or the change, and changes nothing."""

from pydantic import BaseModel

from stages.documents.cases import TEST_PLAN
from stages.documents.dossier import STORY
from stages.documents.plan import PLAN
from stages.documents.review import REVIEW_MD
from stages.documents.spec import SPEC
from stages.engine.outcome import Outcome
from stages.step.calls import Brief, ask
from stages.step.context import Context


class Explanation(BaseModel):
    text: str


async def run(context: Context) -> Outcome:
    inputs = {
        "documents": {name: context.dossier.text(name) for name in (STORY, SPEC, PLAN, TEST_PLAN, REVIEW_MD)},
        "base": context.branch.base_commit,
        "question": context.step.params["text"],
    }
    return Outcome(reply=(await ask(context, Brief("explainer", Explanation, inputs))).answer.text)
