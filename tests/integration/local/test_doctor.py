"""`arcus doctor`, against the stand-in GitHub and the scripted model."""

import pytest

from bot.cli.doctor.model import check_models
from bot.cli.doctor.repository import full_name
from bot.cli.doctor.results import Health
from bot.demo.github.server import StandInGitHub
from bot.demo.shop import service_settings
from stages.toolkit.config.schema import CONFIG_PATH
from tests.support import calc
from tests.support.laptop import arcus, commit, environment, git


@pytest.fixture
async def github(tmp_path):
    github = StandInGitHub(tmp_path / "github")
    async with github.serving():
        yield github


async def test_a_sound_installation_passes_and_nothing_is_spent_or_left(github, env, model, tmp_path):
    repository = await github.add_repository("acme/calc", calc.FILES)
    done = await arcus(tmp_path, env | service_settings(github, tmp_path), "doctor", "ACME/calc")
    assert done.status == 0 and done.says("Faults: 0.") and done.says("runs. Tests: 1."), done
    assert done.says("Copies of runs can be kept") and not model.requests
    assert git(repository.git.path, "for-each-ref", "--format=%(refname)") == "refs/heads/main"


async def test_every_fault_is_named_with_its_fix(github, env, tmp_path):
    broken = {CONFIG_PATH: 'mode = "gatd"', "tests/test_add.py": calc.unit_test("add", "add(1, 2), 4")}
    await github.add_repository("acme/calc", calc.FILES | broken)
    github.faults.refused_refs.append("refs/arcus/*")
    github._site.app.permissions["checks"] = "read"
    github._site.app.events.remove("issue_comment")
    wrong = {
        "ARCUS_MAX_STEPS": "many",
        "ARCUS_REDIS_URL": f"unix://{tmp_path}/no-redis",
        "ARCUS_MODEL_LIGHT": env["ARCUS_MODEL_LIGHT"] + "x",
        "ARCUS_ALLOWED_OWNERS": "others",
    }
    done = await arcus(tmp_path, env | service_settings(github, tmp_path) | wrong, "doctor", "acme/calc")
    expected = [
        "ARCUS_MAX_STEPS is 'many'",
        "correct ARCUS_REDIS_URL",
        f"ARCUS_MODEL_LIGHT. Nearest: {env['ARCUS_MODEL_LIGHT'].partition(':')[2]}",
        "lacks the permissions checks: write. Fix: Grant them",
        "events issue_comment. Fix: Subscribe",
        "does not serve acme",
        "Did you mean gated?",
        f"fail before any change: {calc.ADD_TEST}",
        "no copy of runs on GitHub",
    ]
    assert (done.status, [words for words in expected if not done.says(words)]) == (1, []), done


async def test_a_checkout_is_rehearsed_with_no_app_and_no_model(checkout, tmp_path):
    commit(checkout, {CONFIG_PATH: '[commands]\nsetup = "echo no such package; false"'})
    done = await arcus(checkout, environment(tmp_path), "doctor", ".")
    assert done.status == 1 and done.says("No model is configured") and done.says("no such package"), done
    assert done.says("Faults: 2.")


@pytest.mark.parametrize("protocol", ["anthropic", "openai"])
async def test_a_refused_key_is_one_fault(model, protocol):
    settings = model.environment(protocol)
    assert {finding.health async for finding in check_models(settings)} == {Health.OK}
    variable = f"{protocol.upper()}_API_KEY"
    [finding] = [finding async for finding in check_models(settings | {variable: "another-key"})]
    assert finding.health is Health.FAULT and variable in finding.fix


def test_a_repository_may_be_named_by_its_address():
    forms = ["acme/calc.js", " acme/calc.js/", "https://example.com/acme/calc.js.git", "git@example.com:acme/calc.js"]
    assert {full_name(form) for form in forms} == {"acme/calc.js"}
    assert not any(map(full_name, ["calc", "acme/..", "acme/calc?x"]))
