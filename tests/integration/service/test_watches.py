"""What the polls remember."""

from datetime import UTC, datetime, timedelta

from bot.store.keys import ThreadKey
from bot.store.poll_cursors import INSTALLATIONS, POLLS, PollCursor, PollCursors
from bot.store.seen_events import KEPT_SECONDS, SeenEvents
from bot.store.timers import take_due
from handlers.events import Actor, PullRequestChanged, RepositoryInfo

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def push(name, head):
    repository = RepositoryInfo(id=7, full_name="acme/calc", default_branch="main", clone_url="", html_url="")
    where = {"installation_id": 1, "repository": repository, "number": 2, "on_pull_request": True}
    return PullRequestChanged(
        **where, id=name, sender=Actor(login="maintainer"), at=NOW, action="synchronize", head_sha=head, draft=False
    )


async def test_a_push_counts_once_even_if_a_poll_saw_its_head_before_its_webhook_was_routed(redis):
    heard = SeenEvents(redis, ThreadKey(7, 2))
    await heard.note_head("a", draft=False)
    assert not await heard.has(push("by webhook", "a"))

    await heard.note(push("by webhook", "a"))
    assert await heard.has(push("by poll", "a"))

    await heard.note(push("the next", "b"))
    assert await heard.has(push("by webhook", "a")) and not await heard.has(push("forced back", "a"))


def test_no_act_is_read_again_once_it_is_forgotten_that_it_was_heard():
    watch = PollCursor(since=NOW - timedelta(days=1), cursor=NOW)
    assert watch.read_from(NOW + timedelta(days=7)) < NOW
    assert NOW < watch.read_from(NOW + timedelta(seconds=KEPT_SECONDS)) <= NOW + timedelta(seconds=1)


async def test_a_poll_that_is_hastened_while_it_runs_runs_once_more(redis):
    watches = PollCursors(redis)
    await watches.note_begun(INSTALLATIONS)
    await watches.hasten(INSTALLATIONS)
    assert await take_due(redis, POLLS, 600, 1), "another worker takes it, and finds it locked"
    await watches.put_off(INSTALLATIONS, 600)
    assert await take_due(redis, POLLS, 600, 1)

    await watches.note_begun(INSTALLATIONS)
    await watches.put_off(INSTALLATIONS, 600)
    assert not await take_due(redis, POLLS, 600, 1)
