"""What the polls remember."""

from datetime import UTC, datetime, timedelta

from bot.store.ids import ThreadKey
from bot.store.poll_cursors import PollCursor
from bot.store.poll_schedule import INSTALLATIONS, PollSchedule
from bot.store.seen_events import SEEN_SECONDS, PullRequestHead, SeenEvents
from handlers.events import Actor, PullRequestChanged, RepositoryInfo

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def push(name, head):
    repository = RepositoryInfo(id=7, full_name="acme/calc", default_branch="main", clone_url="", html_url="")
    where = {"installation_id": 1, "repository": repository, "number": 2, "on_pull_request": True}
    return PullRequestChanged(
        **where, id=name, sender=Actor(login="maintainer"), at=NOW, action="synchronize", head_sha=head, draft=False
    )


async def test_a_push_counts_once_even_if_a_poll_saw_its_head_before_its_webhook_was_routed(redis):
    seen = SeenEvents(redis)
    await seen.save_head(ThreadKey(7, 2), PullRequestHead("a", draft=False))
    assert not await seen.has(push("by webhook", "a"))

    await seen.add(push("by webhook", "a"))
    assert await seen.has(push("by poll", "a"))

    await seen.add(push("the next", "b"))
    assert await seen.has(push("by webhook", "a")) and not await seen.has(push("forced back", "a"))


def test_no_act_is_read_again_once_it_is_forgotten_that_it_was_heard():
    watch = PollCursor(since=NOW - timedelta(days=1), cursor=NOW)
    assert watch.read_from(NOW + timedelta(days=7)) < NOW
    assert NOW < watch.read_from(NOW + timedelta(seconds=SEEN_SECONDS)) <= NOW + timedelta(seconds=1)


async def test_a_poll_that_is_hastened_while_it_runs_runs_once_more(redis):
    polls = PollSchedule(redis, 600)
    await polls.note_started(INSTALLATIONS)
    await polls.run_soon(INSTALLATIONS)
    assert INSTALLATIONS in await polls.take_due(3), "another worker takes it, and finds it locked"
    await polls.reschedule(INSTALLATIONS, 600)
    assert INSTALLATIONS in await polls.take_due(3)

    await polls.note_started(INSTALLATIONS)
    await polls.reschedule(INSTALLATIONS, 600)
    assert INSTALLATIONS not in await polls.take_due(3)
