"""The pipeline's `Ledger` and `Meter` for a local run: its agent calls, its unpushed commits and its budget."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.local.store import LocalStore
from stages.framework.engine.checkpoint import AuditEntry
from stages.framework.runtime.ports import MAX_DETAIL, SavedCall
from stages.framework.runtime.stops import past_budget
from stages.toolkit.agents.interface import Charge


class LocalMeter:
    """Enforces the budget. Each request reserves the most that it can cost, so concurrent ones cannot overspend."""

    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._reserved: list[float] = []
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, estimate_usd: float) -> AsyncIterator[Charge]:
        while sum(self._reserved) > self._room(estimate_usd):
            self._settled.clear()
            await self._settled.wait()
        self._reserved.append(estimate_usd)
        try:
            yield self._store.add_spending
        finally:
            self._reserved.remove(estimate_usd)
            self._settled.set()

    def _room(self, estimate_usd: float) -> float:
        """What is left of the budget for other requests, after this one. Raises if this one does not fit."""
        budget = self._store.run.options.budget_usd
        if (room := budget - self._store.spent().cost_usd - estimate_usd) < 0:
            raise past_budget(budget)
        return room


@dataclass(frozen=True)
class LocalLedger:
    store: LocalStore
    step: str
    meter: LocalMeter
    redact: Callable[[str], str]
    on_entry: Callable[[AuditEntry], None]

    async def calls(self) -> list[SavedCall]:
        return self.store.calls()

    async def save_call(self, call: SavedCall, transcript: str | None = None) -> None:
        self.store.save_call(call)
        if transcript:
            folder = self.store.folder / "transcripts" / str(self.store.run.attempt)
            folder.mkdir(parents=True, exist_ok=True)
            file = folder / f"{call.name.partition('/')[2].replace('/', '-')}.txt"
            file.write_text(self.redact(transcript), "utf-8", errors="replace")

    async def keep_bundle(self, commit: str, bundle: bytes) -> None:
        self.store.save_bundle(commit, bundle)

    async def bundles(self) -> list[bytes]:
        return self.store.bundles()

    async def audit(self) -> list[AuditEntry]:
        return self.store.audit()

    async def record(self, event: str, detail: str) -> None:
        entry = self._entry(event, detail)
        self.store.record(entry)
        self.on_entry(entry)

    async def explain_delay(self, message: str) -> None:
        if message:
            self.on_entry(self._entry("delayed", message))

    def _entry(self, event: str, detail: str) -> AuditEntry:
        return AuditEntry(at=datetime.now(UTC), event=event, step=self.step, detail=self.redact(detail)[:MAX_DETAIL])
