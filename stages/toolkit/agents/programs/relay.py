"""The server through which an agent program in the sandbox reaches its model.

The program shows a dummy key. The relay sends each request on with the real key, within the call's limits and budget.
"""

import asyncio
import json
import secrets
from contextlib import closing, suppress
from typing import Any

import h11
from pydantic_ai.exceptions import ModelAPIError, ModelEmptyResponseError
from pydantic_ai.messages import ModelResponse

from stages.toolkit.agents.connection import call_header
from stages.toolkit.agents.outages import is_about_the_request, is_too_large, may_be_about_images
from stages.toolkit.agents.programs.driver import KEY_VARIABLE, URL_VARIABLE
from stages.toolkit.agents.programs.provider_errors import error_fields
from stages.toolkit.agents.programs.screening import NotAllowed, drop_images, screened, text_size
from stages.toolkit.agents.programs.streams import HttpResponse, StreamingApi
from stages.toolkit.agents.sender import RequestSender
from stages.toolkit.agents.token_estimate import TokenEstimate
from stages.toolkit.base.json_object import Json
from stages.toolkit.sandbox.outside_server import OutsideServer

MAX_REQUEST_BYTES = 32 << 20  # the most that Anthropic takes


class _ErrorResponse(Exception):
    """Answers the program with an error. It may go on, without a refused feature or with a compacted history."""

    def __init__(self, response: HttpResponse) -> None:
        self.response = response


class Relay(OutsideServer):
    def __init__(self, sender: RequestSender[Any], api: StreamingApi) -> None:
        self.replies: list[ModelResponse] = []
        self.rejection: ModelAPIError | None = None  # of the latest request
        self.tokens_that_fitted: int | None = None  # after an overflow, the tokens of the last request that fitted
        self._sender = sender
        self._api = api
        self._key = f"dummy-{secrets.token_hex(16)}"
        self._estimate = TokenEstimate()
        self._refuses_images = False
        self._transcribed_replies = 0  # the replies whose tools' results are in the transcript
        self._one_at_a_time = asyncio.Lock()
        self._requests: asyncio.Queue[tuple[Json, dict[str, str], asyncio.Future[HttpResponse]]] = asyncio.Queue()

    def environment(self, port: int) -> dict[str, str]:
        return {URL_VARIABLE: f"http://127.0.0.1:{port}", KEY_VARIABLE: self._key}

    async def work(self) -> None:
        """Send queued requests until cancelled. An error that ends the call is raised here, where it is awaited."""
        while True:
            body, headers, response = await self._requests.get()
            if response.done():  # left by a program that has ended
                continue
            try:
                outcome = await self._exchange(body, headers)
            except _ErrorResponse as error:
                outcome = error.response
            if not response.done():
                response.set_result(outcome)

    async def _handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        with closing(writer), suppress(OSError, h11.ProtocolError):
            try:
                headers = self._admit(await _next_event(http, reader))
                async with self._one_at_a_time:  # which also bounds the memory that bodies take
                    response = await self._answer(headers, await _read_body(http, reader))
            except _ErrorResponse as error:
                response = error.response
                while http.their_state is h11.SEND_BODY:  # closing on unread bytes would lose the response
                    await _next_event(http, reader)
            size = str(len(response.content))
            fields = [("content-type", response.media_type), ("content-length", size), ("connection", "close")]
            head = h11.Response(status_code=response.status, headers=fields)
            for event in (head, h11.Data(response.content), h11.EndOfMessage()):
                writer.write(http.send(event))
            await writer.drain()

    def _admit(self, request: object) -> dict[str, str]:
        """Check a request's key, method and path, and return its headers."""
        if not isinstance(request, h11.Request):
            raise ConnectionError("The program hung up.")
        headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
        offered = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(offered.encode(), self._key.encode()):
            raise _ErrorResponse(HttpResponse.error(401, "That is not this call's key."))
        if (request.method, request.target.partition(b"?")[0]) != (b"POST", self._api.path.encode()):
            raise _ErrorResponse(HttpResponse.error(404, f"Arcus passes on only POST {self._api.path}."))
        return headers

    async def _answer(self, headers: dict[str, str], raw: bytearray) -> HttpResponse:
        try:
            body = screened(json.loads(raw))
            results = self._api.results(body)
            self._restrict(body)
            self._estimate.resize(text_size(body))
        except (NotAllowed, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise _ErrorResponse(HttpResponse.error(400, f"The request was not passed on. {error}")) from None
        if self._transcribed_replies < len(self.replies):
            self._transcribed_replies = len(self.replies)
            self._sender.transcript.add(results)
        prefixes = self._api.passed_headers
        passed = {name: value for name, value in headers.items() if name.startswith(prefixes) and value.isascii()}
        response: asyncio.Future[HttpResponse] = asyncio.get_running_loop().create_future()
        self._requests.put_nowait((body, passed | call_header(self._sender.call.name), response))
        return await response

    def _restrict(self, body: Json) -> None:
        """Hold a request to the call's own model, and to the length of reply that the budget has reserved."""
        connection, limit = self._sender.connection, self._api.output_limit
        if body.get("stream") is not True:
            raise NotAllowed("It must ask for a stream.")
        body["model"] = connection.model.name
        if connection.priced:
            body[limit] = min(body.get(limit) or connection.output_tokens, connection.output_tokens)

    async def _exchange(self, body: Json, headers: dict[str, str]) -> HttpResponse:
        events: list[Json] = []
        without_images = self._refuses_images and drop_images(body)

        async def request() -> ModelResponse:
            events[:] = await self._api.events(self._sender.connection, body, headers)
            if not events:
                raise ModelEmptyResponseError(self._sender.connection.model.name, "The stream held no event.")
            return self._api.reply(events)

        def shrink(error: ModelAPIError) -> bool:
            nonlocal without_images
            if not is_too_large(error) and may_be_about_images(error) and drop_images(body):
                without_images = True
                return True
            if is_too_large(error) or is_about_the_request(error):
                self.rejection = error
                raise _ErrorResponse(self._response_for(error))
            return False

        reply = await self._sender.send(self._estimate, request, shrink)
        self._refuses_images |= without_images  # only now is it known that they were the cause
        self.rejection = None
        self.replies.append(reply)
        self._sender.transcript.add(reply.parts)
        return HttpResponse.stream(events)

    def _response_for(self, error: ModelAPIError) -> HttpResponse:
        """Turn a provider's rejection into the response that the program gets."""
        message = self._sender.redact(str(error_fields(error.body).get("message") or error))
        if is_too_large(error):
            self.tokens_that_fitted = self.replies[-1].usage.input_tokens if self.replies else None
            return self._api.overflow(message)
        return HttpResponse.error(400, message, code=error.provider_error_code)


async def _next_event(http: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(await reader.read(1 << 16))
    return event


async def _read_body(http: h11.Connection, reader: asyncio.StreamReader) -> bytearray:
    body = bytearray()
    while isinstance(event := await _next_event(http, reader), h11.Data):
        body += event.data
        if len(body) > MAX_REQUEST_BYTES:
            raise _ErrorResponse(HttpResponse.error(413, f"The request is over {MAX_REQUEST_BYTES >> 20} MB."))
    return body
