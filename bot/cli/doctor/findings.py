"""What one check has found."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"  # Arcus works, but less well than it could
    FAULT = "fault"
    SKIPPED = "skipped"  # a fault above keeps it from being checked


@dataclass(frozen=True)
class Finding:
    health: Health
    text: str
    fix: str = ""  # unless the text says it


Findings = AsyncIterator[Finding]


def ok(text: str) -> Finding:
    return Finding(Health.OK, text)


def warning(text: str, fix: str = "") -> Finding:
    return Finding(Health.WARNING, text, fix)


def fault(text: str, fix: str = "") -> Finding:
    return Finding(Health.FAULT, text, fix)


def skipped(cause: str) -> Finding:
    return Finding(Health.SKIPPED, f"Not checked, as {cause}.")
