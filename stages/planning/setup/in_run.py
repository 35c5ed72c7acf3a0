"""The set-up agent as a run asks it: its calls are saved, and count against the run's budget."""

from collections.abc import Mapping

from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask, discard
from stages.framework.runtime.context import StepContext
from stages.planning.setup.search import ALLOWANCE_USD, ROLE
from stages.toolkit.agents.allowance import Allowance
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.project.project import Project


class RunSetupAgent:
    def __init__(self, context: StepContext, default_head: str, budget_usd: float) -> None:
        self._context = context
        self._default_head = default_head
        self._allowance = Allowance(min(ALLOWANCE_USD, budget_usd), context.ledger.meter)
        self._replies: list[AgentReply[SetupRecipe]] = []

    async def propose(self, project: Project, inputs: Mapping[str, object], nth_try: int) -> SetupRecipe:
        # The default branch, and never a pull request's: a stranger's text must not reach commands with a network.
        tree = await project.repository.tree(self._default_head)
        request = AgentRequest(ROLE, SetupRecipe, inputs, tree=tree, installable=False, meter=self._allowance)
        # The inputs quote a command's output, which differs each time, so a repeated step goes by the try's number.
        self._replies.append(await ask(self._context, request, known_as=f"try {nth_try}"))
        return self._replies[-1].answer

    async def report(self, progress: str) -> None:
        await self._context.ledger.explain_delay(progress)

    async def finish(self) -> None:
        """Take the last report out of the status comment."""
        if self._replies:
            await self.report("")

    async def forget_answers(self) -> None:
        """Make `/resume` ask afresh."""
        await discard(self._context, self._replies)
