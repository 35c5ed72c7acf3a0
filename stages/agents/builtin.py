"""The default back end. pydantic-ai takes seconds and much memory to import, so it loads on first use."""

import asyncio
from typing import TYPE_CHECKING

from stages.agents.interface import AgentCall, AgentResult, T, Tier
from stages.agents.limits import Limits
from stages.agents.models import Model, ModelChoice

if TYPE_CHECKING:
    from stages.agents.connection import Connection


class BuiltinAgent:
    def __init__(self, choice: ModelChoice, limits: Limits | None = None) -> None:
        self._choice = choice
        self._limits = limits or Limits()
        self._connections: dict[Model, Connection] = {}
        self._connecting = asyncio.Lock()

    def model_for(self, tier: Tier) -> str:
        return str(self._choice.tiers[tier])

    async def warm(self) -> None:
        """Load now what the first call would otherwise wait for. Sends nothing."""
        for tier in Tier:
            await self._connection(tier)

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        connection = await self._connection(call.tier)
        from stages.agents.conversation import Conversation

        return await Conversation(call, connection, self._limits, self._choice.redact).run()

    async def aclose(self) -> None:
        while self._connections:
            await self._connections.popitem()[1].aclose()

    async def _connection(self, tier: Tier) -> "Connection":
        model = self._choice.tiers[tier]
        async with self._connecting:
            if model not in self._connections:
                self._connections[model] = await asyncio.to_thread(_connect, model)
        return self._connections[model]


def _connect(model: Model) -> "Connection":
    from stages.agents.connection import Connection

    return Connection(model)
