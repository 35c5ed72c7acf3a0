"""Keys and the members of sorted sets keep the spelling of format 1, and are read back as what they were made from."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.store.ids import RunId, ThreadKey
from bot.store.keys import owner_of, run_key, thread_key
from bot.store.step_queue import QueuedStep
from bot.store.timers import Due, TimerEntry

THREADS = st.builds(ThreadKey, st.integers(0, 10**12), st.integers(1, 10**9))
WORDS = st.from_regex(r"[a-z][a-z0-9_]{0,12}", fullmatch=True)
SEEDED = settings(derandomize=True, max_examples=30)


@pytest.mark.parametrize(
    ("key", "owner"),
    [
        (b"arcus:thread:7:2:checkpoint", ThreadKey(7, 2)),
        (b"arcus:thread:7:2:markers:issues", ThreadKey(7, 2)),
        (b"arcus:thread:7:2:3:checkpoint", RunId(7, 2, 3)),
        (b"arcus:thread:7:2:3:a:later:kind", RunId(7, 2, 3)),
        (b"arcus:thread:7:2", None),
        (b"arcus:repository:7:pulls", None),
    ],
)
def test_a_key_says_whose_it_is(key, owner):
    assert owner_of(key) == owner


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        (TimerEntry(Due.PUBLISH, ThreadKey(7, 2)), "publish 7 2"),
        (TimerEntry(Due.LEASE, ThreadKey(7, 2), "task_1", "ab12"), "lease 7 2 task_1 ab12"),
    ],
)
def test_a_timer_entry_is_spelled_as_in_format_1(entry, text):
    assert (str(entry), TimerEntry.parse(text)) == (text, entry)


@SEEDED
@given(THREADS, st.integers(1, 999), WORDS, WORDS)
def test_every_name_is_read_back(thread, attempt, word, other):
    run, queued, lease = RunId(*thread, attempt), QueuedStep(thread, word), TimerEntry(Due.LEASE, thread, word, other)
    assert owner_of(thread_key(thread, word).encode()) == thread
    assert owner_of(run_key(run, word).encode()) == run
    assert RunId.parse(str(run).encode()) == run
    assert QueuedStep.parse(str(queued).encode()) == queued
    assert TimerEntry.parse(str(lease)) == lease
