"""One task at one rigor: a local run with nobody to ask, and then the hidden tests' verdict."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from bot.cli.evaluation.hidden_tests import HiddenTests
from bot.cli.evaluation.report import TrialResult
from bot.cli.evaluation.tasks import BrokenTask
from bot.local.checkout import LocalCheckout
from bot.local.driver import RunDriver
from bot.local.machine import Machine
from bot.local.store import open_local_store
from bot.local.story import parse_story
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, WaitFor
from stages.framework.engine.params import StartOptions
from stages.framework.engine.signals import Approve
from stages.framework.runtime.context import code_tree
from stages.toolkit.agents.interface import Agent, AgentCall, AgentResult, ProviderFailed, T, Tier
from stages.toolkit.base import files
from stages.toolkit.git.process import in_thread
from stages.toolkit.git.repository import Remote
from stages.toolkit.sandbox.content_source import ContentSource

# What comes after these began in another process, so the time between is no part of the run.
_AFTER_A_BREAK = ("claimed", "lease_lapsed", "resumed")


@dataclass
class _OutageWatcher:
    """An agent that notes a provider's outage. A run stopped by one says nothing about the pipeline."""

    agent: Agent
    outage: bool = False

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        try:
            return await self.agent.run(call)
        except ProviderFailed:
            self.outage = True
            raise

    def model_for(self, tier: Tier) -> str:
        return self.agent.model_for(tier)

    async def warm(self) -> None:
        await self.agent.warm()


@dataclass(frozen=True)
class Trial:
    machine: Machine
    hidden_tests: HiddenTests
    origin: ContentSource  # of submodules and LFS files
    folder: Path
    rigor: str
    budget_usd: float | None
    number: int

    async def result(self) -> TrialResult:
        with open_local_store(self.folder) as store:
            workspace = await self.machine.workspace(self.folder / "scratch", self.origin)
            driver = RunDriver(self.machine, await self._checkout(), workspace, store)
            driver.agent = agent = _OutageWatcher(self.machine.agent)
            await self._drive(driver)
            if not driver.is_ready and (agent.outage or not store.spent().requests):
                raise BrokenTask(f"Its run could not go on, and will be tried again. {_stopped(driver.run)}")
            result = await self._judged(driver)
        await in_thread(lambda: files.remove(self.folder / "scratch"))
        return result

    async def _checkout(self) -> LocalCheckout:
        """Make a repository with the base and its history, and nothing that came later."""
        checkout, project = LocalCheckout(self.folder / "scratch" / "checkout"), self.hidden_tests.project
        checkout.root.mkdir(parents=True, exist_ok=True)
        checkout.git("init", "--quiet", "--bare", "--initial-branch=main")
        if not checkout.commit("refs/heads/main"):
            fetch = ("fetch", "--quiet", "--no-tags", "--update-shallow", str(project.repository.path))
            await in_thread(lambda: checkout.git(*fetch, f"{project.base}:refs/heads/main"))
        return checkout

    async def _drive(self, driver: RunDriver) -> None:
        if driver.store.latest:
            driver.resume(retry=True)
        else:
            options = StartOptions(mode="afk", rigor=self.rigor, base="main", budget_usd=self.budget_usd or None)
            driver.start(
                parse_story(self.hidden_tests.task.problem_statement, "problem_statement"), options, self.number
            )
        await driver.work()
        # Some gates wait in every mode. Consent and decisions are not given: there the run has failed to do it alone.
        while gates := driver.run.waiting_steps(WaitFor.GATE):
            driver.signal(Approve(driver.act(), gates[0][1].id))
            await driver.work()

    async def _judged(self, driver: RunDriver) -> TrialResult:
        run, spent, own = driver.run, driver.store.spent(), driver.workspace.repository
        assert run.branch
        head, repository = run.branch.head, self.hidden_tests.project.repository
        await repository.fetch(Remote(str(own.path)), f"+{head}:refs/judged/{head}")
        code = await code_tree(repository, run, head)
        (self.folder / "change.patch").write_text(await repository.diff(run.branch.base_commit, code), "utf-8")
        failing = await self.hidden_tests.failing(code)
        return TrialResult(
            instance_id=self.hidden_tests.task.instance_id,
            rigor=self.rigor,
            ready=driver.is_ready,
            resolved=not failing,
            failing=failing,
            stopped="" if driver.is_ready else self.machine.redact(_stopped(run)),
            cost_usd=spent.cost_usd if spent.priced else None,
            tokens=spent.input_tokens + spent.output_tokens,
            seconds=_seconds_at_work(driver.store.audit()),
            folder=str(self.folder),
        )


def _stopped(run: Checkpoint) -> str:
    waits = " ".join(f"It waits for {wait.waits_for}. {wait.message}" for wait in run.waits())
    return " ".join(waits.split()) or "It changed nothing."


def _seconds_at_work(audit: list[AuditEntry]) -> float:
    spans = (after.at - before.at for before, after in pairwise(audit) if after.event not in _AFTER_A_BREAK)
    return sum(span.total_seconds() for span in spans)
