"""Sends one call's requests for any back end. It keeps the limits and the budget, and waits out outages."""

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

# What a provider adds to a request: its own instructions on tools, and markup around each message.
FRAMING_TOKENS = 1000
ASSUMED_TOKENS_A_SECOND = 50  # of a reply that never arrived

SendOnce = Callable[[], Awaitable[ModelResponse]]


class RequestSender(Generic[T]):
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
        """Await a back end's work within the time limit. Its result or failure gets the usage and the transcript."""
        try:
            answer = await self._within_time_limit(work)
        except AgentFailed as failure:
            failure.usage, failure.transcript = self._usage, self.redact(str(self.transcript))
            raise
        return AgentResult(answer, self._usage, agent, self.redact(str(self.transcript)))

    async def _within_time_limit(self, work: Awaitable[T]) -> T:
        try:
            async with self._deadline:
                return await work
        except TimeoutError:
            if not self._deadline.expired():
                raise
            minutes = self.limits.seconds / 60
            raise LimitReached(f"The agent gave no answer in {minutes:.0f} minutes. {SPLIT_THE_WORK}") from None

    async def send(
        self, estimate: TokenEstimate, request: SendOnce, shrink: Callable[[ModelAPIError], bool]
    ) -> ModelResponse:
        """Send a request until it is answered.

        `shrink` is called with each error. If it made the request smaller it returns True, and there is no wait.
        """
        outage, waited = Outage(self.connection.model, self.limits), False
        while True:
            self.limits.check(self._usage)
            try:
                reply = await self._send_and_charge(estimate, request)
                break
            except ModelAPIError as error:
                if not shrink(error):
                    await self._wait(*outage.next_wait(error))
                    waited = True
        if waited:
            await self._report_wait("")
        if reply.finish_reason == "content_filter":
            self.transcript.add(reply.parts)
            raise ProviderFailed(f"{self.connection.model} refused to go on, by its content filter. {REWORD}")
        return reply

    async def _wait(self, seconds: float, why: str) -> None:
        if not self._deadline.expired():
            self._deadline.reschedule((self._deadline.when() or 0) + seconds)
        while seconds > 0:  # the notice expires, so it is repeated
            await self._report_wait(why)
            await asyncio.sleep(min(seconds, self.limits.longest_wait_seconds))
            seconds -= self.limits.longest_wait_seconds

    async def _report_wait(self, why: str) -> None:
        if self.call.on_wait:
            await self.call.on_wait(why)

    async def _send_and_charge(self, estimate: TokenEstimate, request: SendOnce) -> ModelResponse:
        """Send the request once, with its highest cost reserved from the budget, and charge what it did cost."""
        highest_cost = self.connection.highest_cost(estimate.tokens(bytes_per_token=1) + FRAMING_TOKENS)
        async with self.call.meter.reserve(highest_cost) as charge:
            started = time.monotonic()
            try:
                reply = await request()
            except (asyncio.CancelledError, ModelConnectionError) as error:
                if isinstance(error, asyncio.CancelledError) or error.phase == "read":
                    self._charge(charge, self._assumed_usage(estimate, time.monotonic() - started), estimate)
                raise
            if reply.usage.input_tokens:
                self._charge(charge, reply.usage, estimate)
                estimate.calibrate(reply.usage)
            else:  # a server that reports no usage must not escape the limits
                guess = RequestUsage(input_tokens=estimate.tokens(), output_tokens=size_of([reply]) // BYTES_PER_TOKEN)
                self._charge(charge, guess, estimate)
        if reply.state == "incomplete" and reply.finish_reason is None:
            raise ModelConnectionError(self.connection.model.name, "The reply broke off.")
        return reply

    def _assumed_usage(self, estimate: TokenEstimate, seconds: float) -> RequestUsage:
        """Estimate the usage of a request whose reply never arrived. The provider bills it all the same."""
        return RequestUsage(
            input_tokens=estimate.tokens(),
            cache_read_tokens=estimate.counted_tokens,
            cache_write_tokens=estimate.tokens() - estimate.counted_tokens,
            output_tokens=min(int(seconds * ASSUMED_TOKENS_A_SECOND), self.connection.output_tokens),
        )

    def _charge(self, charge: Charge, tokens: RequestUsage, estimate: TokenEstimate) -> None:
        usage = self.connection.usage(tokens, estimate.size)
        self._usage += usage
        charge(usage)
