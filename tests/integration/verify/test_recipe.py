"""The floor for the set-up agent's recipes, on a repository whose tests load only with a variable."""

import pytest

from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.verify.recipe.floor import RecipeRefused, check_recipe
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

TEST = """import os
import unittest

from shop import price


@unittest.skipIf(os.environ.get("QUICK"), "slow")
class Test(unittest.TestCase):
    def test_{0}(self):
        self.assertEqual(price.RATE, 2)
"""
FILES = {
    ".github/workflows/test.yml": "on: push\njobs:\n  test:\n    steps:\n      - run: python -m unittest\n",
    "src/shop/__init__.py": "",
    "src/shop/price.py": "import os\n\nRATE = int(os.environ['RATE'])\n",
    "tests/__init__.py": "",
    "tests/test_net.py": TEST.format("net"),
    "tests/test_gross.py": TEST.format("gross"),
}
ENV = {"RATE": "2", "PYTHONPATH": "src"}
CASES = "".join(f"<testcase file='tests/test_{name}.py' name='test_{name}'/>" for name in ("net", "gross"))
OWN_REPORT = f"""python -c 'import shop.price' && echo "<testsuite>{CASES}</testsuite>" > $ARCUS_REPORT"""


@pytest.fixture
def try_recipe(tmp_path):
    async def run(recipe, files=FILES, **config):
        repository = await Repository.open(tmp_path / "repository")
        workspace = Workspace(repository, sandbox_named(None), tmp_path / "work", tmp_path / "downloads")
        base = await commit_files(repository, files)
        project = await Project.open(workspace, base, RepoConfig.model_validate(config))
        return await check_recipe(project, SetupRecipe.model_validate(recipe), await project.test(base))

    return run


async def test_a_recipe_that_runs_the_real_tests_is_accepted(try_recipe):
    assert await try_recipe({"env": ENV}) == []


async def test_files_that_the_repositorys_own_command_leaves_out_are_named(try_recipe):
    files = FILES | {"tests/manual/check_refund.py": TEST.format("refund")}
    assert await try_recipe({"env": ENV}, files) == ["tests/manual/check_refund.py"]


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        ({"env": {"PYTHONPATH": "src"}}, "KeyError: 'RATE'"),
        ({"env": ENV | {"RATE": "3"}}, "2 of 2 tests fail"),
        ({"env": ENV | {"QUICK": "1"}}, "2 of 2 tests are skipped"),
        ({"env": ENV, "commands": {"test": "python -m unittest tests.test_net"}}, "tests/test_gross.py"),
        ({"env": ENV, "commands": {"test": OWN_REPORT}}, "broke every test file"),
        ({"env": ENV | {"PYTHONPATH": "copy"}, "commands": {"setup": "cp -r src copy"}}, "use a copy"),
    ],
    ids=["does not load", "fails", "skips", "narrows", "writes its own report", "tests a copy"],
)
async def test_a_recipe_that_proves_nothing_is_refused(try_recipe, recipe, reason):
    with pytest.raises(RecipeRefused, match=reason):
        await try_recipe(recipe)


async def test_a_recipe_may_not_override_the_configuration(try_recipe):
    with pytest.raises(RecipeRefused, match=r"sets \[env\] RATE"):
        await try_recipe({"env": ENV}, env={"RATE": "1"})


@pytest.mark.parametrize(("setting", "reason"), [("exit 0", "passes on broken code"), ("exit 127", "no longer runs")])
async def test_a_recipe_may_not_switch_a_check_off(try_recipe, setting, reason):
    types = 'eval "$BEFORE"; python -c "import ast; ast.parse(open(\'src/shop/price.py\').read())"'
    with pytest.raises(RecipeRefused, match=reason):
        await try_recipe({"env": ENV | {"BEFORE": setting}}, commands={"types": types})
