"""Drives one run in this process: it does for a local run what the service's jobs and publisher do."""

import asyncio
import os
import secrets
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bot.local.branch import reconcile
from bot.local.checkout import LocalCheckout
from bot.local.forge import CheckoutForge
from bot.local.ledger import LocalLedger, LocalMeter
from bot.local.machine import Machine
from bot.local.store import LocalStore
from bot.local.story import Story
from bot.messages.run_view import RunView
from bot.services.step_boundary import own_fault, run_step
from stages.framework.artifacts.access import STORY
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, Shown, State, WaitFor
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import RouteKind
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import StartOptions
from stages.framework.engine.properties import starting_route
from stages.framework.engine.signals import (
    Act,
    Claim,
    Finish,
    Halt,
    Lapse,
    Pushed,
    Rejected,
    Resume,
    Signal,
    Start,
    WaitShown,
)
from stages.framework.runtime.children import MAX_DEPTH
from stages.framework.runtime.commits import load_commits
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.saved_calls import SavedCalls
from stages.framework.runtime.stops import NeedsPerson
from stages.toolkit.agents.interface import Agent
from stages.toolkit.base.untrusted import code
from stages.toolkit.git.repository import ARCUS, Identity
from stages.toolkit.sandbox.workspace import Workspace


class RunDriver:
    def __init__(self, machine: Machine, checkout: LocalCheckout, workspace: Workspace, store: LocalStore) -> None:
        self.machine, self.checkout, self.workspace, self.store = machine, checkout, workspace, store
        self.on_entry: Callable[[AuditEntry], None] = lambda entry: None  # called with each new audit entry
        self.agent: Agent = machine.agent
        self._meter = LocalMeter(store)
        name, email = (checkout.git("config", f"user.{key}", may_fail=True).strip() for key in ("name", "email"))
        self.author = Identity(name, email) if name and email else ARCUS
        self.person = name or os.environ.get("USER", "you")

    @property
    def run(self) -> Checkpoint:
        return self.store.run

    @property
    def is_ready(self) -> bool:
        return self.run.state is State.ACTIVE and {wait.waits_for for wait in self.run.waits()} == {WaitFor.MERGE}

    def act(self) -> Act:
        """A new act by the person at the terminal."""
        return Act(secrets.token_hex(8), self.person, datetime.now(UTC))

    def signal(self, signal: Signal) -> None:
        """Apply a signal to the run. Raises `Rejected`."""
        for entry in self.store.apply(signal, self.machine.manifest):
            self.on_entry(entry)

    def start(self, story: Story, options: StartOptions, number: int = 1) -> None:
        # At the greatest depth a story is never cut into children, which would need issues.
        requested = options.overridden_by(StartOptions(name=story.name, depth=MAX_DEPTH))
        route = starting_route(RouteKind.CHANGE)
        artifacts = {STORY: story.text, **story.images}
        self.signal(Start(self.act(), 0, number, route, title=story.title, requested=requested, artifacts=artifacts))

    def resume(self, retry: bool) -> None:
        """Go on after a pause or a kill and, with `retry`, from where the run was blocked."""
        for step, lease in self.run.leases().items():
            self.signal(Lapse(step, lease))
        is_blocked = any(wait.waits_for is WaitFor.BLOCKED for wait in self.run.waits())
        if self.run.state is State.PAUSED or (retry and is_blocked):
            self.signal(Resume(self.act()))

    def mark_shown(self) -> None:
        """Record that the person has seen all that the run waits for."""
        for wait in self.run.waits():
            if not wait.shown:
                self.signal(WaitShown(wait.digest, wait.opened_in, Shown(at=datetime.now(UTC))))

    def view(self) -> RunView:
        return RunView(
            run=self.run,
            artifacts=self.store.artifacts(),
            manifest=self.machine.manifest,
            usage=self.store.spent(),
            repository_url=None,
            budget_cap_usd=self.machine.settings.run_budget_cap_usd,
            delay="",
            children={},
            children_usd=0,
        )

    async def work(self) -> None:
        """Run steps until the run has ended or needs a person, and bring its branch up to date."""
        await self.update_branch()
        while runnable(self.run):
            await self._run_steps()
            await self.update_branch()

    async def update_branch(self) -> None:
        """Write the run's commits to the checkout. If a person has committed there, add a step that takes that in."""
        while (branch := self.run.branch) and self.run.state is State.ACTIVE and not self.run.halt:
            context = self._context(next(iter(self.run.steps)))
            try:
                await load_commits(context, branch.head)
                signal = await reconcile(self._forge(), self.run, branch, context.artifacts.config.branch)
            except NeedsPerson as stop:
                signal = Halt(str(stop))
            if signal:
                self.signal(signal)
            if not isinstance(signal, Pushed):
                return

    async def _run_steps(self) -> None:
        """Run steps, several at once, until none is running or can run."""
        jobs: dict[tuple[str, str], asyncio.Task[Outcome]] = {}  # by step and lease
        try:
            while jobs or runnable(self.run):
                room = self.machine.settings.max_steps - len(jobs)
                for ready in runnable(self.run)[:room]:
                    lease = secrets.token_hex(8)
                    jobs[ready.id, lease] = self._start_step(ready.id, lease)
                await asyncio.wait(jobs.values(), return_when=asyncio.FIRST_COMPLETED)
                for step, lease in [claim for claim, job in jobs.items() if job.done()]:
                    outcome = jobs.pop((step, lease)).result()
                    with suppress(Rejected):  # another step's outcome has made this one unwanted
                        self.signal(Finish(step, lease, outcome))
                revoked = jobs.keys() - self.run.leases().items()
                await _cancel([jobs.pop(claim) for claim in revoked])
        finally:
            await _cancel(list(jobs.values()))
            for step, lease in self.run.leases().items():
                self.signal(Lapse(step, lease, handed_back=True))

    def _start_step(self, step: str, lease: str) -> asyncio.Task[Outcome]:
        self.signal(Claim(step, lease))
        context = self._context(step)
        host = _LocalHost(context, self.store.folder / "fault.log", self.machine.redact)
        return asyncio.create_task(run_step(context.step, host))

    def _forge(self) -> CheckoutForge:
        return CheckoutForge(self.checkout, self.workspace.repository, self.run.branch)

    def _context(self, step: str) -> StepContext:
        machine, forge = self.machine, self._forge()
        ledger = LocalLedger(self.store, step, self._meter, machine.redact, self.on_entry)
        return StepContext(
            run=self.run,
            step=self.run.steps[step],
            artifacts=self.store.artifacts(),
            manifest=machine.manifest,
            repository=self.workspace.repository,
            workspace=self.workspace,
            agent=self.agent,
            forge=forge,
            children=forge,
            ledger=ledger,
            calls=SavedCalls(ledger),
            author=self.author,
            budget_cap_usd=machine.settings.run_budget_cap_usd,
            secrets=machine.secrets,
        )


@dataclass(frozen=True)
class _LocalHost:
    """The `StepHost` of a local run, which has no outage to wait for."""

    step_context: StepContext
    fault_log: Path
    redact: Callable[[str], str]

    async def context(self) -> StepContext:
        return self.step_context

    def retry_after(self, error: Exception) -> float | None:
        return None

    def explain(self, error: Exception) -> NeedsPerson:
        self.fault_log.write_text(self.redact("".join(traceback.format_exception(error))), "utf-8", errors="replace")
        return own_fault(error, code(str(self.fault_log)))


async def _cancel(jobs: list[asyncio.Task[Outcome]]) -> None:
    for job in jobs:
        job.cancel()
    await asyncio.gather(*jobs, return_exceptions=True)
