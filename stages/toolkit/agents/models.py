"""Reads from the environment each tier's model and back end, and how its provider is reached."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import HttpUrl, ValidationError

from stages.toolkit.agents.interface import Tier
from stages.toolkit.agents.programs.registry import KINDS, Program, ProgramKind, kind_named, normalized_name
from stages.toolkit.base.secret_shapes import REDACTED, SHORTEST_NAMED_SECRET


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
        return text.replace(self.key, REDACTED) if len(self.key) >= SHORTEST_NAMED_SECRET else text

    def __str__(self) -> str:
        return f"{self.protocol}:{self.name}"


@dataclass(frozen=True)
class ModelChoice:
    tiers: Mapping[Tier, Model]
    programs: Mapping[Tier, Program]  # the other tiers have the built-in agent

    def redact(self, text: str) -> str:
        for model in self.tiers.values():
            text = model.redact(text)
        return text


def choose_models(environ: Mapping[str, str]) -> ModelChoice:
    settings = {name: value.strip() for name, value in environ.items() if value.strip()}
    programs = {tier: program for tier in Tier if (program := _program(tier, settings))}
    kinds = {tier: program.kind for tier, program in programs.items()}
    return ModelChoice({tier: _choose(tier, kinds.get(tier), settings) for tier in Tier}, programs)


def _variable(name: str, tier: Tier, settings: Mapping[str, str]) -> str | None:
    """Return the variable that decides for a tier: `NAME_TIER` if that is set, or else `NAME` if that is."""
    return next((variable for variable in (f"{name}_{tier.name}", name) if variable in settings), None)


def _program(tier: Tier, settings: Mapping[str, str]) -> Program | None:
    variable = _variable("ARCUS_AGENT", tier, settings)
    if variable is None or normalized_name(settings[variable]) == "builtin":
        return None
    if (kind := kind_named(settings[variable])) is None:
        raise NoModel(f"{variable} is {settings[variable]!r}. It must be builtin, {' or '.join(KINDS)}.")
    if program := Program.find(kind, settings.get("PATH", "")):
        return program
    raise NoModel(
        f"{variable} asks for {kind.title}, and `{kind.command}` is not on the PATH. "
        f"Install it with `npm install -g {kind.package}`, or unset {variable}."
    )


def _choose(tier: Tier, kind: ProgramKind | None, settings: Mapping[str, str]) -> Model:
    if variable := _variable("ARCUS_MODEL", tier, settings):
        protocol, name = _parse(variable, settings[variable])
        if kind and protocol != kind.protocol:
            raise NoModel(
                f"{kind.title} plays the {tier} tier, and cannot use {protocol}:{name}. "
                f"Set {variable} to {kind.protocol}:NAME, or ARCUS_AGENT_{tier.name} to builtin."
            )
        return _model(protocol, name, settings)
    protocol = kind.protocol if kind else _protocol_with_a_key(tier, settings)
    return _model(protocol, DEFAULT_MODELS[protocol][tier], settings)


def _protocol_with_a_key(tier: Tier, settings: Mapping[str, str]) -> str:
    with_key = [protocol for protocol in DEFAULT_MODELS if PROVIDERS[protocol].key_variable in settings]
    if not with_key:
        raise NoModel(
            "No model is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY; or, for an OpenAI-compatible server, "
            "OPENAI_BASE_URL and ARCUS_MODEL=openai-chat:NAME."
        )
    # A second provider's model does not share the builder's blind spots.
    return with_key[-1] if tier is Tier.REVIEW else with_key[0]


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
