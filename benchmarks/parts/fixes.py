"""The demo's one-line fix, on as many issues as are wanted. It takes the quick route: five calls and nine requests."""

import asyncio
import time

from benchmarks.parts.stand import Stand
from bot.demo.github.state import Issue, Repository
from bot.demo.shop import add_shop
from bot.messages.status import Label


class Fixes:
    def __init__(self, stand: Stand, shop: Repository) -> None:
        self.stand, self.shop = stand, shop

    @classmethod
    async def open(cls, stand: Stand, **settings: object) -> "Fixes":
        """Starts the service, and makes one fix, so that the repository is cloned and set up."""
        shop = await add_shop(stand.github, stand.model)
        stand.model.name_of = lambda _: "2"
        await stand.serve(**settings)
        fixes = cls(stand, shop)
        await fixes.make(1)
        return fixes

    def new_issue(self) -> Issue:
        return self.stand.new_issue(self.shop, self.shop.issues[2].title, self.shop.issues[2].body or "")

    async def make(self, count: int) -> float:
        """All are labelled at once. Returns the seconds until the last is ready."""
        started = time.monotonic()
        await asyncio.gather(*(self.stand.work_on(self.new_issue()) for _ in range(count)))
        return time.monotonic() - started

    async def bring_to_its_gate(self, issue: Issue) -> float:
        return await self.stand.work_on(issue, "gated", Label.WAITING)
