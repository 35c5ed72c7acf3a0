"""Stores one story's runs in one SQLite file. A transition and all that follows from it are one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from bot.local.errors import CannotRun
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Signal
from stages.framework.engine.transition import transition
from stages.framework.runtime.ports import SavedCall
from stages.toolkit.agents.interface import Usage
from stages.toolkit.base.formats import FORMAT, refuse_newer
from stages.toolkit.base.locks import try_lock

FILE = "run.sqlite"
_SCHEMA = f"""
BEGIN;
CREATE TABLE records (attempt INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT, value BLOB NOT NULL,
                      UNIQUE (attempt, kind, name));
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_Kind = Literal["checkpoint", "text", "audit", "call", "bundle", "spent"]


class _Row(NamedTuple):
    kind: _Kind
    name: str | None  # a row replaces the one of its kind and name; rows with no name form a list
    value: str | bytes


def _audit_row(entry: AuditEntry) -> _Row:
    return _Row("audit", None, entry.model_dump_json(exclude_none=True))


class LocalStore:
    """Reads and writes the story's latest run. Earlier runs stay in the file, under their attempt numbers."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        latest = "SELECT value FROM records WHERE kind = 'checkpoint' ORDER BY attempt DESC LIMIT 1"
        found = database.execute(latest).fetchone()
        self.latest = Checkpoint.model_validate_json(found[0]) if found else None

    @property
    def run(self) -> Checkpoint:
        assert self.latest, "no run has been started"
        return self.latest

    def apply(self, signal: Signal, manifest: Manifest) -> list[AuditEntry]:
        """Apply a signal, store the result, and return the new audit entries. Raises `Rejected`."""
        result = transition(self.latest, signal, manifest, datetime.now(UTC))
        self._write(
            result.checkpoint.attempt,
            _Row("checkpoint", "", result.checkpoint.model_dump_json()),
            *(_Row("text", key, text) for key, text in result.texts.items()),
            *map(_audit_row, result.audit),
        )
        self.latest = result.checkpoint
        return result.audit

    def record(self, entry: AuditEntry) -> None:
        """Add an entry to the audit log, outside any transition."""
        self._write(self.run.attempt, _audit_row(entry))

    def calls(self) -> list[SavedCall]:
        return [SavedCall.model_validate_json(call) for call in self._all("call")]

    def save_call(self, call: SavedCall) -> None:
        self._write(self.run.attempt, _Row("call", call.name, call.model_dump_json()))

    def bundles(self) -> list[bytes]:
        return self._all("bundle")

    def save_bundle(self, commit: str, bundle: bytes) -> None:
        self._write(self.run.attempt, _Row("bundle", commit, bundle))

    def add_spending(self, usage: Usage) -> None:
        self._write(self.run.attempt, _Row("spent", "", (self.spent() + usage).model_dump_json()))

    def artifacts(self) -> Artifacts:
        digests = self.latest.artifacts if self.latest else {}
        return Artifacts({name: (self._get("text", key) or b"").decode() for name, key in digests.items()})

    def audit(self) -> list[AuditEntry]:
        return list(map(AuditEntry.model_validate_json, self._all("audit")))

    def spent(self) -> Usage:
        return Usage.model_validate_json(self._get("spent", "") or b"{}")

    def _get(self, kind: _Kind, name: str) -> bytes | None:
        query = "SELECT CAST(value AS BLOB) FROM records WHERE attempt = ? AND kind = ? AND name = ?"
        found = self._database.execute(query, (self.run.attempt, kind, name)).fetchone()
        return found[0] if found else None

    def _all(self, kind: _Kind) -> list[bytes]:
        query = "SELECT CAST(value AS BLOB) FROM records WHERE attempt = ? AND kind = ? ORDER BY rowid"
        return [value for (value,) in self._database.execute(query, (self.run.attempt, kind))]

    def _write(self, attempt: int, *records: _Row) -> None:
        rows = [
            (attempt, kind, name, value.encode(errors="replace").decode() if isinstance(value, str) else value)
            for kind, name, value in records
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", rows)


@contextmanager
def open_local_store(folder: Path) -> Iterator[LocalStore]:
    """Open the store, for one process at a time. So any lease that it holds belongs to a process that has died."""
    lock, file = try_lock(folder / "lock"), folder / FILE
    if lock is None:
        raise CannotRun("Another `arcus` is working on this story. Wait for it, or stop it.")
    try:
        with lock, closing(sqlite3.connect(file)) as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            refuse_newer(found)
            if not found:  # the file is new
                database.executescript(_SCHEMA)
            yield LocalStore(folder, database)
    except sqlite3.DatabaseError as error:
        advice = "Free some space if the disk is full. If the file is damaged, delete it to begin anew."
        raise CannotRun(f"{file} cannot be used: {error}. {advice}") from None
