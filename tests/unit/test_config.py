import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from bot.cli.config.reference import PAGE, SCHEMA_FILE, reference_page, schema_text
from stages.toolkit.config.load import InvalidConfig, load_config, parse_config
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.repository import Repository
from tests.support.repos import commit_files

ROOT = Path(__file__).parents[2]
CLEAN = """\
mode = "afk"
stop_after = ["test_plan"]
spec_dir = "docs/specs"

[env]
Port = "8080"
DEBUG = "true"

[[rules]]
prose = "Keep it simple."
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('mode = "afk"', 'Mode = " AFK"').replace("[env]", "[ENV]"),
        CLEAN.replace('stop_after = ["test_plan"]', 'stop-after = "Test plan"'),
        CLEAN.replace('"8080"', "8080").replace('"true"', "true"),
        CLEAN.replace('"docs/specs"', r"'.\docs\specs\'"),
        CLEAN.replace("[[rules]]", "[rules]"),
    ],
)
def test_a_file_as_people_write_it_reads_like_a_clean_one(text):
    assert parse_config(text) == parse_config(CLEAN)
    assert parse_config(text).env == {"Port": "8080", "DEBUG": "true"}


@pytest.mark.parametrize(
    "text, words",
    [
        (
            '\nmode = "gatd"',
            "line 2: mode: 'gatd' is not one of hold, hitl, gated, intelligent, afk. Did you mean gated?",
        ),
        ('[commands]\n# tset\ntset = "x"', "line 3: commands.tset: there is no such setting. Did you mean test?"),
        ('[commands]\nmode = "afk"', "line 2: commands.mode: this setting belongs at the top"),
        ('stop_after = ["plan", "review"]', "Did you mean code_review?"),
        ('mode = "afk"\nMODE = "hold"', "mode and MODE are the same setting"),
        ('branch = "arcus/{issue}"', "must hold {issue} and {n}"),
        ('branch = "{issue}-{n}-{title}"', "no other braces"),
        ('branch = "a..b/{issue}-{n}"', "git does not accept"),
        ('spec_dir = "../specs"', "inside the repository"),
        ('spec_dir = "/specs"', "inside the repository"),
        ('spec_dir = ".git/hooks"', "outside .git"),
        (
            'rigor = "Light"\nnorth_star_critical = true',
            'line 2: north_star_critical = true cannot go with rigor = "light"',
        ),
        ("budget_usd = nan", "budget_usd"),
        ('[[rules]]\nprose = "a"\n[[rules]]\nforbid = "("', "line 4: rules.forbid: '(' is not a regular expression"),
        ('[[rules]]\nname = "a"', "a rule needs one of"),
        ('[env]\n"A B" = 1', "line 2: env.A B"),
        ("mode = \u201cafk\u201d", "straight quotes"),
        ('mode\u00a0= "afk"', "U+00A0"),
        (
            '[env]\nA = "1"\nmode = "hold"',
            "line 3: env.mode: under [env] this is a variable, and the setting belongs at",
        ),
        ('[env]\nstop-after = ["plan"]', "belongs at the top"),
        ('[env]\ntest = "pytest"', "belongs under [commands]"),
        ('[[rules]]\nprose = "a"\n[[rules]]\nforbid = "\\bprint\\b"', "line 4: rules.forbid: \\b is read as a control"),
        ('[commands]\ntest = "grep \\bx"', "single quotes"),
        ('[verify]\ntest_paths = ["a", "src\\tests"]', "line 2: verify.test_paths: \\t is read"),
        ('[[rules]]\nforbid = "\\d+"', "single quotes"),
        (
            "[env]\nPYTHON = 3.10 # new",
            'line 2: env.PYTHON: TOML reads 3.10 as the number 3.1. Put it in quotes: PYTHON = "3.10"',
        ),
        ("env = { A = 1, UMASK = 0o22 }", 'UMASK = "0o22"'),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(text, words):
    with pytest.raises(InvalidConfig) as fault:
        parse_config(text)
    assert str(fault.value).startswith(CONFIG_PATH)
    assert words in str(fault.value)


def test_what_only_resembles_a_mistake_is_accepted():
    text = '[env]\nMODE = "test"\n"base" = "a"\nRATIO = 0.5\nN = -1\npaths_of = "a\\tb"\n[[rules]]\nforbid = \'\\bx\''
    assert parse_config(text).env == {"MODE": "test", "base": "a", "RATIO": "0.5", "N": "-1", "paths_of": "a\tb"}


def test_a_run_that_began_with_a_likely_mistake_goes_on():
    assert parse_config("[env]\nPYTHON = 3.10", already_accepted=True).env == {"PYTHON": "3.1"}


@settings(derandomize=True, max_examples=300)
@given(st.sampled_from(sorted(RepoConfig.model_fields)), st.text("[]{}\"'=.,1a \n\\", max_size=12))
def test_any_text_gives_a_configuration_or_a_named_fault(key, value):
    with suppress(InvalidConfig):
        assert isinstance(parse_config(f"{key} = {value}"), RepoConfig)


async def test_it_is_read_from_a_commit(tmp_path):
    repository = await Repository.open(tmp_path / "repository")
    without = await commit_files(repository, {"a": ""})
    assert await load_config(repository, without) == RepoConfig()
    assert (await load_config(repository, await commit_files(repository, {CONFIG_PATH: CLEAN}, without))).mode == "afk"


def test_the_schema_and_the_reference_are_those_of_the_models():
    page, advice = (ROOT / PAGE).read_text(), "run `python -m bot.cli.config.reference`"
    assert (ROOT / SCHEMA_FILE).read_text() == schema_text(), advice
    assert page == reference_page(page), advice


def test_the_published_schema_accepts_and_refuses_what_arcus_does():
    schema = json.loads((ROOT / SCHEMA_FILE).read_text())
    Draft202012Validator.check_schema(schema)
    example = re.search(r"(?s)```toml\n(.*?)```", (ROOT / PAGE).read_text())[1]
    for good in (example, CLEAN, 'stop_after = "plan"\n[env]\nPORT = 80\nCI = true'):
        parse_config(good)
        Draft202012Validator(schema).validate(tomllib.loads(good))
    for bad in ('mode = "gatd"', "budget_usd = 0", "[commands]\ntset = 'x'", "[[rules]]\nforbid = 3", "modes = 1"):
        assert not Draft202012Validator(schema).is_valid(tomllib.loads(bad))
        with pytest.raises(InvalidConfig):
            parse_config(bad)
