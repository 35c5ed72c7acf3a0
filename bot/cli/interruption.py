"""Runs a command so that Ctrl-C ends it cleanly, and an expected error is printed as a message."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.local.errors import EXPECTED_ERRORS

CANNOT_START, INTERRUPTED = 2, 130


def until_interrupted(work: Coroutine[Any, Any, int], afterwards: str) -> int:
    """Run `work` and return its exit status. `afterwards` is printed if it is interrupted."""

    async def signalled() -> int:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) is signal.SIG_IGN
            if not under_nohup:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            return await task
        print(f"\nInterrupted. {afterwards}", file=sys.stderr)
        return INTERRUPTED

    try:
        return asyncio.run(signalled())
    except EXPECTED_ERRORS as error:
        print(error, file=sys.stderr)
        return CANNOT_START
