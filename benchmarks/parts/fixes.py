"""The demo's one-line fix, on as many issues as are wanted. It takes the quick route: five calls and nine requests."""

import asyncio
import time

from benchmarks.parts.testbed import Testbed
from bot.demo.github.state import Issue, RepositoryRecord
from bot.demo.shop import add_shop
from bot.messages.status import Label


class Fixes:
    def __init__(self, testbed: Testbed, shop: RepositoryRecord) -> None:
        self.testbed, self.shop = testbed, shop

    @classmethod
    async def open(cls, testbed: Testbed, **settings: object) -> "Fixes":
        """Starts the service, and makes one fix, so that the repository is cloned and set up."""
        shop = await add_shop(testbed.github, testbed.model)
        testbed.model.name_of = lambda _: "2"
        await testbed.serve(**settings)
        fixes = cls(testbed, shop)
        await fixes.make(1)
        return fixes

    def new_issue(self) -> Issue:
        return self.testbed.new_issue(self.shop, self.shop.issues[2].title, self.shop.issues[2].body or "")

    async def make(self, count: int) -> float:
        """Label all the issues at once, and return the seconds until the last is ready."""
        started = time.monotonic()
        await asyncio.gather(*(self.testbed.work_on(self.new_issue()) for _ in range(count)))
        return time.monotonic() - started

    async def bring_to_its_gate(self, issue: Issue) -> float:
        return await self.testbed.work_on(issue, "gated", Label.WAITING)
