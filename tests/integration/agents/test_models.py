import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.agents.interface import Tier
from stages.toolkit.agents.models import NoModel, choose_models


def names(**environ):
    return {tier: str(model) for tier, model in choose_models(environ).tiers.items()}


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_one_key_is_enough(provider):
    chosen = names(**{f"{provider.upper()}_API_KEY": "k"})
    assert {name.split(":")[0] for name in chosen.values()} == {provider}
    assert len({chosen[Tier.LIGHT], chosen[Tier.MEDIUM], chosen[Tier.HEAVY]}) == 3


def test_reviews_go_to_a_second_provider():
    chosen = names(ANTHROPIC_API_KEY="a", OPENAI_API_KEY="o")
    assert [tier for tier, name in chosen.items() if name.startswith("openai:")] == [Tier.REVIEW]


def test_a_tier_overrides_the_model_which_overrides_the_defaults():
    chosen = names(ANTHROPIC_API_KEY="a", OPENAI_API_KEY="o", ARCUS_MODEL="anthropic:x", ARCUS_MODEL_LIGHT="openai:y")
    assert list(chosen.values()) == ["openai:y", "anthropic:x", "anthropic:x", "anthropic:x"]


def test_a_local_server_needs_no_key_and_settings_may_be_untidy():
    chosen = names(ARCUS_MODEL=" OpenAI-Chat: qwen3:32B\r\n", OPENAI_BASE_URL="http://localhost/v1", OPENAI_API_KEY="")
    assert set(chosen.values()) == {"openai-chat:qwen3:32B"}


@pytest.mark.parametrize(
    ("environ", "named"),
    [
        ({}, "Set ANTHROPIC_API_KEY or OPENAI_API_KEY"),
        ({"ANTHROPIC_API_KEY": " "}, "No model is configured"),
        ({"ARCUS_MODEL": "anthropic:x", "OPENAI_API_KEY": "k"}, "Set ANTHROPIC_API_KEY"),
        ({"ARCUS_MODEL": "gpt-5"}, "ARCUS_MODEL must be"),
        ({"ARCUS_MODEL_HEAVY": "google:gemini", "OPENAI_API_KEY": "k"}, "ARCUS_MODEL_HEAVY must be"),
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "localhost:8000"}, "OPENAI_BASE_URL must be a whole address"),
        ({"OPENAI_API_KEY": "“sk-pasted”"}, "Copy the key again"),
    ],
)
def test_what_is_wrong_is_named(environ, named):
    with pytest.raises(NoModel, match=named):
        choose_models(environ)


def test_a_choice_does_not_print_its_key():
    assert "sk-secret" not in repr(choose_models({"OPENAI_API_KEY": "sk-secret"}))


@settings(derandomize=True, max_examples=50)
@given(st.sampled_from(["anthropic", "openai", "openai-chat"]), st.text().filter(str.strip))
def test_any_model_name_is_kept(protocol, name):
    chosen = names(ARCUS_MODEL=f"{protocol}:{name}", ANTHROPIC_API_KEY="a", OPENAI_API_KEY="o")
    assert chosen[Tier.HEAVY] == f"{protocol}:{name.strip()}"


@pytest.fixture
def installed(tmp_path):
    for name in ("claude", "codex"):
        (tmp_path / name).touch(0o755)
    return {"PATH": str(tmp_path), "ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}


def test_a_back_end_is_chosen_by_tier_and_brings_its_own_providers_models(installed):
    wanted = {"ARCUS_AGENT": " Claude_Code\r\n", "ARCUS_AGENT_LIGHT": "Built-in", "ARCUS_AGENT_HEAVY": "codex"}
    agent = ConfiguredAgent(installed | wanted)
    assert [re.sub(r":\S+", "", agent.model_for(tier)) for tier in Tier] == [
        "anthropic",
        "anthropic in Claude Code",
        "openai in Codex",
        "anthropic in Claude Code",
    ]


@pytest.mark.parametrize(
    ("environ", "named"),
    [
        ({"ARCUS_AGENT_REVIEW": "aider"}, "ARCUS_AGENT_REVIEW is 'aider'. It must be builtin, claude-code or codex"),
        ({"ARCUS_AGENT": "codex", "PATH": ""}, "npm install -g @openai/codex"),
        ({"ARCUS_AGENT": "codex", "OPENAI_API_KEY": ""}, "Set OPENAI_API_KEY"),
        ({"ARCUS_AGENT": "claude", "ARCUS_MODEL": "openai:x"}, "Set ARCUS_MODEL to anthropic:NAME"),
    ],
)
def test_what_is_wrong_with_a_back_end_is_named(installed, environ, named):
    with pytest.raises(NoModel, match=named):
        choose_models(installed | environ)
