"""What a recipe may say, and how its tests are counted."""

import pytest
from pydantic import ValidationError

from stages.framework.artifacts.recipe import SearchResult
from stages.toolkit.agents.allowance import Allowance
from stages.toolkit.agents.interface import LimitReached, Usage
from stages.toolkit.config.load import parse_config
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.results import SuiteResult, TestResult
from stages.toolkit.verify.recipe.narrowing import DefinedTests, unfamiliar_filters
from stages.toolkit.verify.syntax.source import Source


def recipe(env=None, **commands):
    return SetupRecipe.model_validate({"commands": commands, "env": env or {}})


@pytest.mark.parametrize("commands", [{"types": ""}, {"lint": "true"}, {"test": ""}, {"setup": " "}])
def test_it_cannot_replace_a_check_or_turn_a_command_off(commands):
    with pytest.raises(ValidationError):
        recipe(**commands)


def test_the_configuration_wins():
    config = parse_config('[commands]\ntest = "mine"\n[env]\nA = "mine"')
    merged = recipe({"A": "its", "B": "its"}, test="its", setup="its").added_to(config)
    assert (merged.commands.test, merged.commands.setup, merged.env) == ("mine", "its", {"A": "mine", "B": "its"})


@pytest.mark.parametrize("script", ["make test", 'a "b"\nc \\d', "echo '''; echo \"\"\"", "é ``` @all <b>"])
def test_what_is_shown_can_be_pasted(script):
    proposed = recipe({"A": script}, setup=script, services=[script])
    assert parse_config(proposed.toml()) == proposed.added_to(parse_config(""))
    assert proposed.toml() in SearchResult(recipe=proposed).render()


@pytest.mark.parametrize(
    ("proposed", "refused"),
    [
        (recipe(test="python -m pytest tests"), False),
        (recipe(test="make -k test && ctest --test-dir build"), False),
        (recipe(test="pytest -m 'not network'"), False),  # as the repository's own tox.ini does
        (recipe(test="pytest -m 'not slow'"), True),
        (recipe(test="pytest --ignore=tests/db"), True),
        (recipe(test="jest --testPathIgnorePatterns db"), True),
        (recipe({"PYTEST_ADDOPTS": "--deselect tests/test_a.py::test_b"}), True),
    ],
)
def test_only_the_repositorys_own_filters_are_allowed(proposed, refused):
    layout = Layout({}, {"tox.ini": 'commands = pytest -m "not network"'})
    assert bool(unfamiliar_filters(proposed, layout)) is refused


def defined(files):
    outlines = [Source.of(path, text).outline(test_side=True) for path, text in files.items()]
    return DefinedTests([found for outline in outlines for found in outline if found.role == "test"])


def reported(*ids):
    places = [test_id.split("::", 1) for test_id in ids]
    return SuiteResult(
        tests=[TestResult(id=f"{path}::{name}", path=path, name=name, status="passed") for path, name in places]
    )


MIXIN = {"tests/base.py": "class TestMixin:\n    def test_a(self):\n        assert 1\n"}
PYTHON = {"tests/test_a.py": "def test_a():\n    assert 1\n"}
TWO = {"tests/test_a.py": "def test_a():\n    assert 1\ndef test_b():\n    assert 1\n"}


def front_end(count):
    return {"web/a.test.js": "".join(f"test('t{number}', () => {{}})\n" for number in range(count))}


@pytest.mark.parametrize(
    ("files", "ids", "is_short"),
    [
        (TWO, ["tests/test_a.py::test_a", "tests/test_a.py::test_b[1]"], False),
        (TWO, ["tests/test_a.py::test_a"], True),
        (MIXIN, ["tests/test_lru.py::TestLru::test_a"], False),
        (PYTHON | front_end(2), ["tests/test_a.py::test_a"], False),
        (PYTHON | front_end(9), ["tests/test_a.py::test_a"], True),
    ],
    ids=["all", "half", "inherited", "beside another language's suite", "only a minor suite"],
)
def test_nearly_all_defined_tests_must_be_reported(files, ids, is_short):
    assert bool(defined(files).shortfall(reported(*ids))) is is_short


async def test_an_allowance_refuses_the_request_after_it_is_spent_and_charges_the_budget():
    budget = Allowance(10)
    allowance = Allowance(1, budget)
    for _ in range(2):
        async with allowance.reserve(5) as charge:
            charge(Usage(cost_usd=0.5))
    with pytest.raises(LimitReached, match=r"\$1"):
        async with allowance.reserve(0):
            pass
    assert budget.spent_usd == 1
