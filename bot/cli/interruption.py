"""Runs a command so that Ctrl-C ends it in order, and so that a fault which it foresees is a message."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.local.errors import EXPECTED

CANNOT_START, INTERRUPTED = 2, 130


def until_interrupted(work: Coroutine[Any, Any, int], afterwards: str) -> int:
    async def signalled() -> int:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup is heeded
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            return await task
        print(f"\nInterrupted. {afterwards}", file=sys.stderr)
        return INTERRUPTED

    try:
        return asyncio.run(signalled())
    except EXPECTED as error:
        print(error, file=sys.stderr)
        return CANNOT_START
