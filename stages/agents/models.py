"""Which model plays each tier, and how its provider is reached."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import HttpUrl, ValidationError

from stages.agents.interface import Tier

# Local servers take placeholders such as "none", which would be blanked all over a transcript.
SHORTEST_REAL_KEY = 12


class NoModel(Exception):
    """The environment names no usable model. The text says what to set."""


@dataclass(frozen=True)
class Provider:
    key_variable: str
    url_variable: str
    default_url: str


ANTHROPIC = Provider("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com")
OPENAI = Provider("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1")
PROVIDERS = {"anthropic": ANTHROPIC, "openai": OPENAI, "openai-chat": OPENAI}

DEFAULT_MODELS = {
    "anthropic": {
        Tier.LIGHT: "claude-haiku-5-5",
        Tier.MEDIUM: "claude-sonnet-5-6",
        Tier.HEAVY: "claude-opus-5-6",
        Tier.REVIEW: "claude-opus-5-6",
    },
    "openai": {
        Tier.LIGHT: "gpt-6-luna",
        Tier.MEDIUM: "gpt-6.2-sol",
        Tier.HEAVY: "gpt-6.3-astra",
        Tier.REVIEW: "gpt-6.2-sol",
    },
}


@dataclass(frozen=True)
class Model:
    protocol: str
    name: str
    base_url: str = field(repr=False)
    key: str = field(repr=False)

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.protocol]

    def redact(self, text: str) -> str:
        return text.replace(self.key, "[redacted]") if len(self.key) >= SHORTEST_REAL_KEY else text

    def __str__(self) -> str:
        return f"{self.protocol}:{self.name}"


@dataclass(frozen=True)
class ModelChoice:
    tiers: Mapping[Tier, Model]

    def redact(self, text: str) -> str:
        for model in self.tiers.values():
            text = model.redact(text)
        return text


def choose_models(environ: Mapping[str, str]) -> ModelChoice:
    settings = {name: value.strip() for name, value in environ.items() if value.strip()}
    return ModelChoice({tier: _choose(tier, settings) for tier in Tier})


def _choose(tier: Tier, settings: Mapping[str, str]) -> Model:
    for variable in (f"ARCUS_MODEL_{tier.name}", "ARCUS_MODEL"):
        if variable in settings:
            return _model(*_parse(variable, settings[variable]), settings)
    with_key = [protocol for protocol in DEFAULT_MODELS if PROVIDERS[protocol].key_variable in settings]
    if not with_key:
        raise NoModel(
            "No model is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY; or, for an OpenAI-compatible server, "
            "OPENAI_BASE_URL and ARCUS_MODEL=openai-chat:NAME."
        )
    # A second provider's model does not share the builder's blind spots.
    protocol = with_key[-1] if tier is Tier.REVIEW else with_key[0]
    return _model(protocol, DEFAULT_MODELS[protocol][tier], settings)


def _parse(variable: str, value: str) -> tuple[str, str]:
    prefix, _, name = value.partition(":")
    protocol = prefix.strip().lower()
    if protocol not in PROVIDERS or not name.strip():
        raise NoModel(
            f"{variable} must be anthropic:NAME, openai:NAME or openai-chat:NAME. "
            "Any other provider is reached as openai-chat:NAME, with its address in OPENAI_BASE_URL."
        )
    return protocol, name.strip()


def _model(protocol: str, name: str, settings: Mapping[str, str]) -> Model:
    provider = PROVIDERS[protocol]
    base_url = settings.get(provider.url_variable, provider.default_url)
    try:
        HttpUrl(base_url)
    except ValidationError:
        raise NoModel(f"{provider.url_variable} must be a whole address, such as {provider.default_url}.") from None
    if provider.key_variable not in settings and base_url == provider.default_url:
        raise NoModel(f"{protocol}:{name} needs a key. Set {provider.key_variable}.")
    key = settings.get(provider.key_variable, "none")  # a local server needs none, but the clients insist
    if not (key.isascii() and key.isprintable()):
        raise NoModel(f"{provider.key_variable} holds a character that no key has. Copy the key again.")
    return Model(protocol, name, base_url, key)
