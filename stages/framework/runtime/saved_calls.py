"""Find and save a run's agent calls."""

import asyncio

from stages.framework.runtime.ports import Ledger, SavedCall


class SavedCalls:
    """One step's view of the saved calls. It reads them once, because a long review makes hundreds."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_name: dict[str, SavedCall] | None = None
        self._reading = asyncio.Lock()

    async def find(self, key: str) -> SavedCall | None:
        """Return the call with this key, whichever step made it: an unchanged task can get a new step id."""
        return next((call for call in (await self._all()).values() if call.key == key), None)

    async def next_name(self, prefix: str) -> str:
        return f"{prefix}{sum(name.startswith(prefix) for name in await self._all()) + 1}"

    async def save(self, call: SavedCall, transcript: str | None = None) -> None:
        await self._ledger.save_call(call, transcript)
        (await self._all())[call.name] = call

    async def discard(self, call: SavedCall) -> None:
        """Stop a call's answer from being reused. Its cost stays on record."""
        await self.save(call.model_copy(update={"key": None}))

    async def _all(self) -> dict[str, SavedCall]:
        async with self._reading:
            if self._by_name is None:
                self._by_name = {call.name: call for call in await self._ledger.calls()}
            return self._by_name
