import json

import pytest

from bot.cli.config.init import first_config
from stages.toolkit.config.load import parse_config
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.commands import find_commands
from stages.toolkit.project.layout import Layout
from tests.support import calc
from tests.support.laptop import a_checkout, arcus, environment

PACKAGE = json.dumps({"scripts": {"test": "vitest run", "lint": "eslint ."}, "devDependencies": {"vitest": "1"}})


async def test_it_writes_what_it_finds_and_never_overwrites(checkout, tmp_path):
    assert (await arcus(checkout / "calc", environment(tmp_path), "init")).status == 0
    assert parse_config((checkout / CONFIG_PATH).read_text()).commands.test == "python -m unittest"
    (checkout / CONFIG_PATH).write_text("mine")
    done = await arcus(checkout, environment(tmp_path), "init")
    assert (done.status, (checkout / CONFIG_PATH).read_text()) == (1, "mine") and done.says("left as it is")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"README.md": ""}, "found no test command"),
        ({"package.json": PACKAGE, "a.test.js": ""}, "npm test"),
        ({"CMakeLists.txt": "enable_testing()"}, "ctest --test-dir"),
        ({"web/package.json": PACKAGE, "api/go.mod": "module api", "api/a_test.go": ""}, '# test = "(cd '),
    ],
)
def test_the_file_changes_nothing_of_how_tests_are_run(files, words):
    layout = Layout(dict.fromkeys(files, "0"), files)
    text = first_config(layout)
    with_file, without = (find_commands(layout, config) for config in (parse_config(text), RepoConfig()))
    assert words in text
    assert [(suite.runner, suite.command.from_root) for suite in with_file.suites] == [
        (suite.runner, suite.command.from_root) for suite in without.suites
    ]


async def test_with_a_model_it_writes_the_set_up_agents_recipe(tmp_path, env, model):
    model.script["*/setup_agent/*"] = [calc.RECIPE]
    checkout = a_checkout(tmp_path / "calc", calc.NEEDS_A_VARIABLE)
    done = await arcus(checkout, env, "init")
    assert done.status == 0 and done.says("stops at $2")
    assert parse_config((checkout / CONFIG_PATH).read_text()).env == {"CALC_MODE": "exact"}


async def test_no_agent_sends_no_prompt(tmp_path, env, model):
    checkout = a_checkout(tmp_path / "calc", calc.NEEDS_A_VARIABLE)
    assert (await arcus(checkout, env, "init", "--no-agent")).status == 0
    assert not model.requests
