import json
import subprocess
import sys

import pytest

from bot.demo.model.server import KEY
from bot.demo.model.turns import answer, cut_off, garbled, give_up, say, together
from stages.toolkit.agents.interface import GaveUp, MalformedAnswer, Tier
from tests.support.agents import CALL, Verdict, ask


async def test_an_answer_comes_back_validated_with_its_cost(model, environ):
    model.script[CALL] = [together(say("Here it is."), answer(summary="très bien 好", score=3))]
    result = await ask(environ, tier=Tier.HEAVY)
    assert result.answer == Verdict(summary="très bien 好", score=3)
    assert result.model == environ["ARCUS_MODEL_HEAVY"]
    assert result.model.endswith(model.requests[0].model)
    assert result.usage.requests == 1
    assert result.usage.cost_usd > 0
    assert 0 < result.usage.prompt_bytes < model.requests[0].size


async def test_a_role_without_access_is_offered_only_the_two_endings(model, environ):
    model.script[CALL] = [garbled("shell", '{"command": "ls"}'), answer(summary="ok")]
    result = await ask(environ)
    assert [tool.get("function", tool)["name"] for tool in model.requests[0].body["tools"]] == ["answer", "give_up"]
    assert "There is no such tool. Use answer, give_up." in result.transcript


async def test_giving_up_carries_the_reason_and_what_was_spent(model, environ):
    model.script[CALL] = [give_up("The story contradicts itself.")]
    with pytest.raises(GaveUp, match="contradicts") as failure:
        await ask(environ)
    assert failure.value.reason == "The story contradicts itself."
    assert failure.value.usage.cost_usd > 0
    assert "The work." in failure.value.transcript


SLIPS = {
    "wrong type": (answer(summary="x", score="many"), "score: Input should be a valid integer"),
    "prose": (say("All done!"), "without a tool call"),
    "empty": (say(""), "without a tool call"),
    "blank": (say("\n\n"), "without a tool call"),
    "broken json": (garbled("answer", '{"summary": "x'), "Invalid"),
    "not an object": (garbled("answer", "[1]"), "Invalid"),
    "cut off": (cut_off(answer(summary="half")), "cut off"),
    "two answers": (together(answer(summary="a"), answer(summary="b")), "exactly once"),
    "no reason": (garbled("give_up", "{}"), "reason: Field required"),
}


@pytest.mark.parametrize(("slip", "told"), SLIPS.values(), ids=SLIPS)
async def test_a_malformed_answer_is_asked_for_again_twice(model, environ, slip, told):
    model.script[CALL] = [slip, slip, answer(summary="right")]
    assert (await ask(environ)).answer.summary == "right"
    assert told in json.dumps(model.requests[1].body)

    model.script[CALL].insert(0, slip)
    with pytest.raises(MalformedAnswer, match=told) as failure:
        await ask(environ)
    assert failure.value.usage.requests == 3


async def test_the_key_is_kept_out_of_the_transcript(model, environ):
    model.script[CALL] = [give_up(f"I saw {KEY}")]
    with pytest.raises(GaveUp) as failure:
        await ask(environ, prompt=f"Someone pasted {KEY} into the issue.")
    assert "pasted [redacted] into" in failure.value.transcript
    assert KEY not in failure.value.transcript + str(failure.value)


async def test_the_instructions_and_the_history_are_cached(model, environ):
    model.script["*"] = [say("Thinking aloud. " * 500), say("More."), answer(summary="ok")]
    instructions = "A long and stable role. " * 300
    first = await ask(environ, instructions=instructions)
    assert first.usage.cached_tokens > first.usage.input_tokens / 2

    model.script["*"] = [answer(summary="ok")]
    second = await ask(environ, instructions=instructions, prompt="Other work.")
    assert second.usage.cached_tokens > second.usage.input_tokens * 0.9


async def test_blank_text_and_undecodable_names_do_not_spoil_the_history(model, environ):
    model.script[CALL] = [together(say("\n"), answer()), answer(summary="ok")]
    assert (await ask(environ, prompt="See caf\udce9.py")).answer.summary == "ok"


async def test_a_call_may_be_named_in_any_script(model):
    model.script["故事 1/plan/planner/1"] = [answer(summary="ok")]
    assert (await ask(model.environment(), name="故事 1/plan/planner/1")).answer.summary == "ok"


def test_only_the_provider_in_use_is_imported_and_only_on_demand():
    program = """
import asyncio, sys
import bot.demo.model.server
from stages.toolkit.agents.backends import ConfiguredAgent
heavy = lambda: print(sorted({"pydantic_ai", "anthropic", "openai"} & set(sys.modules)))
agent = ConfiguredAgent({"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "http://127.0.0.1"})
heavy()
asyncio.run(agent.warm())
heavy()
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (finished.stdout + finished.stderr).splitlines() == ["[]", "['anthropic', 'pydantic_ai']"]
