"""What each command does in each state of a run, or why it does nothing."""

import pytest

from handlers import replies
from handlers.context import Send, ShowStatus, ThreadState
from stages.framework.engine.checkpoint import Origin, Status, WaitFor
from stages.framework.engine.params import StartOptions
from stages.framework.engine.signals import Approve, Cancel, Pause, Remark, Rerun, Resume, SetBudget
from tests.support import calc
from tests.support.routing import comment, decide, reply_to, signal_for
from tests.support.run_states import (
    ISSUE,
    PULL_REQUEST,
    cancelled,
    finding,
    finished,
    paused,
    review,
    run_at,
    spec,
    with_step,
)

AT_GATE = run_at("gate:plan")
DECIDING = run_at("code_review", WaitFor.DECISION)
CRITIQUED = run_at("critique", WaitFor.DECISION)
DELEGATING = run_at("delegate", WaitFor.CHILDREN, route="campaign")
REVIEWING = run_at("pull_review", route="review")
FIXING = with_step(run_at("branch"), "task", Origin.SPAWNED, status=Status.IN_PROGRESS)

QUESTION = spec(questions=[calc.QUESTION])
FINDINGS = review(finding(1), finding(2, "warning"))
NO_BLOCKER = review(finding(1, "warning"), finding(2, "suggestion"))
FAILED_CHECK = review(finding(1, dismissible=False))


def on_pull(body):
    return comment(body, on=PULL_REQUEST)


@pytest.mark.parametrize(
    ("body", "run", "kind", "fields"),
    [
        ("/approve", AT_GATE, Approve, {"wait_id": None}),
        ("/approve `ABC123`", AT_GATE, Approve, {"wait_id": "abc123"}),
        ("/approve thanks", AT_GATE, Approve, {"wait_id": None}),
        ("/pause", AT_GATE, Pause, {}),
        ("/resume", paused(), Resume, {}),
        ("/cancel", AT_GATE, Cancel, {"reason": "maintainer said `/cancel`"}),
        ("/budget $30", AT_GATE, SetBudget, {"usd": 30}),
        ("/budget to 12,50 dollars", AT_GATE, SetBudget, {"usd": 12.5}),
        (on_pull("/review"), REVIEWING, Remark, {}),
        (on_pull("/context sync"), run_at("deliver", WaitFor.MERGE), Rerun, {"stage": "context_sync"}),
    ],
)
def test_a_command_sends_its_signal(body, run, kind, fields):
    signal = signal_for(body, run)

    assert signal == kind(signal.act, **fields)
    assert signal.act.by == "maintainer"


@pytest.mark.parametrize(
    ("body", "run", "texts", "stage", "params"),
    [
        ("/answer 1: b", AT_GATE, QUESTION, "answer", {"text": "1: b"}),
        ("/answer no floats", AT_GATE, QUESTION, "answer", {"text": "no floats"}),
        ("/revise use addition", AT_GATE, {}, "revise", {"text": "use addition", "thread": ISSUE}),
        (on_pull("/ask why?"), finished(), {}, "ask", {"text": "why?", "thread": PULL_REQUEST}),
        ("/fix", DECIDING, FINDINGS, "findings", {"command": "fix", "ids": ["F1"]}),
        ("/fix all!", DECIDING, NO_BLOCKER, "findings", {"ids": ["F1", "F2"]}),
        ("/fix 2 and #f1", DECIDING, FINDINGS, "findings", {"ids": ["F2", "F1"]}),
        ("/fix F1", DECIDING, FAILED_CHECK, "findings", {"ids": ["F1"]}),
        ("/dismiss f2: fine", DECIDING, FINDINGS, "findings", {"command": "dismiss", "ids": ["F2"], "text": "fine"}),
        ("/dismiss F1 fine", finished("review"), FINDINGS, "findings", {"ids": ["F1"]}),
        ("/waive 2 days left", DECIDING, FINDINGS, "findings", {"ids": ["F1"], "text": "2 days left"}),
        ("/waive no floats", CRITIQUED, {}, "overrule", {"text": "no floats"}),
        ("/waive not needed", DELEGATING, {}, "drop_children", {"text": "not needed"}),
    ],
)
def test_a_request_adds_a_step(body, run, texts, stage, params):
    signal = signal_for(body, run, texts)

    assert signal.stage == stage
    assert {name: getattr(signal.params, name) for name in params} == params


@pytest.mark.parametrize("body", ["/status", "/fix", "/dismiss F1 no", "/waive no", "/answer a", "/revise x", "/ask y"])
def test_with_no_run_the_reply_says_how_to_start_one(body):
    assert "There is no run here. Add the label `arcus:start`" in reply_to(body)


@pytest.mark.parametrize(
    ("body", "run", "texts", "phrase"),
    [
        ("/help", None, {}, "| `/budget N` |"),
        ("/arcus aprove", None, {}, "Did you mean `/approve`?"),
        ("/arcus zzz", None, {}, "I have no command `zzz`.\n"),
        ("/start mode=fast", None, {}, "hold, hitl, gated"),
        ("/start mode=afk mode=hold", None, {}, "I cannot use `mode=hold`"),
        (on_pull("/start campaign"), None, {}, "A campaign starts from an issue"),
        ("/review", None, {}, "`/review` works on a pull request"),
        (on_pull("/review"), AT_GATE, {}, "part of my run"),
        ("/context sync", None, {}, "`/context sync` works on a pull request"),
        (on_pull("/context"), None, {}, "say it on an issue"),
        ("/context all", None, {}, "the form is `/context [sync]`"),
        ("/budget lots", AT_GATE, {}, "`lots` is not an amount"),
        ("/budget 0", AT_GATE, {}, "`0` is not an amount"),
        ("/budget", AT_GATE, {}, "that is not an amount"),
        ("/budget 5000", AT_GATE, {}, "$100 at most"),
        ("/answer 1: b", AT_GATE, spec(), "No question is waiting"),
        ("/answer 1: b", run_at("plan"), QUESTION, "No question is waiting"),
        ("/answer", AT_GATE, QUESTION, "the form is `/answer …`"),
        ("/answer 7: a", AT_GATE, QUESTION, "There is no open question 7"),
        ("/answer 1: f", AT_GATE, QUESTION, "Question 1 has no option f"),
        ("/revise", AT_GATE, {}, "the form is `/revise …`"),
        ("/revise x", REVIEWING, {}, "no spec or plan under way"),
        ("/revise x", DELEGATING, {}, "on the child that should change"),
        ("/ask", AT_GATE, {}, "the form is `/ask …`"),
        ("/ask y", run_at("scaffold", branch=None), {}, "no plan or change to ask about"),
        ("/dismiss F1 no", AT_GATE, {}, "no open finding"),
        ("/dismiss F1 no", cancelled("pull_review", route="review"), FINDINGS, "no open finding"),
        ("/dismiss F9 no", DECIDING, FINDINGS, "The open ones are F1, F2"),
        ("/dismiss F1", DECIDING, FINDINGS, "the form is `/dismiss id reason`"),
        ("/dismiss because", DECIDING, FINDINGS, "the form is `/dismiss id reason`"),
        ("/dismiss F1 no", DECIDING, FAILED_CHECK, "F1 is a failed automatic check"),
        ("/fix overflow", DECIDING, FINDINGS, "`overflow` is not an open finding"),
        ("/fix", finished("review"), FINDINGS, "never writes to the branch"),
        ("/fix", FIXING, FINDINGS, "in the middle of a task"),
        ("/waive", DECIDING, FINDINGS, "the form is `/waive reason`"),
        ("/waive", CRITIQUED, {}, "the form is `/waive reason`"),
        ("/waive fine", DECIDING, NO_BLOCKER, "nothing to waive"),
        ("/waive fine", DECIDING, FAILED_CHECK, "cannot be dismissed or waived"),
        ("".join(f"/ask {number}\n" for number in range(21)), AT_GATE, {}, "more than 20 commands"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_command_that_cannot_work_gets_a_reply_that_says_why(body, run, texts, phrase):
    assert phrase in reply_to(body, run, texts)


@pytest.mark.parametrize(
    ("body", "labels", "route", "options"),
    [
        ("/start", [], "story", {}),
        ("/start please", ["arcus:afk"], "story", {"mode": "afk"}),
        ("/start hold", ["arcus:afk", "arcus:hitl"], "story", {"mode": "hold"}),
        ("/start Mode: 'AFK', rigor = bare", [], "story", {"mode": "afk", "rigor": "bare"}),
        ("/start north_star_critical", [], "story", {"north_star_critical": True}),
        ("/start north_star_critical=false", [], "story", {"north_star_critical": False}),
        ("/start campaign landing=stack", [], "campaign", {"landing": "stack"}),
        ("/start", ["arcus:campaign"], "campaign", {}),
        ("/context", ["arcus:campaign"], "context", {}),
        (on_pull("/review"), [], "review", {}),
        (on_pull("/context sync"), [], "sync", {}),
    ],
)
def test_a_run_starts_with_the_route_and_options_asked_for(body, labels, route, options):
    start = signal_for(body, labels=labels)

    assert (start.route, start.requested) == (route, StartOptions(**options))


def test_two_mode_labels_start_nothing():
    assert "`arcus:hold` and `arcus:afk` each choose a mode" in reply_to("/start", labels=["arcus:afk", "arcus:hold"])


def test_a_closed_issue_starts_nothing():
    assert reply_to("/start", is_open=False) == replies.CLOSED


def test_a_start_on_an_ended_runs_pull_request_belongs_to_its_issue():
    issue = ThreadState(open=True, labels=frozenset({"arcus:afk"}))

    start = signal_for(on_pull("/start"), cancelled(), is_open=False, issue=issue)

    assert (start.number, start.on_pull_request, start.requested.mode) == (ISSUE, False, "afk")


def test_a_child_that_is_started_again_stays_a_child():
    child = cancelled(requested=StartOptions(parent=5, mode="afk"))

    assert signal_for("/start mode=hold", child).requested == StartOptions(parent=5, mode="hold")


def test_status_shows_the_status():
    assert decide("/status", AT_GATE) == [ShowStatus()]


@pytest.mark.parametrize(("body", "note"), [("/revise x", replies.QUEUED), ("/ask y", "")])
def test_a_paused_run_queues_a_revision_and_answers_a_question_at_once(body, note):
    assert [decision.note for decision in decide(body, paused())] == [note]


@pytest.mark.parametrize(("answer", "adds_a_step"), [("a", False), ("b", True)])
def test_an_answer_beside_an_approval_adds_a_step_only_if_it_is_not_the_recommended_one(answer, adds_a_step):
    answered, approved = decide(f"/answer 1: {answer}\n/approve", AT_GATE, QUESTION)

    assert isinstance(answered.signal, Remark) is not adds_a_step
    assert isinstance(approved.signal, Approve)


def test_a_resume_beside_a_new_budget_needs_no_reply():
    assert [decision.quiet for decision in decide("/budget 30\n/resume", AT_GATE)] == [False, True]


def test_each_command_of_a_comment_is_its_own_act_and_a_repeated_line_counts_once():
    assert [decision.signal.act.id for decision in decide("/pause\n/pause\n/cancel", AT_GATE)] == ["event/0", "event/1"]


def test_with_require_prefix_a_bare_command_is_left_to_other_bots():
    assert decide("/cancel", AT_GATE, config="require_prefix = true") == []
    assert isinstance(*decide("/arcus cancel", AT_GATE, config="require_prefix = true"), Send)
