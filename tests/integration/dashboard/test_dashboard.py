import re
from datetime import UTC, datetime, timedelta

from prometheus_client.parser import text_string_to_metric_families
from pydantic_ai.messages import ToolCallPart, ToolReturnPart, UserPromptPart

from bot.server.dashboard.pages import RUNS_IN_OVERVIEW, RUNS_PER_PAGE
from bot.server.dashboard.timeline import Timeline
from bot.server.dashboard.transcript import turns_of
from bot.store.dashboard_index import unindex_run
from bot.store.keys import run_key
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, Status, Step, Wait, WaitFor
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.outcome import Handoff
from stages.framework.engine.signals import Cancel, Pause
from stages.framework.runtime.ports import SavedCall
from stages.toolkit.agents.interface import Usage
from stages.toolkit.agents.transcript import Transcript
from tests.support.dashboard import Board, act

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)> ![x](https://example.com/x) [x](javascript:alert(1))"


def listed(page):
    return re.findall(r'href="/runs/7/(\d+/\d+)"', page.text)


async def test_what_waits_for_a_person_comes_first_and_says_what_it_needs(operator, board):
    await board.start(1)
    await board.signal(1, Cancel(act(), "Not wanted."))
    await board.start(1)
    await board.step(await board.start(2), handoff=Handoff(WaitFor.MERGE))
    await board.to_gate(await board.start(3))
    await board.start(4)
    await board.signal(4, Pause(act()))
    blocked = await board.step(await board.start(5), handoff=Handoff(WaitFor.BUDGET, "It would pass **$20**."))
    await board.spend(blocked, Usage(requests=1, cost_usd=1.25))

    page = await operator.get("/")

    assert listed(page) == ["5/1", "3/1", "4/1", "2/1", "1/2", "1/1"]
    needs = ["Raise the budget", "Approve the plan", "Resume or cancel it", "Merge the pull request"]
    assert re.findall(r">([^<>]+) ↗", page.text) == needs
    assert "4 runs wait for a person" in page.text and "<dt>Today</dt><dd>$1.25" in page.text
    assert "<strong>$20</strong>" in (await operator.get("/runs/7/5/1")).text
    assert (await operator.get("/runs/7/1")).headers["location"] == "/runs/7/1/2"
    assert "Not wanted." in (await operator.get("/runs/7/1/1")).text

    async with board.redis.pipeline() as pipe:
        unindex_run(pipe, blocked)
        await pipe.execute()
    assert "5/1" not in listed(await operator.get("/"))


async def test_long_lists_come_in_pages(operator, board):
    for number in range(1, RUNS_PER_PAGE + 2):
        await board.start(number)

    assert len(listed(await operator.get("/"))) == RUNS_IN_OVERVIEW
    assert len(listed(await operator.get("/runs/working"))) == RUNS_PER_PAGE
    assert listed(await operator.get("/runs/working?page=2")) == [f"{RUNS_PER_PAGE + 1}/1"]
    missing = ["working?page=0", "working?page=x", "idle", "7/1/2", "7/99", "7/1/1/calls/x", "7/1/1/artifacts/x"]
    assert {(await operator.get(f"/runs/{path}")).status_code for path in missing} == {404}


async def test_what_people_and_models_wrote_stays_text_and_holds_no_secret(operator, board):
    text = f"{HOSTILE} the-webhook-secret"
    run = await board.start(1, HOSTILE, **{"story.md": text, "notes.json": text})
    await board.runs.record(run, AuditEntry(at=datetime.now(UTC), event="refused", step="scaffold", detail=HOSTILE))
    await board.step(run, handoff=Handoff(WaitFor.BLOCKED, text))
    call = SavedCall(name="1/scaffold/builder/1", model=HOSTILE, usage=Usage())
    await board.redis.hset(run_key(run, "calls"), call.name, call.model_dump_json())
    await board.redis.hset(run_key(run, "transcripts"), call.name, f"--- Arcus\nGo.\n\n--- model\n{HOSTILE}")

    run_page = await operator.get("/runs/7/1/1")
    below = re.findall(r'href="(/runs/7/1/1/[^"]+)"', run_page.text)

    assert len(below) == 3
    for page in [run_page, *[await operator.get(path) for path in ("/", "/runs/blocked", *below)]]:
        assert "&lt;script&gt;alert(1)" in page.text
        assert not re.search(r'<script>alert|<img|href="javascript|the-webhook-secret', page.text)


async def test_metrics_add_up_the_work_of_every_worker(operator, board):
    for number, worker in enumerate([board, Board(board.redis)], 1):
        run = await worker.to_gate(await worker.start(number))
        await worker.spend(run, Usage(requests=2, input_tokens=100, cost_usd=0.5, priced=number == 1))

    families = text_string_to_metric_families((await operator.get("/metrics")).text)

    value = {(sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples}
    assert (value["arcus_runs", "waiting"], value["arcus_runs", "working"]) == (2, 0)
    assert value["arcus_audit_events_total", "started"] == value["arcus_steps_total", "done", "scaffold"] == 2
    assert value["arcus_step_seconds_count", "scaffold"] == value["arcus_step_seconds_bucket", "+Inf", "scaffold"] == 2
    assert (value["arcus_model_cost_usd_total",], value["arcus_model_tokens_total", "input"]) == (1, 200)


def test_a_transcript_is_cut_at_its_speakers_and_not_at_a_diff():
    transcript = Transcript("Build it.")
    diff = "\n\n--- a/calc.py\n+++ b/calc.py"
    transcript.add([UserPromptPart("Go."), ToolCallPart("write", {"path": "a.py", "text": "1\n2"})])
    transcript.add([ToolReturnPart("shell", diff), ToolCallPart("answer", "{not JSON")])

    assert [(turn.speaker, turn.parts) for turn in turns_of(str(transcript))] == [
        ("instructions", {"": "Build it."}),
        ("Arcus", {"": "Go."}),
        ("model calls write", {"path": "a.py", "text": "1\n2"}),
        ("shell returns", {"": diff}),
        ("model calls answer", {"": "{not JSON\n"}),
    ]


def test_the_timeline_keeps_true_durations_and_draws_a_long_wait_short():
    def at(seconds):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)

    wait = Wait(waits_for=WaitFor.MERGE, digest="d", opened_in=1)
    steps = [
        Step(id="plan", stage="plan", status=Status.COMPLETE),
        Step(id="gate", stage="gate:plan", status=Status.COMPLETE),
        Step(id="code_review", stage="code_review", status=Status.IN_PROGRESS),
        Step(id="closure", stage="closure"),
        Step(id="deliver", stage="deliver", status=Status.AWAITING_HANDOFF, wait=wait),
    ]
    facts = {"title": "", "route": "story", "started_by": "maintainer", "started_at": at(0)}
    run = Checkpoint(repository_id=7, number=1, steps={step.id: step for step in steps}, **facts)
    log = [
        (0, "claimed", "plan"),
        (20, "paused", None),
        (500, "claimed", "plan"),
        (530, "finished", "plan"),
        (530, "waiting", "gate"),
        (90_530, "gate_passed", "gate"),
        (90_530, "claimed", "code_review"),
    ]
    audit = [AuditEntry(at=at(seconds), event=event, step=step) for seconds, event, step in log]
    dropped = SavedCall(name="1/task_1/builder/1", model="m", usage=Usage(cost_usd=2))

    timeline = Timeline(run, load_manifest(), audit, [dropped], now=at(90_580))

    assert [(lane.title, timeline.seconds(lane), lane.usage.cost_usd) for lane in timeline.lanes] == [
        ("Plan", 50, 0),
        ("The plan gate", 90_000, 0),
        ("Review", 50, 0),
        ("Deliver", 50, 0),
        ("Final checks", 0, 0),
        ("task_1 (dropped)", 0, 2),
    ]
    assert timeline.working_seconds == 100
    assert 5 < timeline.place(at(90_530)) - timeline.place(at(530)) < 8
