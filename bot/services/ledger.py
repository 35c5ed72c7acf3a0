"""The pipeline's `Ledger` for one step of a run in the service."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.store.ids import ThreadKey
from bot.store.store import Store
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.runtime.ports import MAX_DETAIL, SavedCall
from stages.toolkit.agents.interface import Meter


@dataclass(frozen=True)
class StoreLedger:
    store: Store
    run: Checkpoint
    step: str
    meter: Meter
    redact: Callable[[str], str]
    on_saved: Callable[[str], None]  # told the name of each agent call once it is saved

    async def calls(self) -> list[SavedCall]:
        return await self.store.calls.all(self.run)

    async def save_call(self, call: SavedCall, transcript: str | None = None) -> None:
        await self.store.calls.save(self.run, call, transcript and self.redact(transcript))
        self.on_saved(call.name)

    async def keep_bundle(self, commit: str, bundle: bytes) -> None:
        await self.store.bundles.save(self.run, self.step, commit, bundle)

    async def bundles(self) -> list[bytes]:
        return await self.store.bundles.all(self.run)

    async def audit(self) -> list[AuditEntry]:
        return await self.store.runs.audit(self.run)

    async def record(self, event: str, detail: str) -> None:
        entry = AuditEntry(at=datetime.now(UTC), event=event, step=self.step, detail=self.redact(detail)[:MAX_DETAIL])
        await self.store.runs.record(self.run, entry)

    async def explain_delay(self, message: str) -> None:
        await self.store.calls.save_delay(self.run, message)
        await self.store.jobs.enqueue_publish(ThreadKey.of(self.run))
