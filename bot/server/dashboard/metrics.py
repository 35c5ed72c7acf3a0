"""`/metrics`. Every figure is read from Redis, so any one server reports the work of all the workers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector, CollectorRegistry
from prometheus_client.utils import floatToGoString
from starlette.requests import Request
from starlette.responses import Response

from bot.server.dashboard.rendering import HEADERS
from bot.store.dashboard import Counters, DashboardData
from bot.store.dashboard_index import DURATION_BOUNDS


async def metrics(data: DashboardData, request: Request) -> Response:
    registry = CollectorRegistry()
    registry.register(_Snapshot(await data.counters()))
    encode, content_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(registry), headers=HEADERS | {"Content-Type": content_type})


@dataclass(eq=False)
class _Snapshot(Collector):
    counters: Counters

    def collect(self) -> Iterator[Metric]:
        counters, spent = self.counters, self.counters.spent
        runs = GaugeMetricFamily("arcus_runs", "Runs, by whom they wait for.", labels=["phase"])
        for phase, count in counters.runs.items():
            runs.add_metric([phase], count)
        yield runs
        yield GaugeMetricFamily(
            "arcus_inbox_events", "Events from GitHub that are not routed yet.", counters.inbox_length
        )
        yield GaugeMetricFamily("arcus_timer_overdue_seconds", "How late the timer is.", counters.timer_overdue_seconds)
        yield _counter("arcus_audit_events", "Entries in the runs' audit logs.", ["event"], counters.events)
        yield _counter("arcus_steps", "Steps that finished.", ["stage", "outcome"], counters.steps)
        yield self._step_seconds()
        yield CounterMetricFamily("arcus_model_cost_usd", "Spent on models.", spent.cost_usd)
        yield CounterMetricFamily("arcus_model_requests", "Requests to models.", spent.requests)
        tokens = {"input": spent.input_tokens, "cached": spent.cached_tokens, "output": spent.output_tokens}
        yield _counter("arcus_model_tokens", "Tokens. The input ones include the cached.", ["kind"], tokens)

    def _step_seconds(self) -> Metric:
        family = HistogramMetricFamily("arcus_step_seconds", "How long finished steps took.", labels=["stage"])
        durations = self.counters.durations
        for stage in sorted({name.split(" ")[0] for name in durations}):
            counts = accumulate(durations.get(f"{stage} {bound}", 0) for bound in DURATION_BOUNDS)
            bounds = map(floatToGoString, DURATION_BOUNDS)
            family.add_metric([stage], list(zip(bounds, counts, strict=True)), durations[f"{stage} sum"])
        return family


def _counter(name: str, meaning: str, labels: list[str], counts: Mapping[str, float]) -> Metric:
    family = CounterMetricFamily(name, meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values.split(" ", len(labels) - 1), count)
    return family
