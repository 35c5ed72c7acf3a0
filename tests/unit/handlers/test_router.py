"""Who may steer a run, and what each event other than a command does."""

from datetime import timedelta

import pytest

from handlers.commands.table import COMMANDS
from handlers.events import (
    ButtonClicked,
    Closed,
    Labeled,
    PullRequestChanged,
    RerunAsked,
    Reviewed,
    Transferred,
    Unlabeled,
)
from stages.framework.engine.checkpoint import Origin, Status, WaitFor
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.signals import Approve, Cancel, Conclude, Interrupt, Remark, Rerun, Resume, Start, Wake
from stages.framework.engine.transition import transition
from tests.support.routing import comment, decide, event, reply_to, signal_for
from tests.support.run_states import NOON, PULL_REQUEST, PUSHED, WAIT_ID, finished, run_at, with_step

START = "arcus:start"
AUTO_REVIEW = "[review]\nauto = true"
AT_GATE = run_at("gate:plan")
READY = run_at("deliver", WaitFor.MERGE)


def labeled(label=START, **fields):
    return event(Labeled, label=label, labels=(label,), **fields)


def unlabeled(label=START, **fields):
    return event(Unlabeled, label=label, **fields)


def reviewed(state, body="", **fields):
    return event(Reviewed, on=PULL_REQUEST, review_id=1, state=state, body=body, commit=PUSHED, **fields)


def changed(action="synchronize", head="0ther", draft=False, **fields):
    return event(PullRequestChanged, on=PULL_REQUEST, action=action, head_sha=head, draft=draft, **fields)


def clicked(button="approve", wait=WAIT_ID, **fields):
    return event(ButtonClicked, identifier=button, external_id=f"1:{wait}:digest", check_name="Arcus / plan", **fields)


def closed(**fields):
    return event(Closed, merged=False, **fields)


def requests_by(login):
    """Every way to ask Arcus for something outright, with the labels that the issue then has."""
    events = [comment(command.usage, by=login) for command in COMMANDS]
    events += [unlabeled(by=login), clicked(by=login), event(RerunAsked, by=login)]
    events.append(reviewed("commented", "/cancel", by=login))
    return [(labeled(by=login), [START]), *((each, []) for each in events)]


@pytest.mark.parametrize(("happened", "labels"), requests_by("Stranger"))
def test_a_request_without_write_permission_gets_one_refusal_and_changes_nothing(happened, labels):
    [reply] = decide(happened, AT_GATE, labels=labels)

    assert "Only people with write permission can steer me, and `Stranger` has none" in reply.text
    assert (reply.once, reply.to_stranger) == ("denied-stranger", True)


@pytest.mark.parametrize(("happened", "labels"), requests_by("other[bot]"))
def test_a_bots_request_is_ignored(happened, labels):
    assert decide(happened, AT_GATE, labels=labels) == []


@pytest.mark.parametrize(
    ("happened", "run"),
    [
        (comment("Looks good", by="stranger"), AT_GATE),
        (reviewed("changes_requested", "Do it my way", by="stranger"), READY),
        (reviewed("approved", by="stranger"), AT_GATE),
        (reviewed("approved", by="stranger"), run_at("gate:code_review")),
        (changed("opened", by="stranger"), None),
        (changed("opened", by="other[bot]"), None),
    ],
)
def test_what_a_stranger_did_not_ask_for_is_ignored_in_silence(happened, run):
    assert decide(happened, run, config=AUTO_REVIEW) == []


@pytest.mark.parametrize(
    ("happened", "run", "state", "kind", "fields"),
    [
        (labeled(), None, {"labels": [START]}, Start, {"route": "story"}),
        (unlabeled(), AT_GATE, {}, Cancel, {"reason": "maintainer removed `arcus:start`"}),
        (closed(by="stranger"), AT_GATE, {"is_open": False}, Cancel, {"reason": "stranger closed the issue"}),
        (
            closed(on=PULL_REQUEST),
            AT_GATE,
            {"is_open": False},
            Cancel,
            {"reason": "maintainer closed the pull request"},
        ),
        (closed(), AT_GATE, {"is_open": False, "campaign_branch_deleted": True}, Wake, {}),
        (event(Transferred, by="stranger"), AT_GATE, {}, Cancel, {"reason": "the issue was transferred or deleted"}),
        (reviewed("commented", "/approve"), AT_GATE, {}, Approve, {"only_gate": None}),
        (reviewed("approved"), run_at("gate:code_review"), {}, Approve, {"only_gate": "code_review"}),
        (reviewed("changes_requested", "Nearly"), READY, {}, Interrupt, {"stage": "revise"}),
        (changed("opened"), None, {"config": AUTO_REVIEW}, Start, {"route": "review", "number": PULL_REQUEST}),
        (changed(), READY, {}, Interrupt, {"stage": "pushed"}),
        (changed(by="tidy[bot]"), READY, {}, Interrupt, {"stage": "pushed"}),
        (changed(), run_at("pull_review", route="review"), {}, Rerun, {"stage": "scaffold"}),
        (changed(), run_at("scaffold", branch=None), {}, Rerun, {"stage": "scaffold"}),
        (clicked(), AT_GATE, {}, Approve, {"wait_id": WAIT_ID}),
        (event(RerunAsked), run_at("code_review", WaitFor.BLOCKED), {}, Resume, {}),
        (event(RerunAsked), finished("review"), {}, Start, {"route": "review"}),
    ],
)
def test_an_event_sends_its_signal(happened, run, state, kind, fields):
    signal = signal_for(happened, run, **state)

    assert type(signal) is kind
    assert {name: getattr(signal, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("happened", "run", "state"),
    [
        pytest.param(labeled("arcus:afk"), None, {"labels": [START]}, id="another label"),
        pytest.param(labeled(), None, {}, id="a label that is gone again"),
        pytest.param(unlabeled(), AT_GATE, {"labels": [START]}, id="a label that is back again"),
        pytest.param(unlabeled(), finished(), {}, id="a label removed after the end"),
        pytest.param(unlabeled(on=PULL_REQUEST), AT_GATE, {}, id="a label removed from the pull request"),
        pytest.param(closed(), AT_GATE, {}, id="an issue that is open again"),
        pytest.param(closed(), None, {"is_open": False}, id="closed with no run"),
        pytest.param(event(Transferred), None, {}, id="transferred with no run"),
        pytest.param(reviewed("approved"), None, {}, id="a review with no run"),
        pytest.param(reviewed("approved"), READY, {}, id="an approving review with no gate"),
        pytest.param(reviewed("commented", "Hm"), AT_GATE, {}, id="a review that only comments"),
        pytest.param(reviewed("changes_requested", " "), READY, {}, id="changes requested with no text"),
        pytest.param(changed("opened"), None, {}, id="auto review is off"),
        pytest.param(changed("opened", draft=True), None, {"config": AUTO_REVIEW}, id="a draft"),
        pytest.param(changed(head=PUSHED), READY, {}, id="its own push"),
        pytest.param(changed("ready_for_review"), READY, {}, id="no push"),
        pytest.param(clicked("other"), AT_GATE, {}, id="an unknown button"),
        pytest.param(clicked(wait=""), AT_GATE, {}, id="a button for no wait"),
        pytest.param("Me too", None, {}, id="talk with no run"),
        pytest.param("Me too", run_at("plan"), {}, id="talk while it works"),
        pytest.param("/lgtm and `/approve`", AT_GATE, {}, id="another bot's command"),
        pytest.param(comment("Hm", at=NOON - timedelta(seconds=1)), AT_GATE, {}, id="talk before the gate was shown"),
    ],
)
def test_an_event_that_means_nothing_is_ignored(happened, run, state):
    assert decide(happened, run, **state) == []


@pytest.mark.parametrize(
    ("run", "kind"),
    [
        (READY, Rerun),
        (with_step(run_at("deliver"), "steward"), Interrupt),
        (with_step(run_at("code_review"), "join", Origin.SPAWNED, status=Status.COMPLETE), Conclude),
        (AT_GATE, Cancel),
    ],
)
def test_a_merge_delivers_the_run_unless_nothing_was_built(run, kind):
    assert type(signal_for(closed(by="queue[bot]"), run, is_open=False, run_is_merged=True)) is kind


@pytest.mark.parametrize("body", ["Looks good to me", "> /approve\n\nReally good"])
def test_plain_talk_at_a_gate_gets_one_hint_and_approves_nothing(body):
    remark, hint = decide(body, AT_GATE)

    assert isinstance(remark.signal, Remark)
    assert hint.text.startswith("I act only on commands") and hint.once == f"hint-{WAIT_ID}"


def test_an_approving_review_passes_the_review_gate():
    run = run_at("gate:code_review")

    after = transition(run, signal_for(reviewed("approved"), run), load_manifest(), NOON).checkpoint

    assert after.has_completed("gate:code_review")


def test_an_approving_review_does_not_pass_the_plan_gate():
    assert "passes only the code_review gate, and I am at the plan gate" in reply_to(reviewed("approved"), AT_GATE)
