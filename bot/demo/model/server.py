"""A model that answers from a script, over the providers' own HTTP protocols."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Self
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.base.process.serving import serve_on_loopback
from bot.demo.model.anthropic_messages import AnthropicMessages
from bot.demo.model.cache import PromptCache
from bot.demo.model.catalogue import catalogue_routes
from bot.demo.model.openai_protocols import ChatCompletionsProtocol, ResponsesProtocol
from bot.demo.model.programs import translated
from bot.demo.model.turns import Turn, give_up
from bot.demo.model.wire import BYTES_PER_TOKEN, ParsedRequest, ProviderError, ScriptedReply, WireProtocol, count_turns
from stages.toolkit.agents.interface import CALL_HEADER, Tier
from stages.toolkit.agents.models import DEFAULT_MODELS, PROVIDERS
from stages.toolkit.base.json_object import Json

KEY = "scripted-model-key"
CHAT_MODEL = "gpt-5.4"  # later ones cannot both reason and call tools over Chat Completions


@dataclass(frozen=True)
class ModelRequestRecord:
    call: str
    turn: int  # from 0
    model: str
    body: Json
    size: int


class ScriptedModel:
    """The script is keyed by call name. An exact key wins, then the `*` pattern that spells out the most."""

    def __init__(self, script: dict[str, list[Turn]] | None = None, *, latency: float = 0) -> None:
        self.script = {} if script is None else script
        self.latency = latency
        self.name_of: Callable[[str], str] = str  # an issue's name in the script, where its number cannot be known
        self.context_tokens = 1_000_000
        self.url = ""  # set by `serving`, or by whoever mounts the app
        self.requests: list[ModelRequestRecord] = []
        self.unscripted: list[str] = []
        self._cache = PromptCache()
        protocols: dict[str, WireProtocol] = {
            "/v1/messages": AnthropicMessages(),
            "/v1/chat/completions": ChatCompletionsProtocol(),
            "/v1/responses": ResponsesProtocol(),
        }
        routes = [
            Route(path, partial(self._handle, protocol), methods=["POST"]) for path, protocol in protocols.items()
        ]
        self.app = Starlette(routes=[*routes, *catalogue_routes(KEY, CHAT_MODEL)])

    @asynccontextmanager
    async def serving(self, port: int = 0) -> AsyncIterator[Self]:
        async with serve_on_loopback(self.app, port) as self.url:
            yield self

    def environment(self, protocol: str = "anthropic") -> dict[str, str]:
        """The variables with which Arcus uses this model, under real models' names so that a run has a cost."""
        if not self.url:
            raise RuntimeError("The scripted model has no address. Enter serving(), or set url to where it is mounted.")
        provider = PROVIDERS[protocol]
        names = DEFAULT_MODELS.get(protocol) or dict.fromkeys(Tier, CHAT_MODEL)
        return {
            provider.key_variable: KEY,
            provider.url_variable: self.url if protocol == "anthropic" else f"{self.url}/v1",
            **{f"ARCUS_MODEL_{tier.name}": f"{protocol}:{name}" for tier, name in names.items()},
        }

    async def _handle(self, protocol: WireProtocol, request: Request) -> Response:
        try:
            return await self._answer(protocol, request)
        except ProviderError as error:
            return JSONResponse(protocol.error(error), error.status, error.headers)

    async def _answer(self, protocol: WireProtocol, request: Request) -> Response:
        raw = await request.body()
        if protocol.key(request.headers) != KEY:
            raise ProviderError(401, "The API key is not valid.")
        try:
            body = json.loads(raw)
            prompt = protocol.parse(body)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ProviderError(400, f"The request is malformed: {error!r}") from error
        call, number = unquote(request.headers.get(CALL_HEADER, "")), count_turns(prompt.entries)
        self.requests.append(ModelRequestRecord(call, number, prompt.model, body, len(raw)))
        reply_id = str(len(self.requests))
        if (tokens := len(raw) // BYTES_PER_TOKEN) > self.context_tokens:
            too_long = f"prompt is too long: {tokens} tokens > {self.context_tokens} maximum"
            raise ProviderError(400, too_long, code="context_length_exceeded")
        turn = translated(self._turn(call, number), prompt)
        _check_offered(turn, prompt)
        await asyncio.sleep(self.latency)
        if turn.held_until:
            await _until_set_or_gone(turn.held_until, request)
        return protocol.respond(ScriptedReply(reply_id, prompt.model, turn, *self._cache.count(prompt)), body)

    def _turn(self, call: str, number: int) -> Turn:
        """The scripted turn for a call's nth request. Raises a scripted failure that stands before it."""
        issue, slash, rest = call.partition("/")
        name = self.name_of(issue) + slash + rest
        patterns = [key for key in self.script if fnmatchcase(name, key)]
        key = max(patterns, key=lambda key: (key == name, len(key.replace("*", ""))), default=name)
        to_skip = number
        for turn in self.script.get(key, []):
            if turn.failure is None:
                if to_skip == 0:
                    return turn
                to_skip -= 1
            elif to_skip == 0 and turn.failure.served[call] < turn.failure.times:
                turn.failure.served[call] += 1
                failure = turn.failure
                if turn.ending != "whole":
                    return turn
                raise ProviderError(failure.status, failure.message, code=failure.code, headers=failure.headers)
        self.unscripted.append(call)
        return give_up(f"I cannot do this: the script has no turn {number + 1} for {call}.")


def _check_offered(turn: Turn, prompt: ParsedRequest) -> None:
    for call in turn.calls:
        if call.name not in prompt.tools and not call.deliberately_wrong:
            raise ProviderError(
                400, f"The script calls {call.name}, but the request offers only {', '.join(prompt.tools)}."
            )


async def _until_set_or_gone(event: asyncio.Event, request: Request) -> None:
    """Wait for the event, or until the client hangs up. A request left waiting would keep the server from stopping."""
    waits = [asyncio.ensure_future(event.wait()), asyncio.ensure_future(request.receive())]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
