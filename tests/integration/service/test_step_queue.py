"""Whose step runs next, and what a run that waits is told."""

from datetime import UTC, datetime

import pytest

from bot.services.run_view import delay_text
from bot.store.ids import ThreadKey
from bot.store.queue_position import QueuePositions
from bot.store.runs import Runs
from bot.store.step_queue import StepQueue
from bot.store.store import Store
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.signals import Act, Cancel, Claim, Finish, Interrupt, Start

BUSY, QUIET, THIRD = 1, 2, 3


@pytest.fixture
def runs(redis):
    return Runs(redis, load_manifest(), lease_seconds=20)


def act(name):
    return Act(name, "maintainer", datetime.now(UTC))


async def start(runs, repository, *numbers):
    for number in numbers:
        run = await runs.apply(ThreadKey(repository, number), Start(act("start"), repository, number, "story"))
    return run


async def take_turn(redis, runs):
    turn = (await StepQueue(redis).waiting())[0]
    await runs.apply(turn.thread, Claim(turn.step, "lease"))
    return turn


async def finish(runs, turn):
    await runs.apply(turn.thread, Finish(turn.step, "lease", Outcome()))


async def test_forty_runs_of_one_repository_hold_up_another_only_until_a_place_is_free(redis, runs):
    await start(runs, BUSY, *range(1, 41))
    running = [await take_turn(redis, runs) for _ in range(4)]
    await start(runs, QUIET, 1)

    await finish(runs, running[0])
    for _ in range(3):
        turn = await take_turn(redis, runs)
        assert turn.thread == (QUIET, 1)
        await finish(runs, turn)
    assert [turn.thread.number for turn in running] == [1, 2, 3, 4]


async def test_one_place_goes_round_and_a_command_goes_first_in_its_repository(redis, runs):
    for repository in (BUSY, QUIET, THIRD):
        await start(runs, repository, 1, 2)
    served = []
    for _ in range(6):
        served.append(await take_turn(redis, runs))
        await finish(runs, served[-1])
    assert [turn.thread for turn in served] == [(BUSY, 1), (QUIET, 1), (THIRD, 1)] * 2

    await runs.apply(ThreadKey(BUSY, 2), Interrupt(act("ask"), "ask"))
    await runs.apply(ThreadKey(QUIET, 1), Cancel(act("cancel"), "no"))
    assert [(*turn.thread, turn.step) for turn in await StepQueue(redis).waiting()][:2] == [
        (BUSY, 2, "ask_1"),
        (QUIET, 2, "scaffold"),
    ]


async def test_a_place_is_shown_after_a_wait_and_again_only_when_it_has_halved(redis, runs):
    run = await start(runs, BUSY, 1)
    assert not await QueuePositions(redis).update(run, 200, interval_seconds=3600)

    shown = [place for place in range(200, 0, -1) if await QueuePositions(redis).update(run, place, interval_seconds=0)]

    assert shown == [200, 100, 50, 25, 12, 6, 3, 1]
    assert "number 1 in line" in await delay_text(Store(redis, load_manifest()), run)
    await finish(runs, await take_turn(redis, runs))
    assert await delay_text(Store(redis, load_manifest()), await runs.load(ThreadKey.of(run))) == ""
