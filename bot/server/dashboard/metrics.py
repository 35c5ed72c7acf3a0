"""`/metrics`. Every figure is read from Redis, so any one server reports the work of all the workers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector, CollectorRegistry
from prometheus_client.utils import floatToGoString
from starlette.requests import Request
from starlette.responses import Response

from bot.server.dashboard.rendering import HEADERS
from bot.store import dashboard_index
from bot.store.inbox import STREAM
from bot.store.keys import TIMER
from stages.framework.engine.phase import Phase

Counts = dict[str, float]


async def metrics(redis: Any, request: Request) -> Response:
    async with redis.pipeline() as pipe:
        for key in (dashboard_index.EVENTS, dashboard_index.STEPS, dashboard_index.DURATIONS, dashboard_index.SPENT):
            pipe.hgetall(key)
        pipe.xlen(STREAM).zrange(TIMER, 0, 0, withscores=True)
        for phase in Phase:
            pipe.zcard(dashboard_index.phase_key(phase))
        events, steps, durations, spent, inbox, first_due, *runs = await pipe.execute()
    overdue = max(time.time() - first_due[0][1], 0) if first_due else 0
    registry = CollectorRegistry()
    registry.register(
        _Reading(_counts(events), _counts(steps), _counts(durations), _counts(spent), runs, inbox, overdue)
    )
    encode, content_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(registry), headers=HEADERS | {"Content-Type": content_type})


def _counts(stored: dict[bytes, bytes]) -> Counts:
    return {name.decode(): float(count) for name, count in sorted(stored.items()) if name != b"priced"}


@dataclass(eq=False)
class _Reading(Collector):
    events: Counts
    steps: Counts
    durations: Counts
    spent: Counts
    runs: list[int]  # by phase
    inbox: int
    overdue: float

    def collect(self) -> Iterator[Metric]:
        runs = GaugeMetricFamily("arcus_runs", "Runs, by whom they wait for.", labels=["phase"])
        for phase, count in zip(Phase, self.runs, strict=True):
            runs.add_metric([phase], count)
        yield runs
        yield GaugeMetricFamily("arcus_inbox_events", "Events from GitHub that are not routed yet.", self.inbox)
        yield GaugeMetricFamily("arcus_timer_overdue_seconds", "How late the timer is.", self.overdue)
        yield _counter("arcus_audit_events", "Entries in the runs' audit logs.", ["event"], self.events)
        yield _counter("arcus_steps", "Steps that finished.", ["stage", "outcome"], self.steps)
        yield self._step_seconds()
        yield CounterMetricFamily("arcus_model_cost_usd", "Spent on models.", self.spent.get("cost_usd", 0))
        yield CounterMetricFamily("arcus_model_requests", "Requests to models.", self.spent.get("requests", 0))
        tokens = {kind: self.spent.get(f"{kind}_tokens", 0) for kind in ("input", "cached", "output")}
        yield _counter("arcus_model_tokens", "Tokens. The input ones include the cached.", ["kind"], tokens)

    def _step_seconds(self) -> Metric:
        family = HistogramMetricFamily("arcus_step_seconds", "How long finished steps took.", labels=["stage"])
        for stage in sorted({name.split(" ")[0] for name in self.durations}):
            counts = accumulate(self.durations.get(f"{stage} {bound}", 0) for bound in dashboard_index.DURATION_BOUNDS)
            bounds = map(floatToGoString, dashboard_index.DURATION_BOUNDS)
            family.add_metric([stage], list(zip(bounds, counts, strict=True)), self.durations[f"{stage} sum"])
        return family


def _counter(name: str, meaning: str, labels: list[str], counts: Counts) -> Metric:
    family = CounterMetricFamily(name, meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values.split(" ", len(labels) - 1), count)
    return family
