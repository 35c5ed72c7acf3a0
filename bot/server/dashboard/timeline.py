"""A run's steps on one axis of time, worked out from its audit log."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from bot.server.dashboard.cards import title_of
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, Origin, Status, Step
from stages.framework.engine.manifest import Manifest
from stages.framework.runtime.ports import SavedCall
from stages.toolkit.agents.interface import Usage

LONGEST_IDLE_SHARE = 0.08  # of all working time. A night at a gate would otherwise squeeze the work into one line.
_ENDS_A_SPAN = {"claimed", "waiting", "finished", "lease_lapsed", "gate_passed", "consented", "decided"}
_STOPS_ALL_WORK = {"paused", "halted", "cancelled"}
_ROUTINE = {"claimed", "answered", "finished", "waiting"}


@dataclass
class TimeSpan:
    is_wait: bool
    start: datetime
    end: datetime | None = None  # None while it lasts


@dataclass
class Lane:
    step: Step
    title: str
    spans: list[TimeSpan] = field(default_factory=list)
    events: list[AuditEntry] = field(default_factory=list)  # those worth telling
    calls: list[SavedCall] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    @property
    def open_span(self) -> TimeSpan | None:
        return self.spans[-1] if self.spans and self.spans[-1].end is None else None

    def close(self, at: datetime) -> None:
        if span := self.open_span:
            span.end = at


class Timeline:
    def __init__(
        self,
        run: Checkpoint,
        manifest: Manifest,
        audit: Sequence[AuditEntry],
        calls: Sequence[SavedCall],
        now: datetime,
    ) -> None:
        self.end = audit[-1].at if run.ended and audit else now
        lanes = {step.id: Lane(step, title_of(step, manifest)) for step in run.steps.values()}
        for entry in audit:
            _apply_entry(lanes, entry)
        for call in _in_answer_order(calls, audit):
            step_id = call.name.split("/")[1]
            # A step that a rework dropped was still paid for.
            lanes.setdefault(step_id, Lane(Step(id=step_id, stage=step_id), f"{step_id} (dropped)")).calls.append(call)
        for lane in lanes.values():
            _agree_with_checkpoint(lane, audit[-1].at if audit else now)
        shown = [lane for lane in lanes.values() if self._is_worth_a_line(lane, run, manifest)]
        self.lanes = sorted(shown, key=lambda lane: (not lane.spans, lane.spans[0].start if lane.spans else now))
        self._places, self.working_seconds = self._axis(list(lanes.values()))

    def seconds(self, lane: Lane) -> float:
        return sum(((span.end or self.end) - span.start).total_seconds() for span in lane.spans)

    def place(self, moment: datetime | None) -> float:
        """A logged moment's position on the axis, from 0 to 100. None is the end."""
        return self._places[moment or self.end]

    def _is_worth_a_line(self, lane: Lane, run: Checkpoint, manifest: Manifest) -> bool:
        step, stage = lane.step, manifest.stage.get(lane.step.stage)
        if lane.calls or any(span.is_wait for span in lane.spans):
            return True
        if stage is None or step.outcome == "skipped":
            return False
        if lane.spans:
            return bool(stage.title) or self.seconds(lane) >= 1
        is_ahead = not run.ended and not stage.seldom and manifest.reaches(run.options.rigor, stage.min_rigor)
        return is_ahead and bool(stage.title) and not step.complete

    def _axis(self, lanes: list[Lane]) -> tuple[dict[datetime, float], float]:
        """The position of each logged moment, with idle stretches shortened, and the total seconds of work."""
        change: dict[datetime, int] = defaultdict(int, {self.end: 0})  # in how many steps are at work
        for lane in lanes:
            change |= {event.at: change[event.at] for event in lane.events}
            for span in lane.spans:
                workers = 0 if span.is_wait else 1
                change[span.start] += workers
                change[span.end or self.end] -= workers
        moments, at_work, stretches = sorted(change), 0, []
        for start, end in pairwise(moments):
            at_work += change[start]
            stretches.append(((end - start).total_seconds(), at_work > 0))
        working = sum(seconds for seconds, is_work in stretches if is_work)
        places = [0.0]
        for seconds, is_work in stretches:
            places.append(places[-1] + (seconds if is_work else min(seconds, working * LONGEST_IDLE_SHARE)))
        length = places[-1] or 1
        percentages = [round(100 * place / length, 2) for place in places]
        return dict(zip(moments, percentages, strict=True)), working


def _in_answer_order(calls: Sequence[SavedCall], audit: Sequence[AuditEntry]) -> list[SavedCall]:
    """Sort the calls as the log saw them answered, the unanswered last. A call is named ISSUE/STEP/ROLE/ATTEMPT."""
    attempts: Counter[str] = Counter()
    places: dict[str, int] = {}
    for entry in audit:
        if entry.event == "answered":
            attempts[role := f"{entry.step}/{entry.detail}"] += 1
            places[f"{role}/{attempts[role]}"] = len(places)
    return sorted(calls, key=lambda call: (places.get(call.name.partition("/")[2], len(places)), call.name))


def _apply_entry(lanes: dict[str, Lane], entry: AuditEntry) -> None:
    lane = lanes.get(entry.step or "")
    interrupts = entry.event == "requested" and lane is not None and lane.step.origin is Origin.INTERRUPT
    if interrupts or entry.event in _STOPS_ALL_WORK:
        for other in lanes.values():
            keeps_waiting = entry.event != "cancelled" and other.open_span and other.open_span.is_wait
            if not keeps_waiting and (other.step.origin is not Origin.ASIDE or entry.event == "cancelled"):
                other.close(entry.at)
    if lane is None:
        return
    if entry.event in _ENDS_A_SPAN:
        lane.close(entry.at)
    if entry.event in ("claimed", "waiting"):
        lane.spans.append(TimeSpan(entry.event == "waiting", entry.at))
    if entry.event not in _ROUTINE or (entry.event == "finished" and entry.detail != "done"):
        lane.events.append(entry)


def _agree_with_checkpoint(lane: Lane, last_logged: datetime) -> None:
    """Correct the last span, as the log has no entry for a step that was set aside or a wait that came back."""
    span, waits = lane.open_span, lane.step.status is Status.AWAITING_HANDOFF
    if span and (span.is_wait if waits else lane.step.status is Status.IN_PROGRESS):
        return
    lane.close(last_logged)
    if waits:
        lane.spans.append(TimeSpan(True, last_logged))
