"""One model at its provider: sending it a request, and what that costs."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

from pydantic_ai import models
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from stages.agents.interface import CALL_HEADER, Usage
from stages.agents.models import Model

ASSUMED_CONTEXT_TOKENS = 128_000
MAX_OUTPUT_TOKENS = 32_000

Close = Callable[[], Awaitable[None]]


class Connection:
    """Making one imports the provider's client and the price list, so do it off the event loop."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._client, self.aclose = _anthropic(model) if model.protocol == "anthropic" else _openai(model)
        self.context_tokens = self._client.context_window or ASSUMED_CONTEXT_TOKENS
        # Models with a small context also refuse a large output limit.
        self._output_tokens = min(MAX_OUTPUT_TOKENS, self.context_tokens // 8)
        self._priced = self._price(RequestUsage()) is not None

    async def request(
        self, call_name: str, messages: list[ModelMessage], parameters: models.ModelRequestParameters
    ) -> ModelResponse:
        settings = ModelSettings(cache=True, extra_headers={CALL_HEADER: quote(call_name)})
        if self._priced:  # the limit makes the estimate a bound; an unknown server knows its own limit best
            settings["max_tokens"] = self._output_tokens
        return await model_request(self._client, messages, model_settings=settings, model_request_parameters=parameters)

    def highest_cost(self, input_tokens: int) -> float:
        """The price if all the input is written to the cache and the output reaches its limit."""
        dearest = RequestUsage(
            input_tokens=input_tokens, cache_write_tokens=input_tokens, output_tokens=self._output_tokens
        )
        return self._price(dearest) or 0

    def usage(self, tokens: RequestUsage, prompt_bytes: int) -> Usage:
        return Usage(
            requests=1,
            input_tokens=tokens.input_tokens,
            output_tokens=tokens.output_tokens,
            cached_tokens=tokens.cache_read_tokens,
            prompt_bytes=prompt_bytes,
            cost_usd=self._price(tokens) or 0,
            priced=self._priced,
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


# The clients' own retries are off: Arcus waits far longer than they do, and says so.
def _anthropic(model: Model) -> tuple[models.Model, Close]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=model.key, base_url=model.base_url, max_retries=0)
    return AnthropicModel(model.name, provider=AnthropicProvider(anthropic_client=client)), client.close


def _openai(model: Model) -> tuple[models.Model, Close]:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=model.key, base_url=model.base_url, max_retries=0)
    provider = OpenAIProvider(openai_client=client)
    if model.protocol == "openai-chat":
        return OpenAIChatModel(model.name, provider=provider), client.close
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(model.name, provider=provider, settings=unstored), client.close
