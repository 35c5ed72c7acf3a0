"""What `arcus serve` and `arcus worker` share: checks at the start, signals, and errors as messages."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Awaitable, Callable

from bot.base.process.logs import set_up_logs
from bot.base.settings import BadSettings, SettingsT
from bot.store.errors import NoRedis
from stages.toolkit.sandbox.find import NoSandbox, check_hidden, find_sandbox


class CannotStart(Exception):
    """The program cannot start. The text says why, and what to do."""


def run_daemon(
    load_settings: Callable[[], SettingsT],
    main: Callable[[SettingsT, asyncio.Event], Awaitable[None]],
    new_loop: Callable[[], asyncio.AbstractEventLoop] = asyncio.new_event_loop,
) -> int:
    """Run `main` and return the exit status. The first signal sets its event, and the second cancels it."""

    async def until_signalled(settings: SettingsT) -> None:
        stop = asyncio.Event()
        running = asyncio.ensure_future(main(settings, stop))

        def on_signal() -> None:
            if stop.is_set():
                running.cancel()
            stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        with contextlib.suppress(asyncio.CancelledError):
            await running

    try:
        settings = load_settings()
        set_up_logs(settings.log_level, settings.secrets)
        find_sandbox(settings.preferred_sandbox)
        check_hidden(os.environ, *settings.secret_paths)
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(until_signalled(settings))
    except (BadSettings, NoSandbox, NoRedis, CannotStart) as error:
        print(error, file=sys.stderr)
        return 2
    return 0
