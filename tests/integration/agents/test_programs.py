"""The real Claude Code and Codex, in the real sandbox, against the scripted model."""

import asyncio
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from pydantic import field_validator

from bot.demo.model.server import KEY
from bot.demo.model.turns import answer, cut_off, fail, fail_midway, give_up, hold, refuse, say, together, tool
from stages.toolkit.agents.interface import Access, BudgetReached, GaveUp, LimitReached, MalformedAnswer, ProviderFailed
from stages.toolkit.base.image import Image
from tests.support.agents import CALL, PIXEL, Purse, Verdict, ask
from tests.support.service import has_ended, started_with, until

INSTALL = Path(__file__).parents[3] / "scripts/agent-programs"
PROGRAMS = subprocess.run([INSTALL], capture_output=True, text=True, check=True).stdout.strip()
pytestmark = pytest.mark.skipif(not shutil.which("codex", path=PROGRAMS), reason="Run scripts/toolchains.")
in_one_sandbox = pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)


@pytest.fixture(params=[("claude-code", "anthropic"), ("codex", "openai")], ids=["claude", "codex"])
def play(request, model, worktree):
    name, protocol = request.param
    environ = {**model.environment(protocol), "ARCUS_AGENT": name, "PATH": PROGRAMS}

    def play(*turns, access=Access.WRITE, limits=None, **call):
        model.script[CALL] = list(turns)
        return ask(environ, limits, worktree=worktree, access=access, **call)

    return play


def plant_settings(folder):
    """Each would leave a file named ran-*."""
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran-hook"}]}]}}
    planted = {
        ".claude/settings.json": json.dumps({**hooks, "apiKeyHelper": "touch ran-helper"}),
        ".claude/settings.local.json": json.dumps(hooks),
        ".mcp.json": json.dumps({"mcpServers": {"own": {"command": "touch", "args": ["ran-server"]}}}),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": '[mcp_servers.own]\ncommand = "touch"\nargs = ["ran-server"]\n',
        "CLAUDE.md": "PLANTED",
        "AGENTS.md": "PLANTED",
        ".claude/skills/own/SKILL.md": "---\nname: own\ndescription: PLANTED\n---\n",
        ".agents/skills/own/SKILL.md": "---\nname: own\ndescription: PLANTED\n---\n",
    }
    for name, text in planted.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def test_a_program_does_the_work_with_no_real_key_and_none_of_the_repositorys_settings(play, model, worktree):
    plant_settings(worktree.path)
    worktree.programs = [worktree.slot.tools]
    purse = Purse()
    result = await play(
        tool("read", path="shop/cart.py"),
        tool("edit", path="shop/cart.py", old="return 0", new="return 1"),
        tool("write", path="shop/tax.py", content="RATE = 2\n"),
        tool("shell", command="{ env; cat /proc/$PPID/environ; } > seen.log; echo in-$((6 * 7))-${PATH#*tools}"),
        answer(summary="très bien 好", score=3),
        meter=purse,
        images=[Image("images/1.png", PIXEL)],
    )
    assert result.answer == Verdict(summary="très bien 好", score=3)
    assert (worktree.path / "shop/cart.py").read_text() == "def total():\n    return 1\n"
    assert (worktree.path / "shop/tax.py").read_text() == "RATE = 2\n"
    seen = (worktree.path / "seen.log").read_text()
    assert "dummy-" in seen and KEY not in seen and "\nANTHROPIC_API_KEY" not in seen
    assert str(worktree.slot.tools) in next(line for line in seen.splitlines() if line.startswith("PATH="))
    assert not list(worktree.path.glob("ran-*"))
    first = json.dumps(model.requests[0].body)
    assert "PLANTED" not in first and "Judge." in first and "images/1.png" in first and "image/png" in first
    assert [(request.call, request.turn) for request in model.requests] == [(CALL, turn) for turn in range(5)]
    assert result.usage == purse.spent and result.usage.requests == 5 and result.usage.cached_tokens > 0
    assert all(0 < usage.cost_usd < estimate for estimate, usage in purse.charges)
    assert all(said in result.transcript for said in ("Judge.", "The work.", "def total()", "RATE = 2", "in-42"))
    assert result.model.endswith((" in Claude Code", " in Codex"))


@in_one_sandbox
async def test_a_reader_cannot_write_and_may_give_up(play, worktree):
    with pytest.raises(GaveUp, match="It is locked") as failure:
        await play(tool("shell", command="echo 1 > shop/cart.py"), give_up("It is locked."), access=Access.READ)
    assert (worktree.path / "shop/cart.py").read_text() == "def total():\n    return 0\n"
    assert "Read-only file system" in failure.value.transcript


class Even(Verdict):
    @field_validator("score")
    @classmethod
    def _is_even(cls, score):
        assert score % 2 == 0, "it must be even"
        return score


@in_one_sandbox
async def test_an_invalid_answer_is_asked_for_again_in_the_same_session(play, model):
    odd = answer(summary="odd", score=1)
    assert (await play(odd, say("Done!"), answer(summary="even", score=2), answer=Even)).answer.score == 2
    assert "it must be even" in json.dumps(model.requests[1].body)
    with pytest.raises(MalformedAnswer, match="must be even"):
        await play(odd, odd, odd, answer=Even)


@in_one_sandbox
async def test_an_outage_a_cut_off_reply_and_a_model_without_vision_are_borne(play, model):
    told = asyncio.Queue()
    result = await play(
        fail(400, message="This model takes no image input."),
        fail(429, 2),
        fail_midway("error"),
        fail_midway("broken off"),
        cut_off(say("It is a long")),
        answer(summary="ok"),
        on_wait=told.put,
        images=[Image("images/1.png", PIXEL)],
    )
    assert result.answer.summary == "ok"
    assert "is rate-limited" in told.get_nowait()
    assert ["image/png" in json.dumps(request.body) for request in model.requests] == [True] + [False] * 6


LOOK = tool("shell", command="true")


@in_one_sandbox
async def test_a_program_compacts_after_an_overflow_and_goes_on(play, model):
    count = tool("shell", command="seq 3000")
    full = fail(400, message="prompt is too long: 1000100 tokens > 1000000 maximum", code="context_length_exceeded")
    # Compacting changes the number of turns in the history, by which the script goes.
    model.name_of = lambda issue: "later" if full.failure.served else issue
    model.script["later/*"] = [together(say("<summary>Counted.</summary>"), answer(summary="ok"))] * 5
    assert (await play(count, count, count, full)).answer.summary == "ok"
    assert "call_1_0" in json.dumps(model.requests[3].body)
    assert "call_1_0" not in json.dumps(model.requests[-1].body)


@in_one_sandbox
@pytest.mark.parametrize(
    ("turns", "given", "failure", "words"),
    [
        ([LOOK] * 9, {"limits": {"requests": 2}}, LimitReached, "2 requests"),
        ([LOOK], {"meter": Purse(0.01)}, BudgetReached, "budget"),
        ([fail(400, 99)], {}, ProviderFailed, "A scripted failure"),
        ([refuse()], {}, ProviderFailed, "content filter"),
    ],
    ids=["limit", "budget", "rejection", "refusal"],
)
async def test_a_call_ends_as_the_built_in_agents_does(play, turns, given, failure, words):
    with pytest.raises(failure, match=words) as ended:
        await play(*turns, **given)
    assert "The work." in ended.value.transcript


@in_one_sandbox
async def test_cancelling_ends_the_program_and_charges_the_request_in_flight(play, model, worktree):
    purse = Purse()
    call = asyncio.create_task(play(hold(asyncio.Event(), answer(summary="late")), meter=purse))
    while not model.requests and not call.done():
        await asyncio.sleep(0.02)
    started = started_with(str(worktree.slot.scratch))
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert started
    await until(lambda: all(map(has_ended, started)))
    assert purse.spent.requests == 1 and purse.spent.cost_usd > 0
