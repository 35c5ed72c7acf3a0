"""One story's runs, in one SQLite file. A transition and all that follows from it are one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from bot.local.errors import CannotRun
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Signal
from stages.framework.engine.transition import transition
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


class LocalStore:
    """All but `apply` is about the latest attempt. Records with no name form a list."""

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
        """Raises `Rejected`."""
        result = transition(self.latest, signal, manifest, datetime.now(UTC))
        self._write(
            result.checkpoint.attempt,
            ("checkpoint", "", result.checkpoint.model_dump_json()),
            *(("text", key, text) for key, text in result.texts.items()),
            *(("audit", None, entry.model_dump_json(exclude_none=True)) for entry in result.audit),
        )
        self.latest = result.checkpoint
        return result.audit

    def put(self, kind: str, name: str | None, value: str | bytes) -> None:
        self._write(self.run.attempt, (kind, name, value))

    def get(self, kind: str, name: str) -> bytes | None:
        query = "SELECT CAST(value AS BLOB) FROM records WHERE attempt = ? AND kind = ? AND name = ?"
        found = self._database.execute(query, (self.run.attempt, kind, name)).fetchone()
        return found[0] if found else None

    def all(self, kind: str) -> list[bytes]:
        query = "SELECT CAST(value AS BLOB) FROM records WHERE attempt = ? AND kind = ? ORDER BY rowid"
        return [value for (value,) in self._database.execute(query, (self.run.attempt, kind))]

    def artifacts(self) -> Artifacts:
        digests = self.latest.artifacts if self.latest else {}
        return Artifacts({name: (self.get("text", key) or b"").decode() for name, key in digests.items()})

    def audit(self) -> list[AuditEntry]:
        return list(map(AuditEntry.model_validate_json, self.all("audit")))

    def spent(self) -> Usage:
        return Usage.model_validate_json(self.get("spent", "") or b"{}")

    def _write(self, attempt: int, *records: tuple[str, str | None, str | bytes]) -> None:
        rows = [
            (attempt, kind, name, value.encode(errors="replace").decode() if isinstance(value, str) else value)
            for kind, name, value in records
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", rows)


@contextmanager
def open_local_store(folder: Path) -> Iterator[LocalStore]:
    """For one process at a time, so a lease that it finds there is a dead process's."""
    lock, file = try_lock(folder / "lock"), folder / FILE
    if lock is None:
        raise CannotRun("Another `arcus` is working on this story. Wait for it, or stop it.")
    try:
        with lock, closing(sqlite3.connect(file)) as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if not refuse_newer(found):
                database.executescript(_SCHEMA)
            yield LocalStore(folder, database)
    except sqlite3.DatabaseError as error:
        advice = "Free some space if the disk is full. If the file is damaged, delete it to begin anew."
        raise CannotRun(f"{file} cannot be used: {error}. {advice}") from None
