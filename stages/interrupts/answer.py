"""`/answer`: record a person's answers, and reply with how they were understood.

Code reads answers that are given by number. A light agent reads any others.
"""

import re
import unicodedata

from pydantic import BaseModel, Field

from stages.framework.artifacts.markdown_sections import Line, bullets
from stages.framework.artifacts.questions import Question
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused

_BY_LETTER = re.compile(r"(?i)q?(\d{1,2})\s*[-:.)=]?\s*\(?([a-f])\b[).]?")
_BY_NUMBER = re.compile(r"(?i)(?:[-*]\s+)?q?(\d{1,2})\s*(?::|[-.)=]\s)\s*(.+)")


class ParsedAnswer(BaseModel):
    question: int
    answer: Line = Field(description="The option's letter, or the person's own answer if it is none of the options")


class ParsedAnswers(BaseModel):
    answers: list[ParsedAnswer]


async def run(context: StepContext) -> Outcome:
    questions, params = context.artifacts.open_questions, context.params(CommandParams)
    given = by_number(params.text, questions) or await _read_by_agent(context, questions)
    if problem := problem_with(given, questions):
        return Outcome("unclear", reply=f"{problem} Nothing has changed.")
    answers = {number: _option_text(text, questions[number]) for number, text in given.items()}
    understood = bullets(f"{questions[number].text} **{text}**" for number, text in answers.items())
    artifacts = context.artifacts.with_answers(answers)
    left = len(questions) - len(answers)
    if are_recommended(given, questions):
        reply = f"I understood:\n\n{understood}\n\nThat is what the plan assumes, so it stands."
        return Outcome("as_recommended", artifacts, reply=reply, open_questions=left)
    artifacts |= context.artifacts.with_request(params.by, f"Answers to open questions:\n{understood}")
    reply = f"I understood:\n\n{understood}\n\nThat differs from what I recommended, so I am planning again."
    return Outcome("differs", artifacts, reply=reply, open_questions=left)


def are_recommended(given: dict[int, str], questions: dict[int, Question]) -> bool:
    """Whether each answer is its question's recommended option."""
    return all(
        _option_text(text, questions[number]) == questions[number].recommendation for number, text in given.items()
    )


def _option_text(text: str, question: Question) -> str:
    """Return the text of the option that an answer names, or the answer itself if it names none."""
    letter = text.strip("(). ").lower()
    same = (option for key, option in question.lettered().items() if letter in (key, option.text.strip("(). ").lower()))
    return next((option.text for option in same), text)


def by_number(text: str, questions: dict[int, Question]) -> dict[int, str]:
    """Parse answers such as `1: b, 2: a`. Return nothing unless the whole text has that form, each number once."""
    text = text.strip()
    folded = unicodedata.normalize("NFKC", text)
    if len(questions) == 1 and re.fullmatch(r"(?i)\(?[a-f][).]?", folded):
        return dict.fromkeys(questions, folded)
    pairs = _BY_LETTER.findall(folded)
    only_letters = re.fullmatch(r"(?i)(?:[\s,;、*-]|and)*", _BY_LETTER.sub("", folded))
    if not only_letters:  # then each line must be one answer, in any words
        lines = [_BY_NUMBER.fullmatch(line.strip()) for line in folded.splitlines() if line.strip()]
        several_on_a_line = any(line and re.search(r"[,;]\s*[qQ]?\d{1,2}\s*[:)]", line[2]) for line in lines)
        if several_on_a_line or not all(lines):
            return {}
        pairs = [(line[1], line[2]) for line in lines if line]
    given = {int(number): answer for number, answer in pairs}
    return given if len(given) == len(pairs) else {}


async def _read_by_agent(context: StepContext, questions: dict[int, Question]) -> dict[int, str]:
    async def accept(reply: AgentReply[ParsedAnswers]) -> dict[int, str]:
        given = {reading.question: reading.answer for reading in reply.answer.answers}
        if unknown := set(given) - set(questions):
            raise Refused(f"There is no question {min(unknown)}.")
        return given

    inputs = {"questions": questions, "text": context.params(CommandParams).text}
    return await ask_until_accepted(context, AgentRequest("answer_reader", ParsedAnswers, inputs), accept)


def problem_with(given: dict[int, str], questions: dict[int, Question]) -> str:
    """Return what is wrong with these answers, or ""."""
    numbers = ", ".join(map(str, questions)) or "none"
    how = f"Open questions: {numbers}. Answer like `/answer {min(questions, default=1)}: a`."
    for number, text in given.items():
        letter = text.strip("(). ").lower()
        if number not in questions:
            return f"There is no open question {number}. {how}"
        if re.fullmatch("[a-f]", letter) and letter not in questions[number].lettered():
            return f"Question {number} has no option {letter}. {how}"
    return "" if given else f"I found no answer in that. {how}"
