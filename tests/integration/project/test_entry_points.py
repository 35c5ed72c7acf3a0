"""Tests that run through the project's own script or tool, and are heard from inside."""

from tests.support.project_samples import changed, statuses

CI = ".github/workflows/ci.yml"
PROJECT = {
    "calc.py": "def double(n):\n    return n * 2\n",
    "tests/test_calc.py": """
import os
from calc import double

def test_doubles():
    assert double(2) == 4

def test_sees_the_setting():
    assert os.environ["MODE"] == "strict"
""",
}
DOUBLES, SEES_THE_SETTING = "tests/test_calc.py::test_doubles", "tests/test_calc.py::test_sees_the_setting"
BOTH_PASS = {DOUBLES: "passed", SEES_THE_SETTING: "passed"}


def running(script):
    return {CI: f"on: push\njobs:\n  test:\n    steps:\n      - run: {script}\n"}


async def test_the_script_of_the_base_runs_offline_to_the_end(open_project):
    script = 'set -e\npoetry install\nexport MODE="$(echo strict)" PYTHONPATH=.\npoetry run coverage run -m pytest -x\n'
    script += "coverage report --fail-under=100\n"
    project = await open_project({**PROJECT, **running("sh scripts/test.sh"), "scripts/test.sh": script})
    assert project.commands.test_command == "sh scripts/test.sh"

    doctored = await changed(project, {"calc.py": "def double(n):\n    return 0\n", "scripts/test.sh": "true\n"})
    result = await project.test(doctored, coverage=True)
    assert statuses(result) == {DOUBLES: "failed", SEES_THE_SETTING: "passed"}
    assert result.coverage["calc.py"][0] == {1, 2}
    assert statuses(await project.test(project.base, only=[DOUBLES])) == {DOUBLES: "passed"}


async def test_a_script_that_stops_before_its_runner_gives_way_to_that_runner(open_project):
    script = "set -e\nprogram-that-only-ci-has\nMODE=strict pytest tests\n"
    project = await open_project({**PROJECT, **running("sh test.sh"), "test.sh": script})
    result = await project.test(project.base)
    assert statuses(result) == BOTH_PASS
    assert "`sh test.sh` started no tests" in result.output


async def test_tox_is_asked_with_the_settings_of_the_base(open_project):
    tox = "[tox]\nenvlist = lint, py{39,3}-new\n[testenv]\ndeps = new: six\nsetenv = MODE = strict\n"
    tox += "commands = pytest --basetemp={envtmpdir} {posargs:tests}\n[testenv:lint]\ncommands = false\n"
    project = await open_project({**PROJECT, "tox.ini": tox, "tests/conftest.py": "import six\n"})
    narrowed = await changed(project, {"tox.ini": tox.replace("{posargs:tests}", "-k nothing")})
    assert statuses(await project.test(narrowed)) == BOTH_PASS


async def test_a_nox_session_is_asked_and_an_agent_can_run_it(open_project):
    noxfile = "import nox\n@nox.session\ndef unit(session):\n    session.install('six')\n"
    noxfile += "    session.run('pytest', *session.posargs, env={'MODE': 'strict'})\n"
    project = await open_project({**PROJECT, "noxfile.py": noxfile, "tests/conftest.py": "import six\n"})
    async with project.checkout(project.base) as worktree:
        assert "2 passed" in (await worktree.run(project.commands.test_command)).output


async def test_a_runner_built_on_unittest_is_heard_and_does_not_stop_early(open_project):
    runner = "import unittest\nunittest.TextTestRunner(failfast=True).run(unittest.TestLoader().discover('tests'))\n"
    tests = "import unittest\nclass Calc(unittest.TestCase):\n"
    tests += "    def test_a(self): self.fail()\n    def test_b(self): ...\n"
    project = await open_project({"runtests.py": runner, "tests/test_calc.py": tests})
    assert statuses(await project.test(await changed(project, {"runtests.py": ""}))) == {
        "tests/test_calc.py::Calc::test_a": "failed",
        "tests/test_calc.py::Calc::test_b": "passed",
    }
