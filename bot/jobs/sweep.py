"""The timer. It heals state through the same signals and jobs that events use."""

import asyncio
import contextlib
import time
from typing import Any

import structlog
from redis.exceptions import RedisError

from bot.jobs.service import Service
from bot.store.keys import TIMER, read_chore
from bot.store.runs import NUDGE_SECONDS
from stages.engine.signals import Lapse, Rejected, Tick

log = structlog.get_logger()

SWEEP_SECONDS = 0.5
BATCH = 200

# Taking a chore puts it off, so that one sweeper of many handles it, and another does if that one dies.
_TAKE_DUE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, chore in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], chore) end
return due
"""


async def keep_sweeping(service: Service) -> None:
    redis: Any = service.redis
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        with contextlib.suppress(RedisError):  # the queue logs an outage
            for chore in await redis.eval(_TAKE_DUE, 1, TIMER, time.time(), time.time() + NUDGE_SECONDS, BATCH):
                await _do(service, chore)


async def _do(service: Service, chore: bytes) -> None:
    kind, thread, details = read_chore(chore)
    try:
        if kind == "lease":
            await service.signal(thread, Lapse(*details))
        elif kind == "deadline":
            await service.signal(thread, Tick())
        elif kind == "steps" and (run := await service.runs.load(thread)):
            await service.queue_steps(run)
        else:
            await service.queue_publish(thread)
    except Rejected:
        await service.redis.zrem(TIMER, chore)
    except RedisError:
        raise
    except Exception:  # one run's fault must not stop the timer of all the others
        log.exception("chore failed", chore=chore.decode())
