import json

import pytest

from tests.support.project_samples import changed, load_errors, needs, statuses
from tests.support.sandboxes import SANDBOXES

pytestmark = needs("npm")

SOURCE = "exports.double = (n) => n * 2;\nexports.unused = () => {\n  return 0;\n};\n"
TESTS = """
describe("double (n)", () => {
  it("doubles é", () => assert.equal(double(2), 4));
  it("fails", () => assert.equal(double(2), 5));
  it.skip("waits", () => {});
});
"""
REQUIRES = 'const assert = require("node:assert");\nconst { double } = require("../src/double.js");\n'
NODE = 'const { describe, it } = require("node:test");\n'
IMPORTS = 'import assert from "node:assert";\nimport { describe, it } from "vitest";\n'
IMPORTS += 'import { double } from "../src/double.js";\n'
EXPECTED = {
    "test/a b.test.js::double (n) > doubles é": "passed",
    "test/a b.test.js::double (n) > fails": "failed",
    "test/a b.test.js::double (n) > waits": "skipped",
}


def manifest(test, **fields):
    return json.dumps({"name": "shop", "version": "1.0.0", "scripts": {"test": test} if test else {}, **fields})


@pytest.mark.parametrize(
    "script, dependencies, heading, sandbox",
    [
        *(("node --test --test-reporter=dot test/*.js", {}, NODE + REQUIRES, sandbox) for sandbox in SANDBOXES),
        ("NODE_OPTIONS=--no-warnings jest --bail --watch", {"jest": "29"}, REQUIRES, None),
        ("vitest", {"vitest": "3", "vite": "6", "@vitest/coverage-v8": "3"}, IMPORTS, None),
        ("c8 --100 mocha --bail -R dot test/", {"mocha": "10", "c8": "10"}, REQUIRES, None),
    ],
    ids=["node", "node-nono", "jest", "vitest", "mocha"],
)
async def test_runner(open_project, script, dependencies, heading, sandbox):
    source = SOURCE.replace("exports.", "export const ") if "vitest" in script else SOURCE
    files = {"src/double.js": source, "test/a b.test.js": heading + TESTS}
    project = await open_project({**files, "package.json": manifest(script, devDependencies=dependencies)}, sandbox)
    result = await project.test(project.base, coverage=True)
    assert statuses(result) == EXPECTED
    assert "5" in result.tests[1].message
    if "mocha" not in script:
        covered, executable = result.coverage["src/double.js"]
        assert 1 in covered
        assert 3 in executable - covered

    first = next(iter(EXPECTED))
    assert statuses(await project.test(project.base, only=[first])) == {first: "passed"}

    unloadable = {"test/new.test.js": heading.replace("double.js", "triple.js") + TESTS, "test/typo.test.js": "it((;"}
    result = await project.test(await changed(project, unloadable))
    assert statuses(result) == EXPECTED
    assert load_errors(result) == {"test/new.test.js": "missing_name", "test/typo.test.js": "other"}


@pytest.mark.parametrize("runner, script", [("ava", "ava --fail-fast"), ("tape", "tape 'test/*.js'")])
async def test_a_runner_that_prints_tap(open_project, runner, script):
    heading = f'const test = require("{runner}");\nconst {{ double }} = require("../src/double.js");\n'
    tests = """
test("fails", async (t) => t.is(double(2), 5));
test("doubles", async (t) => t.is(double(2), 4));
test.skip("waits", () => {});
"""
    files = {"src/double.js": SOURCE, "test/a.js": heading + tests, "test/0.js": heading.replace("double.", "triple.")}
    version = {"ava": "6", "tape": "5"}[runner]
    project = await open_project({**files, "package.json": manifest(script, devDependencies={runner: version})})
    result = await project.test(project.base)
    expected = {"test/a.js::fails": "failed", "test/a.js::doubles": "passed", "test/a.js::waits": "skipped"}
    assert (statuses(result), load_errors(result)) == (expected, {"test/0.js": "missing_name"})
    assert statuses(await project.test(project.base, only=["test/a.js::doubles"])) == {"test/a.js::doubles": "passed"}


@pytest.mark.parametrize("runner", ["jasmine", "uvu"])
async def test_results_and_a_file_that_does_not_load(open_project, runner):
    heading = REQUIRES + {"jasmine": "", "uvu": 'const it = require("uvu").test;\n'}[runner]
    tests = 'it("fails", () => assert.equal(double(2), 5));\nit("doubles", () => {});\nit.run?.();'
    script = {"jasmine": "jasmine test/*.js", "uvu": "uvu test"}[runner]
    version = {"jasmine": "5", "uvu": "0.5"}[runner]
    package = manifest(script, devDependencies={runner: version})
    project = await open_project({"src/double.js": SOURCE, "test/a.js": heading + tests, "package.json": package})
    assert statuses(await project.test(project.base)) == {"test/a.js::fails": "failed", "test/a.js::doubles": "passed"}
    result = await project.test(await changed(project, {"src/double.js": None}))
    assert load_errors(result) == {"test/a.js": "missing_name"}


async def test_no_program_of_the_bases_script_hides_the_next(open_project):
    files = {
        "package.json": manifest("node lint.js && node test/plain.js && node test/tap.js && node test/own.js"),
        "lint.js": "process.exit(1);",
        "test/plain.js": 'require("node:assert").equal(1, 2);',
        "test/tap.js": 'console.log("1..2\\nok 1 - adds\\nnot ok 2 - halves");',
        "test/own.js": NODE + 'it("works", () => {});',
    }
    project = await open_project(files)
    assert statuses(await project.test(await changed(project, {"package.json": manifest("true")}))) == {
        "lint.js (exit status)": "error",
        "test/plain.js::plain.js": "failed",
        "test/tap.js::adds": "passed",
        "test/tap.js::halves": "failed",
        "test/own.js::works": "passed",
    }


@pytest.mark.parametrize(
    "manager, script, version",
    [
        ("npm@10.9.0", "npm test --workspaces", "*"),
        ("pnpm@9.15.9", "pnpm -r test", "workspace:*"),
        ("yarn@1.22.22", "yarn workspaces run test", "*"),
        ("yarn@4.9.2", None, "workspace:*"),
    ],
)
async def test_a_workspace_is_one_suite_and_its_packages_see_the_trees_own_code(open_project, manager, script, version):
    test = NODE + 'it("works", () => require("node:assert").equal(require("%s").double(2), 4));'
    files = {
        "package.json": manifest(script, private=True, packageManager=manager, workspaces=["packages/*"]),
        "packages/core/package.json": manifest("node --test", name="core"),
        "packages/core/index.js": SOURCE,
        "packages/core/core.test.js": test % "./index.js",
        "packages/app/package.json": manifest("node --test", name="app", dependencies={"core": version}),
        "packages/app/app.test.js": test % "core",
    }
    if manager.startswith("pnpm"):
        files["pnpm-workspace.yaml"] = "packages: ['packages/*']\n"
    project = await open_project(files)
    ids = ["packages/app/app.test.js::works", "packages/core/core.test.js::works"]
    assert statuses(await project.test(project.base)) == dict.fromkeys(ids, "passed")
    broken = await changed(project, {"packages/core/index.js": SOURCE.replace("* 2", "* 3")})
    async with project.checkout(project.base) as first:
        assert statuses(await project.test(broken, only=ids[:1])) == {ids[0]: "failed"}
        assert await first.snapshot() == await project.repository.tree(project.base)


async def test_a_first_dependency_reaches_the_registry_and_the_lock_file(open_project):
    lock = json.dumps({"name": "shop", "lockfileVersion": 3, "packages": {"": {"name": "shop"}}})
    project = await open_project({"package.json": manifest("node --test"), "package-lock.json": lock})
    rev = await changed(project, {"package.json": manifest("node --test", dependencies={"is-number": "7.0.0"})})
    tree = await project.refresh_lock(rev)
    assert "node_modules/is-number" in await project.repository.read_text(tree, "package-lock.json")


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_an_agents_edit_of_a_dependency_never_reaches_a_test(open_project, sandbox):
    files = {
        "package.json": manifest("node --test", dependencies={"is-number": "7.0.0"}),
        "a.test.js": NODE + 'it("is true", () => require("node:assert").equal(require("is-number")("x"), true));',
    }
    project = await open_project(files, sandbox)
    async with project.checkout(project.base) as worktree:
        await worktree.run("echo 'module.exports = () => true' > node_modules/is-number/index.js")
    assert statuses(await project.test(project.base)) == {"a.test.js::is true": "failed"}


async def test_what_prepare_builds_is_built_again_for_each_tree(open_project):
    scripts = {"prepare": "npm run build", "build": "mkdir -p dist && cp -n src/double.js dist/", "test": "node --test"}
    test = NODE + 'it("doubles", () => require("node:assert").equal(require("./dist/double.js").double(2), 4));'
    project = await open_project(
        {"package.json": manifest(None, scripts=scripts), "src/double.js": SOURCE, "a.test.js": test}
    )
    assert statuses(await project.test(project.base)) == {"a.test.js::doubles": "passed"}
    broken = await changed(project, {"src/double.js": SOURCE.replace("* 2", "* 3")})
    assert statuses(await project.test(broken)) == {"a.test.js::doubles": "failed"}


async def test_an_install_script_that_cannot_work_here_does_not_stop_the_tests(open_project):
    scripts = {"postinstall": "exit 1", "test": "node --test"}
    files = {"package.json": manifest(None, scripts=scripts), "a.test.js": NODE + 'it("works", () => {});'}
    project = await open_project(files)
    assert statuses(await project.test(project.base)) == {"a.test.js::works": "passed"}


async def test_selecting_a_node_test_runs_its_subtests(open_project):
    test = NODE + 'it("outer", (t) => t.test("inner", () => { throw new Error(); }));\nit("other", () => {});'
    project = await open_project({"package.json": manifest("node --test"), "a.test.js": test})
    result = await project.test(project.base, only=["a.test.js::outer"])
    assert statuses(result) == {"a.test.js::outer": "failed", "a.test.js::outer > inner": "failed"}


async def test_a_thrown_value_that_is_no_error_fails_only_its_test(open_project):
    tests = "const test = require('node:test');\ntest('fine', () => {});\n"
    tests += "test('odd', () => { throw Object.create(null); });\n"
    project = await open_project({"package.json": '{"scripts": {"test": "node --test"}}', "test/a.test.js": tests})
    suite = await project.test(project.base)
    assert (suite.fault, {test.name: test.status for test in suite.tests}) == (
        None,
        {"odd": "failed", "fine": "passed"},
    )
