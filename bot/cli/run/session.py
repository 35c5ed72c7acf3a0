"""The loop of a local run: work, show what the run waits for, read a reply, and work again."""

import asyncio
from datetime import UTC, datetime

from bot.cli.run.editor import edit
from bot.cli.run.terminal import Terminal
from bot.local.driver import RunDriver
from bot.local.replies import handle_reply
from bot.messages.waits import wait_text
from stages.framework.engine.checkpoint import State, WaitFor
from stages.framework.engine.graph import runnable
from stages.framework.engine.signals import Tick

LOCAL_COMMANDS = (
    "Also here: `/edit` opens the plan in your editor · `/show` unfolds the details · `/quit` leaves the run waiting"
)


class TerminalSession:
    def __init__(self, driver: RunDriver, terminal: Terminal) -> None:
        self.driver, self.terminal = driver, terminal
        self._notices_told = len(driver.run.notices)
        self._waits_told: set[tuple[str, int]] = set()

    async def run(self, said: str | None) -> None:
        """Go on until the run is ready or has ended, or nobody is left to ask. `said` is a first reply."""
        driver = self.driver
        await driver.update_branch()
        if said is not None:
            await self._reply(said)
        while True:
            driver.signal(Tick())
            with self.terminal.working(driver):
                await driver.work()
            self._tell_notices()
            if driver.run.state is not State.ACTIVE or driver.is_ready:
                return
            self._tell_waits()
            if not self.terminal.attended or not await self._listen():
                return

    async def _listen(self) -> bool:
        """Read one reply and act on it. False if the person has left."""
        deadlines = [wait.deadline for wait in self.driver.run.waits() if wait.deadline]
        try:
            async with asyncio.timeout((min(deadlines) - datetime.now(UTC)).total_seconds() if deadlines else None):
                typed = await self.terminal.ask()
        except TimeoutError:
            return True
        if typed is None or _words(typed) in (["quit"], ["exit"]):
            return False
        await self.driver.update_branch()  # a commit made meanwhile comes first, as it may change what is approved
        await self._reply(typed)
        return True

    async def _reply(self, typed: str) -> None:
        match _words(typed):
            case ["show"]:
                self._tell_waits(unfolded=True)
            case ["edit", *_] if not self.terminal.attended:
                self.terminal.say("`/edit` needs a terminal. Without one, commit your edit to the run's branch.")
            case ["edit", *what]:
                if refusal := edit(self.driver, " ".join(what)):
                    self.terminal.say(refusal)
            case words:
                for text in await handle_reply(self.driver, typed):
                    self.terminal.say(text)
                if words == ["help"]:
                    self.terminal.say(LOCAL_COMMANDS)
        if runnable(self.driver.run) and _words(typed)[:1] != ["ask"]:
            self._waits_told.clear()

    def _tell_notices(self) -> None:
        for notice in self.driver.run.notices[self._notices_told :]:
            self.terminal.say(notice.text)
        self._notices_told = len(self.driver.run.notices)

    def _tell_waits(self, unfolded: bool = False) -> None:
        view, run = self.driver.view(), self.driver.run
        for step, wait in [(None, run.halt)] if run.halt else run.waiting_steps():
            if unfolded or (wait.digest, wait.opened_in) not in self._waits_told:
                self._waits_told.add((wait.digest, wait.opened_in))
                self.terminal.say(wait_text(view, step, wait), unfolded=unfolded)
                if self.terminal.attended and wait.waits_for is WaitFor.GATE:
                    self.terminal.say(LOCAL_COMMANDS)
        self.driver.mark_shown()


def _words(typed: str) -> list[str]:
    return typed.lower().strip().removeprefix("/").split()
