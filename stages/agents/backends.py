"""The agent that an environment asks for."""

from collections.abc import Mapping

from stages.agents.builtin import BuiltinAgent
from stages.agents.interface import AgentCall, AgentResult, T, Tier
from stages.agents.limits import Limits
from stages.agents.models import choose_models


class ConfiguredAgent:
    """Gives each call to its tier's back end. Making one is cheap, and raises `NoModel` with what to set."""

    def __init__(self, environ: Mapping[str, str], limits: Limits | None = None) -> None:
        self._choice = choose_models(environ)
        self._builtin = BuiltinAgent(self._choice, limits)

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        return await self._builtin.run(call)

    def model_for(self, tier: Tier) -> str:
        return self._builtin.model_for(tier)

    def redact(self, text: str) -> str:
        """The text without the providers' keys."""
        return self._choice.redact(text)

    async def warm(self) -> None:
        """Load now what the first call would otherwise wait for. Sends nothing."""
        await self._builtin.warm()

    async def aclose(self) -> None:
        await self._builtin.aclose()
