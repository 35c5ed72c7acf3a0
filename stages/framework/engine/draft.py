"""The working copy of a run during one transition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, Status, Step, digest
from stages.framework.engine.manifest import Manifest, ModeRules
from stages.framework.engine.signals import Act


@dataclass
class Draft:
    """A run that is being changed, with the audit entries and artifacts to store beside it."""

    run: Checkpoint
    manifest: Manifest
    now: datetime
    act: Act | None
    audit: list[AuditEntry] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # new artifacts, by digest

    @property
    def mode(self) -> ModeRules:
        return self.manifest.mode[self.run.options.mode]

    def record(self, event: str, step: Step | None = None, *, by_person: bool = False, **facts: object) -> None:
        """Add an entry to the audit log. With `by_person`, it names the signal's sender."""
        if by_person and self.act:
            facts |= {"by": self.act.by, "comment": self.act.comment}
        self.audit.append(AuditEntry.model_validate({"at": self.now, "event": event, "step": step and step.id} | facts))

    def store(self, artifacts: Mapping[str, str]) -> dict[str, str]:
        """Add artifacts to the run, and return their digests by name."""
        digests = {name: digest(text) for name, text in artifacts.items()}
        self.texts |= {digests[name]: text for name, text in artifacts.items()}
        self.run.artifacts |= digests
        return digests

    def digests(self, names: list[str]) -> dict[str, str]:
        """Return the digests of those of these artifacts that exist."""
        return {name: self.run.artifacts[name] for name in names if name in self.run.artifacts}

    def complete(self, step: Step, outcome: str | None) -> None:
        step.status, step.outcome, step.ended_at = Status.COMPLETE, outcome, self.now
        step.lease = step.wait = None
