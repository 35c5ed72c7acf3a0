import pytest

from stages.toolkit.sandbox.find import CommandLimits
from tests.support.project_samples import changed, checked, load_errors, statuses
from tests.support.sandboxes import SANDBOXES

PRICE = "def double(n):\n    return n * 2\n\n\ndef unused():\n    return 0\n"
TESTS = """
import pytest
from shop.price import double

@pytest.fixture
def broken():
    raise RuntimeError("no fixture")

class TestDouble:
    @pytest.mark.parametrize("n", [1, "é::x"])
    def test_doubles(self, n):
        assert double(n) == n + n

def test_fails():
    assert double(1) == 3

def test_errors(broken): ...

@pytest.mark.skip
def test_skipped(): ...

@pytest.mark.xfail
def test_expected():
    assert False
"""
PACKAGE = '[project]\nname = "shop"\nversion = "1"\n'
BUILT = PACKAGE + '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
BUILT = BUILT.replace('version = "1"\n', 'version = "1"\ndescription = "Shop"\n')
SIMPLE = "from shop.price import double\n\ndef test_double():\n    assert double(2) == 4\n"
SRC = {"src/shop/__init__.py": "", "src/shop/price.py": PRICE, "tests/test_price.py": SIMPLE}
DOUBLE = "tests/test_price.py::test_double"


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_pytest_reports_each_test_and_goes_on_after_a_file_that_does_not_load(open_project, sandbox):
    files = {
        "shop/price.py": PRICE,
        "pytest.ini": "[pytest]\naddopts = -x\n",
        "tests/test_price.py": TESTS,
        "tests/test_new.py": "from shop.price import triple\n",
        "tests/test_typo.py": "def test_ImportError(:\n",
    }
    project = await open_project(files, sandbox)
    result = await project.test(project.base, coverage=True)
    assert statuses(result) == {
        "tests/test_price.py::TestDouble::test_doubles[1]": "passed",
        "tests/test_price.py::TestDouble::test_doubles[\\xe9::x]": "passed",
        "tests/test_price.py::test_fails": "failed",
        "tests/test_price.py::test_errors": "error",
        "tests/test_price.py::test_skipped": "skipped",
        "tests/test_price.py::test_expected": "skipped",
    }
    assert result.tests[2].message.startswith("assert 2 == 3")
    assert load_errors(result) == {"tests/test_new.py": "missing_name", "tests/test_typo.py": "other"}
    assert result.coverage["shop/price.py"] == ({1, 2, 5}, {1, 2, 5, 6})

    only = ["tests/test_price.py::TestDouble::test_doubles", "tests/test_new.py::test_triple", "tests/test_gone.py"]
    some = await project.test(project.base, only=only)
    assert list(statuses(some).values()) == ["passed", "passed"]
    assert "2 passed" in some.output
    assert load_errors(some) == {"tests/test_new.py": "missing_name"}

    broken = await project.test(await changed(project, {"tests/conftest.py": "import absent\n"}), only=only)
    assert (statuses(broken), load_errors(broken)) == ({}, {"tests/conftest.py": "missing_name"})


async def test_a_run_that_is_cut_short_is_no_pass(open_project):
    limits = CommandLimits(seconds=8, memory_bytes=300 << 20)
    project = await open_project({"test_a.py": "def test_a(): ...\n"}, workspace_options={"limits": limits})
    for body, fault in [
        ("os._exit(0)", "bad_report"),
        ("pytest.exit('done', 0)", "bad_report"),
        ("kept = b'x' * (400 << 20); time.sleep(60)", "memory"),
        ("time.sleep(60)", "time"),
    ]:
        test = f"import os, time, pytest\ndef test_a(): ...\ndef test_b(): {body}\n"
        result = await project.test(await changed(project, {"test_a.py": test}))
        assert result.fault == fault
        assert [test.status for test in result.tests] == ["passed", "error"]


async def test_pytest_with_workers_and_its_own_coverage(open_project):
    pyproject = PACKAGE + '[dependency-groups]\ntest = ["pytest-xdist", "pytest-cov"]\n'
    pyproject += '[tool.pytest.ini_options]\naddopts = "-n 2 --cov=shop --cov-fail-under=100"\n'
    project = await open_project({**SRC, "pyproject.toml": pyproject, "tests/test_b.py": "def test_b(): ...\n"})
    result = await project.test(project.base, coverage=True)
    assert sorted((test.id, test.status) for test in result.tests) == [
        ("tests/test_b.py::test_b", "passed"),
        (DOUBLE, "passed"),
    ]
    assert 2 in result.coverage["src/shop/price.py"][0]
    assert statuses(await project.test(project.base, only=[DOUBLE])) == {DOUBLE: "passed"}


async def test_unittest(open_project):
    tests = """
import unittest
from shop.price import double

class Price(unittest.TestCase):
    def test_passes(self):
        self.assertEqual(double(1), 2)
    def test_rows(self):
        for n in (0, 1):
            with self.subTest(n=n):
                self.assertEqual(double(n), 0)
    @unittest.skip("later")
    def test_skipped(self): ...

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError
    def test_never(self): ...
"""
    files = {"shop/price.py": PRICE, "tests/test_price.py": tests, "tests/test_new.py": "import shop.tax\n"}
    project = await open_project(files, commands={"test": "python3 -m unittest discover -s tests"})
    result = await project.test(project.base, coverage=True)
    assert statuses(result) == {
        "tests/test_price.py::Broken::setUpClass": "error",
        "tests/test_price.py::Price::test_passes": "passed",
        "tests/test_price.py::Price::test_rows": "failed",
        "tests/test_price.py::Price::test_skipped": "skipped",
    }
    assert load_errors(result) == {"tests/test_new.py": "missing_name"}
    assert 2 in result.coverage["shop/price.py"][0]
    one = await project.test(project.base, only=["tests/test_price.py::Price::test_passes"])
    assert list(statuses(one).values()) == ["passed"]
    assert "Ran 1 test " in one.output


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_each_worktree_imports_its_own_code_from_an_editable_install(open_project, sandbox):
    project = await open_project({**SRC, "pyproject.toml": BUILT}, sandbox)
    broken = await changed(project, {"src/shop/price.py": PRICE.replace("* 2", "* 3")})
    async with project.checkout(project.base) as first:
        assert statuses(await project.test(broken)) == {DOUBLE: "failed"}
        assert (await first.run("pytest")).ok
        assert await first.snapshot() == await project.repository.tree(project.base)


async def test_an_installed_copy_in_place_of_the_trees_code_is_a_fault(open_project):
    project = await open_project({**SRC, "pyproject.toml": BUILT}, commands={"setup": "pip install ."})
    assert statuses(await project.test(project.base)) == {DOUBLE: "passed"}
    result = await project.test(await changed(project, {"src/shop/price.py": PRICE.replace("* 2", "* 3")}))
    assert result.fault == "foreign_code"
    assert "src/shop/price.py" in result.fault_message


@pytest.mark.parametrize("lock", ["uv.lock", "poetry.lock"])
async def test_a_new_dependency_is_installed_and_locked(open_project, lock):
    pyproject = PACKAGE + 'requires-python = ">=3.11"\ndependencies = []\n'
    if lock == "poetry.lock":
        pyproject += "[tool.poetry]\npackage-mode = false\n"
        locked = 'package = []\n[metadata]\nlock-version = "2.1"\npython-versions = ">=3.11"\ncontent-hash = ""\n'
    else:
        locked = 'version = 1\nrequires-python = ">=3.11"\n[[package]]\nname = "shop"\nversion = "1"\n'
        locked += 'source = { virtual = "." }\n'
    project = await open_project({**SRC, "pyproject.toml": pyproject, lock: locked})
    edits = {"pyproject.toml": pyproject.replace("[]", '["six"]'), "tests/test_price.py": "import six\n" + SIMPLE}
    rev = await changed(project, edits)
    tree = await project.refresh_lock(rev)
    assert [change.path for change in await project.repository.changes(rev, tree)] == [lock]
    assert 'name = "six"' in await project.repository.read_text(tree, lock)
    assert statuses(await project.test(tree)) == {DOUBLE: "passed"}


async def test_tidy_fixes_only_the_named_paths(open_project):
    untidy = "import os\nx=1\n"
    project = await open_project(
        {"pyproject.toml": "[tool.ruff.format]\nquote-style = 'double'\n", "a.py": untidy, "b.py": untidy}
    )
    tree = await project.tidy(project.base, ["a.py"])
    assert await project.repository.read_many(tree, ["a.py", "b.py"]) == {"a.py": b"x = 1\n", "b.py": untidy.encode()}
    assert "b.py" in (await checked(project, "lint", tree)).output
    assert not (await checked(project, "format", tree)).ok


async def test_a_file_that_the_build_generates_is_made_again_in_a_worktree_that_is_set_up_again(open_project):
    setup = "import pathlib, setuptools\npathlib.Path('src/shop/_version.py').touch()\nsetuptools.setup(name='shop')\n"
    project = await open_project({**SRC, "setup.py": setup, "tests/test_price.py": "import shop._version\n" + SIMPLE})
    for _ in range(2):
        assert statuses(await project.test(project.base, fresh=True)) == {DOUBLE: "passed"}
        project.workspace.slots()[0].invalidate()


async def test_a_mass_failure_is_reported_test_by_test(open_project):
    tests = "".join(f"def test_{n}():\n    assert {n} == -1\n" for n in range(105))
    project = await open_project({"test_many.py": tests})
    result = await project.test(project.base)
    assert [test.message.partition("\n")[0] for test in result.tests] == [f"assert {n} == -1" for n in range(105)]
    assert "test_many.py" in result.tests[-1].message
