"""The result of one of the doctor's checks."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"  # Arcus works, but less well than it could
    FAULT = "fault"
    SKIPPED = "skipped"  # a fault above keeps it from being checked


@dataclass(frozen=True)
class DoctorResult:
    health: Health
    text: str
    fix: str = ""  # empty if the text already says it


DoctorResults = AsyncIterator[DoctorResult]


def ok(text: str) -> DoctorResult:
    return DoctorResult(Health.OK, text)


def warning(text: str, fix: str = "") -> DoctorResult:
    return DoctorResult(Health.WARNING, text, fix)


def fault(text: str, fix: str = "") -> DoctorResult:
    return DoctorResult(Health.FAULT, text, fix)


def skipped(cause: str) -> DoctorResult:
    return DoctorResult(Health.SKIPPED, f"Not checked, as {cause}.")
