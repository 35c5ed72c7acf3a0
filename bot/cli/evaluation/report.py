"""The result of each task, and the totals for each rigor."""

from statistics import median

from pydantic import BaseModel
from rich.table import Table

from stages.toolkit.base.formats import Format


class TrialResult(BaseModel):
    format: Format = 1
    instance_id: str
    rigor: str
    broken: str = ""  # why it could not be run or judged; it then counts in no figure
    ready: bool = False  # Arcus declared it ready
    resolved: bool = False  # the hidden tests pass
    failing: list[str] = []
    stopped: str = ""  # why it is not ready
    cost_usd: float | None = 0  # None where the model has no known price
    tokens: int = 0
    seconds: float = 0
    folder: str = ""

    @property
    def falsely_ready(self) -> bool:
        return self.ready and not self.resolved

    @property
    def verdict(self) -> str:
        if self.broken:
            return f"broken. {self.broken}"
        if self.falsely_ready:
            return f"FALSELY READY. {len(self.failing)} of the hidden tests fail, the first being {self.failing[0]}"
        if self.ready:
            return "resolved"
        state = "resolved, but not ready" if self.resolved else "not ready"
        return f"{state}. {self.stopped[:200]}"


class Totals(BaseModel):
    tasks: int  # those that were judged
    resolved: int
    ready: int
    falsely_ready: int
    broken: int
    cost_usd: float | None
    tokens: int
    seconds: float
    median_seconds: float


class EvalReport(BaseModel):
    format: Format = 1
    models: dict[str, str]  # by tier
    rigors: dict[str, Totals]
    results: list[TrialResult]


def add_up(results: list[TrialResult]) -> Totals:
    judged = [result for result in results if not result.broken]
    costs = [result.cost_usd for result in judged]
    return Totals(
        tasks=len(judged),
        resolved=sum(result.resolved for result in judged),
        ready=sum(result.ready for result in judged),
        falsely_ready=sum(result.falsely_ready for result in judged),
        broken=len(results) - len(judged),
        cost_usd=None if None in costs else sum(filter(None, costs)),
        tokens=sum(result.tokens for result in judged),
        seconds=sum(result.seconds for result in judged),
        median_seconds=median([result.seconds for result in judged] or [0]),
    )


def table(report: EvalReport) -> Table:
    rows = Table("Rigor", "Tasks", "Resolved", "Falsely ready", "Cost", "Median time", "Broken", box=None)
    for rigor, sums in report.rigors.items():
        rows.add_row(
            rigor,
            str(sums.tasks),
            f"{sums.resolved} ({sums.resolved / sums.tasks:.0%})" if sums.tasks else "0",
            f"{sums.falsely_ready} of {sums.ready} ready",
            f"{sums.tokens:,} tokens" if sums.cost_usd is None else f"${sums.cost_usd:.2f}",
            f"{sums.median_seconds:.0f} s",
            str(sums.broken),
        )
    return rows
