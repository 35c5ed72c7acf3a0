"""Sends one call's requests, whichever back end makes them: within its limits and the budget, and through outages."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic

from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from stages.toolkit.agents.connection import Connection
from stages.toolkit.agents.history import size_of
from stages.toolkit.agents.interface import (
    AgentCall,
    AgentFailed,
    AgentResult,
    Charge,
    LimitReached,
    ProviderFailed,
    T,
    Usage,
)
from stages.toolkit.agents.limits import SPLIT_THE_WORK, CallLimits
from stages.toolkit.agents.outages import REWORD, Outage
from stages.toolkit.agents.token_estimate import BYTES_PER_TOKEN, TokenEstimate
from stages.toolkit.agents.transcript import Transcript

# What a provider adds around the text: its own words on tools, and the frame of each message.
FRAMING_TOKENS = 1000
ASSUMED_TOKENS_A_SECOND = 50  # of a reply that never arrived

Request = Callable[[], Awaitable[ModelResponse]]


class Sender(Generic[T]):
    def __init__(
        self, call: AgentCall[T], connection: Connection, limits: CallLimits, redact: Callable[[str], str]
    ) -> None:
        self.call = call
        self.connection = connection
        self.limits = limits
        self.redact = redact
        self.prompt = call.prompt.encode(errors="replace").decode()  # it may quote a file name that is not UTF-8
        self.transcript = Transcript(call.instructions)
        self._usage = Usage()
        self._deadline = asyncio.timeout(limits.seconds)

    async def account_for(self, work: Awaitable[T], agent: str) -> AgentResult[T]:
        """Await a back end's work in the call's time. However it ends, that comes with the cost and the transcript."""
        try:
            answer = await self._in_time(work)
        except AgentFailed as failure:
            failure.usage, failure.transcript = self._usage, self.redact(str(self.transcript))
            raise
        return AgentResult(answer, self._usage, agent, self.redact(str(self.transcript)))

    async def _in_time(self, work: Awaitable[T]) -> T:
        try:
            async with self._deadline:
                return await work
        except TimeoutError:
            if not self._deadline.expired():
                raise
            minutes = self.limits.seconds / 60
            raise LimitReached(f"The agent gave no answer in {minutes:.0f} minutes. {SPLIT_THE_WORK}") from None

    async def send(
        self, gauge: TokenEstimate, request: Request, lighten: Callable[[ModelAPIError], bool]
    ) -> ModelResponse:
        """`lighten` may change the request after an error, and then says so: it is sent again at once."""
        outage, waited = Outage(self.connection.model, self.limits), False
        while True:
            self.limits.check(self._usage)
            try:
                reply = await self._metered(gauge, request)
                break
            except ModelAPIError as error:
                if not lighten(error):
                    await self._wait(*outage.next_wait(error))
                    waited = True
        if waited:
            await self._tell("")
        if reply.finish_reason == "content_filter":
            self.transcript.add(reply.parts)
            raise ProviderFailed(f"{self.connection.model} refused to go on, by its content filter. {REWORD}")
        return reply

    async def _wait(self, seconds: float, why: str) -> None:
        if not self._deadline.expired():
            self._deadline.reschedule((self._deadline.when() or 0) + seconds)
        while seconds > 0:  # said again each minute, as a notice lapses
            await self._tell(why)
            await asyncio.sleep(min(seconds, self.limits.longest_wait_seconds))
            seconds -= self.limits.longest_wait_seconds

    async def _tell(self, why: str) -> None:
        if self.call.on_wait:
            await self.call.on_wait(why)

    async def _metered(self, gauge: TokenEstimate, request: Request) -> ModelResponse:
        estimate = self.connection.highest_cost(gauge.tokens(bytes_per_token=1) + FRAMING_TOKENS)
        async with self.call.meter.reserve(estimate) as charge:
            started = time.monotonic()
            try:
                reply = await request()
            except (asyncio.CancelledError, ModelConnectionError) as error:
                if isinstance(error, asyncio.CancelledError) or error.phase == "read":
                    self._charge(charge, self._unreported(gauge, time.monotonic() - started), gauge)
                raise
            if reply.usage.input_tokens:
                self._charge(charge, reply.usage, gauge)
                gauge.calibrate(reply.usage)
            else:  # a server that reports no usage must not escape the limits
                guess = RequestUsage(input_tokens=gauge.tokens(), output_tokens=size_of([reply]) // BYTES_PER_TOKEN)
                self._charge(charge, guess, gauge)
        if reply.state == "incomplete" and reply.finish_reason is None:
            raise ModelConnectionError(self.connection.model.name, "The reply broke off.")
        return reply

    def _unreported(self, gauge: TokenEstimate, seconds: float) -> RequestUsage:
        """A provider bills a request that it has begun on, though its count never arrives."""
        return RequestUsage(
            input_tokens=gauge.tokens(),
            cache_read_tokens=gauge.counted_tokens,
            cache_write_tokens=gauge.tokens() - gauge.counted_tokens,
            output_tokens=min(int(seconds * ASSUMED_TOKENS_A_SECOND), self.connection.output_tokens),
        )

    def _charge(self, charge: Charge, tokens: RequestUsage, gauge: TokenEstimate) -> None:
        usage = self.connection.usage(tokens, gauge.size)
        self._usage += usage
        charge(usage)
