"""Gives each call to the back end that the environment chooses: the built-in agent, Claude Code or Codex.

Importing pydantic-ai takes seconds, so the modules that need it are imported on first use.
"""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from stages.toolkit.agents.interface import Access, AgentCall, AgentResult, T, Tier
from stages.toolkit.agents.limits import CallLimits
from stages.toolkit.agents.models import Model, choose_models

if TYPE_CHECKING:
    from stages.toolkit.agents.connection import Connection


class ConfiguredAgent:
    """The `Agent` that Arcus runs with. Making one is cheap, and may raise `NoModel`, which says what to set."""

    def __init__(self, environ: Mapping[str, str], limits: CallLimits | None = None) -> None:
        self._choice = choose_models(environ)
        self._limits = limits or CallLimits()
        self._connections: dict[Model, Connection] = {}
        self._connecting = asyncio.Lock()

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        connection = await self._connection(call.tier)
        from stages.toolkit.agents.builtin_loop import BuiltinAgentLoop
        from stages.toolkit.agents.sender import RequestSender

        sender = RequestSender(call, connection, self._limits, self.redact)
        program = self._choice.programs.get(call.tier)
        if program is None or call.access is Access.NONE:  # without tools, a program would add only its long prompt
            return await sender.account_for(BuiltinAgentLoop(sender).answer(), str(connection.model))
        from stages.toolkit.agents.programs.headless import HeadlessRun

        return await sender.account_for(HeadlessRun(program, sender).answer(), self.model_for(call.tier))

    def model_for(self, tier: Tier) -> str:
        model, program = self._choice.tiers[tier], self._choice.programs.get(tier)
        return f"{model} in {program.kind.title}" if program else str(model)

    def redact(self, text: str) -> str:
        """Return the text without the providers' keys."""
        return self._choice.redact(text)

    async def warm(self) -> None:
        """Load now what the first call would otherwise wait for. Sends nothing."""
        for tier in Tier:
            await self._connection(tier)

    async def aclose(self) -> None:
        while self._connections:
            await self._connections.popitem()[1].sdk.close()

    async def _connection(self, tier: Tier) -> "Connection":
        model = self._choice.tiers[tier]
        async with self._connecting:
            if model not in self._connections:
                self._connections[model] = await asyncio.to_thread(_connect, model)
        return self._connections[model]


def _connect(model: Model) -> "Connection":
    from stages.toolkit.agents.connection import Connection

    return Connection(model)
