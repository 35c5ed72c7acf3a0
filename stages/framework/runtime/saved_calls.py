"""A run's saved calls as one step knows them. They are read once, as a long review makes hundreds in a step."""

import asyncio

from stages.framework.runtime.ports import Ledger, SavedCall


class SavedCalls:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_name: dict[str, SavedCall] | None = None
        self._reading = asyncio.Lock()

    async def find(self, key: str) -> SavedCall | None:
        """Of any step: a task that a revision left as it was comes back under a new id."""
        return next((call for call in (await self._all()).values() if call.key == key), None)

    async def next_name(self, prefix: str) -> str:
        return f"{prefix}{sum(name.startswith(prefix) for name in await self._all()) + 1}"

    async def save(self, call: SavedCall, transcript: str | None = None) -> None:
        await self._ledger.save_call(call, transcript)
        (await self._all())[call.name] = call

    async def discard(self, call: SavedCall) -> None:
        """Its cost stays on record, and its answer is not used again."""
        await self.save(call.model_copy(update={"key": None}))

    async def _all(self) -> dict[str, SavedCall]:
        async with self._reading:
            if self._by_name is None:
                self._by_name = {call.name: call for call in await self._ledger.calls()}
            return self._by_name
