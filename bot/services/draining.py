"""A worker that is told to stop finishes the agent calls that it is paying for, and starts no other."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from stages.framework.engine.outcome import Outcome
from stages.toolkit.agents.interface import Agent, AgentCall, AgentResult, T, Tier


class Drained(Exception):
    """The step was stopped with nothing paid for and unsaved."""


class DrainingAgent:
    """One step's agent. A call counts as open until its result is saved."""

    def __init__(self, agent: Agent, stop: asyncio.Event) -> None:
        self._agent, self._stop = agent, stop
        self._open: set[str] = set()
        self._closed_one = asyncio.Event()

    def model_for(self, tier: Tier) -> str:
        return self._agent.model_for(tier)

    async def warm(self) -> None:
        await self._agent.warm()

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        if self._stop.is_set():
            await asyncio.Future()  # `until_drained` cancels the step
        self._open.add(call.name)
        try:
            return await self._agent.run(call)
        except BaseException:
            self.close(call.name)
            raise

    def close(self, name: str) -> None:
        self._open.discard(name)
        self._closed_one.set()

    async def until_drained(self, step: Coroutine[Any, Any, Outcome]) -> Outcome:
        working, draining = asyncio.create_task(step), asyncio.create_task(self._drain())
        try:
            await asyncio.wait([working, draining], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise Drained
            return working.result()
        finally:
            working.cancel()
            draining.cancel()
            await asyncio.wait([working, draining])

    async def _drain(self) -> None:
        await self._stop.wait()
        while self._open:
            self._closed_one.clear()
            await self._closed_one.wait()
