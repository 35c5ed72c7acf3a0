"""Prints a local run's messages and progress, and reads the person's replies."""

import asyncio
import os
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from bot.local.driver import RunDriver
from bot.messages.progress import progress_line, rendered
from stages.framework.engine.checkpoint import AuditEntry
from stages.toolkit.base.untrusted import visible

WIDEST = 120


class Terminal:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self.attended = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
        self.console = Console(highlight=False, width=None if sys.stdout.isatty() else WIDEST)
        self._redact = redact
        self._started = time.monotonic()

    def say(self, markdown: str, *, unfolded: bool = False) -> None:
        self.console.print()
        text = rendered(self._redact(markdown), unfolded=unfolded or not self.attended)
        self.console.print(text, width=min(self.console.width, WIDEST))

    def line(self, text: str | Text) -> None:
        """Print one line without wrapping it, so that a path or a command can be copied."""
        line = Text(text) if isinstance(text, str) else text.copy()
        line.plain = self._redact(visible(line.plain))
        self.console.print(line, soft_wrap=True)

    def progress(self, driver: RunDriver, entry: AuditEntry) -> None:
        if line := progress_line(driver.run, driver.machine.manifest, entry):
            self.line(Text.assemble((f"{time.monotonic() - self._started:6.1f}s ", "dim"), line))

    @contextmanager
    def working(self, driver: RunDriver) -> Iterator[None]:
        """Show a live last line with the steps that are running and what has been spent."""
        spinner = Spinner("dots")

        async def keep_current(live: Live) -> None:
            while True:
                steps, spent = ", ".join(driver.run.leases()), driver.store.spent().cost_usd
                spinner.update(text=Text(f"{steps} · ${spent:.2f} of ${driver.run.options.budget_usd:g}", "dim"))
                live.refresh()
                await asyncio.sleep(0.25)

        if not self.attended:
            yield
            return
        with Live(spinner, console=self.console, auto_refresh=False, transient=True) as live:
            ticking = asyncio.create_task(keep_current(live))
            try:
                yield
            finally:
                ticking.cancel()

    async def ask(self) -> str | None:
        """Read one line, or None after Ctrl-D. What was typed before the prompt appeared is discarded."""
        keyboard, loop, ready = sys.stdin.fileno(), asyncio.get_running_loop(), asyncio.Event()
        termios.tcflush(keyboard, termios.TCIFLUSH)
        self.console.print("\n[bold]arcus>[/] ", end="")
        loop.add_reader(keyboard, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(keyboard)
        return os.read(keyboard, 1 << 16).decode(errors="replace") or None
