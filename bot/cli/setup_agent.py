"""The set-up agent as `arcus init` and `arcus doctor` ask it: with no run, and reporting to the terminal."""

import os
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager

from bot.cli.verify.wording import printable
from prompts.loader import render
from stages.framework.engine.manifest import load_manifest
from stages.planning.setup.search import ALLOWANCE_USD, ROLE
from stages.toolkit.agents.allowance import Allowance
from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.agents.interface import AgentCall
from stages.toolkit.agents.limits import CallLimits
from stages.toolkit.agents.models import NoModel
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.project.project import Project

# A person is waiting, so a provider that stays away is soon given up on.
LIMITS = CallLimits(outage_seconds=30)


class TerminalSetupAgent:
    def __init__(self, agent: ConfiguredAgent) -> None:
        self._agent = agent
        self._allowance = Allowance(ALLOWANCE_USD)

    async def propose(self, project: Project, inputs: Mapping[str, object], nth_try: int) -> SetupRecipe:
        role, prompt = load_manifest().role[ROLE], render(ROLE, inputs)
        if nth_try == 1:
            model = self._agent.model_for(role.tier)
            await self.report(f"It asks {model}, and stops at ${ALLOWANCE_USD:g}. `--no-agent` leaves it out.")
        async with project.checkout(project.base, install=False) as worktree:
            call = AgentCall(
                name=f"0/setup/{ROLE}/{nth_try}",
                tier=role.tier,
                instructions=prompt.instructions,
                prompt=prompt.inputs,
                answer=SetupRecipe,
                meter=self._allowance,
                worktree=worktree,
                access=role.access,
                on_wait=self.report,
            )
            return (await self._agent.run(call)).answer

    async def report(self, progress: str) -> None:
        if progress:
            print(printable(self._agent.redact(progress)), file=sys.stderr)


@asynccontextmanager
async def terminal_setup_agent(wanted: bool) -> AsyncIterator[TerminalSetupAgent | None]:
    """Yields None if the agent is not wanted, or no model is configured."""
    try:
        agent = ConfiguredAgent(os.environ, LIMITS) if wanted else None
    except NoModel:
        agent = None
    if agent is None:
        yield None
        return
    async with aclosing(agent):
        yield TerminalSetupAgent(agent)
