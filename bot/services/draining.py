"""Draining: a worker that is told to stop finishes the agent calls that it is paying for, and starts no other."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from stages.framework.engine.outcome import Outcome
from stages.toolkit.agents.interface import Agent, AgentCall, AgentResult, T, Tier


class Drained(Exception):
    """The step was stopped, and every call that it paid for is saved."""


class DrainingAgent:
    """Wraps one step's agent, to know which of its calls are not saved yet."""

    def __init__(self, agent: Agent, stop: asyncio.Event) -> None:
        self._agent, self._stop = agent, stop
        self._unsaved: set[str] = set()
        self._call_ended = asyncio.Event()

    def model_for(self, tier: Tier) -> str:
        return self._agent.model_for(tier)

    async def warm(self) -> None:
        await self._agent.warm()

    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        if self._stop.is_set():
            await asyncio.Future()  # `until_drained` cancels the step
        self._unsaved.add(call.name)
        try:
            return await self._agent.run(call)
        except BaseException:
            self.end_call(call.name)
            raise

    def end_call(self, name: str) -> None:
        """Note that a call has failed, or that its result is saved."""
        self._unsaved.discard(name)
        self._call_ended.set()

    async def until_drained(self, step: Coroutine[Any, Any, Outcome]) -> Outcome:
        """Run the step. Once the worker is stopping and no call is unsaved, cancel it and raise `Drained`."""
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
        while self._unsaved:
            self._call_ended.clear()
            await self._call_ended.wait()
