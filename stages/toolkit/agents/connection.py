"""Sends requests to one model at its provider, and prices them."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic_ai import models
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from stages.toolkit.agents.interface import CALL_HEADER, Usage
from stages.toolkit.agents.models import Model

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI

ASSUMED_CONTEXT_TOKENS = 128_000
MAX_OUTPUT_TOKENS = 32_000
# OpenAI's replies come whole. The client's ten minutes would drop a long one that is paid for, and ask for it again.
WHOLE_REPLY_SECONDS = 30 * 60
CONNECT_SECONDS = 10


class Connection:
    """Making one imports the provider's client and the price list, so do it off the event loop."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.sdk: AsyncAnthropic | AsyncOpenAI
        self._client, self.sdk = _anthropic(model) if model.protocol == "anthropic" else _openai(model)
        self.context_tokens = self._client.context_window or ASSUMED_CONTEXT_TOKENS
        # Models with a small context also refuse a large output limit.
        self.output_tokens = min(MAX_OUTPUT_TOKENS, self.context_tokens // 8)
        self.priced = self._price(RequestUsage()) is not None

    async def request(
        self, call_name: str, messages: list[ModelMessage], parameters: models.ModelRequestParameters
    ) -> ModelResponse:
        settings = ModelSettings(cache=True, extra_headers=call_header(call_name))
        if self.priced:  # the limit makes the estimate a bound; an unknown server knows its own limit best
            settings["max_tokens"] = self.output_tokens
        return await model_request(self._client, messages, model_settings=settings, model_request_parameters=parameters)

    def highest_cost(self, input_tokens: int) -> float:
        """Return the price if all the input is written to the cache and the output reaches its limit."""
        worst_case = RequestUsage(
            input_tokens=input_tokens, cache_write_tokens=input_tokens, output_tokens=self.output_tokens
        )
        return self._price(worst_case) or 0

    def usage(self, tokens: RequestUsage, prompt_bytes: int) -> Usage:
        return Usage(
            requests=1,
            input_tokens=tokens.input_tokens,
            output_tokens=tokens.output_tokens,
            cached_tokens=tokens.cache_read_tokens,
            prompt_bytes=prompt_bytes,
            cost_usd=self._price(tokens) or 0,
            priced=self.priced,
        )

    def _price(self, tokens: RequestUsage) -> float | None:
        response = ModelResponse(
            parts=[],
            usage=tokens,
            model_name=self.model.name,
            provider_name=self._client.system,
            provider_url=self.model.base_url,
        )
        try:
            return float(response.cost().total_price)
        except LookupError:
            return None


def call_header(call_name: str) -> dict[str, str]:
    """Name the call in a header, by which the scripted model chooses its reply."""
    return {CALL_HEADER: quote(call_name)}


# The clients' own retries are off: Arcus waits far longer than they do, and says so.
def _anthropic(model: Model) -> tuple[models.Model, "AsyncAnthropic"]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=model.key, base_url=model.base_url, max_retries=0)
    return AnthropicModel(model.name, provider=AnthropicProvider(anthropic_client=client)), client


def _openai(model: Model) -> tuple[models.Model, "AsyncOpenAI"]:
    from openai import AsyncOpenAI, Timeout
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    timeout = Timeout(WHOLE_REPLY_SECONDS, connect=CONNECT_SECONDS)
    client = AsyncOpenAI(api_key=model.key, base_url=model.base_url, max_retries=0, timeout=timeout)
    provider = OpenAIProvider(openai_client=client)
    if model.protocol == "openai-chat":
        return OpenAIChatModel(model.name, provider=provider), client
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(model.name, provider=provider, settings=unstored), client
