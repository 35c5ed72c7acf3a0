"""Formats a run's audit log and Arcus's comments for a terminal."""

import html
import re

from rich.markdown import Markdown
from rich.text import Text

from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.params import TaskParams
from stages.toolkit.base.untrusted import visible

_STYLES = {
    "red": "red",
    "green": "green",
    "refused": "bold yellow",
    "dropped": "yellow",
    "conflict": "yellow",
    "delayed": "yellow",
}
_ENTITY = re.compile(r"&#?\w{1,32};")
_FOLDED = re.compile(r"(?s)<details><summary>(.*?)</summary>(.*?)</details>")


def rendered(markdown: str, *, unfolded: bool = False) -> Markdown:
    """Render a comment, without control characters. A folded section shows only its title unless `unfolded`."""
    text = _ENTITY.sub(lambda entity: entity[0] if visible(html.unescape(entity[0])) else "\ufffd", visible(markdown))
    return Markdown(_FOLDED.sub(r"**\1**\2" if unfolded else r"▸ \1", text))


def progress_line(run: Checkpoint, manifest: Manifest, entry: AuditEntry) -> Text | None:
    """One line for an audit entry, or None if it is not worth showing."""
    step = run.steps.get(entry.step or "")
    if step is None:
        return None
    if entry.event in _STYLES:
        words = Text(f"{entry.event}: {' '.join(visible(entry.detail or '').split())[:200]}", _STYLES[entry.event])
    elif entry.event == "gate_passed" and entry.by:
        words = Text(f"approved by {entry.by}")
    elif entry.event == "claimed" and isinstance(step.params, TaskParams):
        words = Text(step.params.title)
    elif entry.event == "claimed" and (title := manifest.stage[step.stage].title):
        words = Text(title)
    elif entry.event == "finished" and entry.detail not in ("done", "skipped"):
        words = Text((entry.detail or "").replace("_", " "), "bold")
    else:
        return None
    return Text.assemble((f"{step.id:<15} ", "bold"), words)
