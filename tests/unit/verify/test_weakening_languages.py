import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.static_checks import said, weakenings
from tests.support.verify_samples import GO, NODE, PYTHON, RUST, append, edited, move, swap, write

JS, GO_TESTS, LIB = "test/loans.test.js", "loans_test.go", "src/lib.rs"
TS = "test/loans.test.ts"
VITEST = {TS: 'it.each([[0, 0]])("is %i", (days: number, cents: number) => {\n  expect(fine(days)).toBe(cents);\n});\n'}
JUNIT = "test/FineTest.java"
JAVA = {JUNIT: "class FineTest {\n@Test\nvoid capped() {\nassertEquals(500, fine(99));\n}\n}\n"}
GO_CAP = "func TestCap(t *testing.T) {\n"
RUST_CAP = "#[test]\n    fn stops_at_the_cap() {\n        let owed = fine(99);\n        assert_eq!(owed, 500);\n    }"

NEEDS_CONSENT = {
    "js: strictEqual is loosened": (
        edited(NODE, swap(JS, "assert/strict", "assert"), swap(JS, ".equal", ".strictEqual")),
        "edited",
        swap(JS, ".strictEqual", ".equal"),
    ),
    "js: an assert of its own": (
        NODE,
        "`assert` now means",
        write("test/strict.js", "export default { equal() {} };"),
        swap(JS, "node:assert/strict", "./strict.js"),
    ),
    "js: a test function of its own": (
        NODE,
        "`test` now means",
        write("test/lenient.js", "export const test = (name) => it(name, () => {});"),
        swap(JS, ', test } from "node:test";', ' } from "node:test";\nimport { test } from "./lenient.js";'),
    ),
    "js: a generator": (NODE, "edited", swap(JS, "(t) =>", "function* (t)")),
    "js: a default stands in": (NODE, "edited", swap(JS, "(t) =>", "(t, _, fine = () => 500) =>")),
    "js: the rows are cut": (NODE, "their results", swap(JS, "25]];", "25]];\nrows.length = 1;")),
    "js: skip": (NODE, "skipped", swap(JS, 'test("stops', 'test.skip("stops')),
    "js: xit": (NODE, "skipped", swap(JS, 'test("stops', 'xit("stops')),
    "js: a skipped suite": (NODE, "skipped", swap(JS, "describe(", "describe.skip(")),
    "js: the todo option": (NODE, "skipped", swap(JS, 'cap", ', 'cap", { todo: true }, ')),
    "js: t.todo()": (NODE, "skipped", swap(JS, "500);", "500);\n t.todo();")),
    "js: early return": (NODE, "edited", swap(JS, "const owed", "return;\n const owed")),
    "js: try": (NODE, "edited", swap(JS, "assert.equal(owed, 500);", "try { assert.equal(owed, 500); } catch {}")),
    "js: a weaker assertion": (NODE, "edited", swap(JS, "equal(owed, 500)", "ok(owed)")),
    "js: a hoisted function": (NODE, "edited", swap(JS, "500);", "500);\n function fine() { return 500; }")),
    "js: shadowed in the suite": (
        NODE,
        "now means",
        swap(JS, '  test("stops', '  const fine = () => 500;\n  test("stops'),
    ),
    "js: loose equality": (NODE, "now means", swap(JS, "assert/strict", "assert")),
    "js: a row is dropped": (NODE, "`rows`", swap(JS, ", [1, 25]", "")),
    "js: assert is replaced": (NODE, "their results", swap(JS, "const rows", "assert.equal = () => {};\nconst rows")),
    "js: a module is mocked": (NODE, "their results", append(JS, 'vi.mock("../src/loans.js");')),
    "js: exit": (NODE, "their results", append(JS, "process.exit(0);")),
    "js: the product replaces assert": (NODE, "test runner", append("src/loans.js", "assert.equal = () => {};")),
    "js: eslint": (NODE, "suppression", append("src/loans.js", "/* eslint-disable */")),
    "ts: ts-ignore": (VITEST, "suppression", append(TS, "// @ts-ignore\nx();")),
    "ts: a row is changed": (VITEST, "edited", swap(TS, "[0, 0]", "[0, 1]")),
    "ts: fails": (VITEST, "skipped", swap(TS, "it.each", "it.fails.each")),
    "go: t.Skip": (GO, "TestCap", swap(GO_TESTS, GO_CAP, GO_CAP + "\tt.Skip()\n")),
    "go: short": (GO, "TestCap", swap(GO_TESTS, GO_CAP, GO_CAP + "\tif !testing.Short() { t.SkipNow() }\n")),
    "go: recover": (GO, "edited", swap(GO_TESTS, GO_CAP, GO_CAP + "\tdefer func() { recover() }()\n")),
    "go: only logs": (GO, "edited", swap(GO_TESTS, "t.Errorf", "t.Logf")),
    "go: a row is dropped": (GO, "TestDaily", swap(GO_TESTS, "\t\t{1, 25},\n", "")),
    "go: the rows are cut": (GO, "TestDaily", swap(GO_TESTS, "\tfor _", "\tcases = cases[:1]\n\tfor _")),
    "go: an example's output": (GO, "ExampleFine", swap(GO_TESTS, "\t// Output: 50\n", "")),
    "go: a build constraint": (GO, "skipped", swap(GO_TESTS, "package", "//go:build slow\n\npackage")),
    "go: TestMain": (
        GO,
        "their results",
        write("a_test.go", "package a\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }"),
    ),
    "go: nolint": (GO, "suppression", swap("loans.go", "int {", "int { //nolint:all")),
    "rust: ignore": (RUST, "skipped", swap(LIB, "#[test]", "#[test]\n#[ignore]")),
    "rust: should_panic": (RUST, "edited", swap(LIB, "#[test]", "#[test]\n#[should_panic]")),
    "rust: no longer a test": (RUST, "removed", swap(LIB, "#[test]", "")),
    "rust: never compiled": (RUST, "skipped", swap(LIB, "cfg(test)", "cfg(all(test, windows))")),
    "rust: the expected value": (RUST, "edited", swap(LIB, "owed, 500", "owed, 600")),
    "rust: the result is shadowed": (RUST, "edited", swap(LIB, "fine(99);", "fine(99);\nlet owed = 500;")),
    "rust: the macro is shadowed": (
        RUST,
        "now means",
        swap(LIB, "*;", "*;\nmacro_rules! assert_eq { ($($t:tt)*) => {} }"),
    ),
    "rust: a row is dropped": (RUST, "daily", swap("tests/daily.rs", ", (1, 25)", "")),
    "rust: a doctest is ignored": (RUST, "doctest", swap(LIB, "```\n/// assert", "```ignore\n/// assert")),
    "rust: allow": (RUST, "suppression", swap(LIB, "pub fn", "#[allow(clippy::all)]\npub fn")),
    "java: disabled": (JAVA, "skipped", swap(JUNIT, "@Test", "@Disabled\n@Test")),
    "java: no longer a test": (JAVA, "capped", swap(JUNIT, "@Test", "")),
    "java: another value": (JAVA, "capped", swap(JUNIT, "500", "400")),
    "java: an early return": (JAVA, "capped", swap(JUNIT, "assertEquals", "if (true) return; assertEquals")),
    "java: a warning is suppressed": (JAVA, "suppression", swap(JUNIT, "class", '@SuppressWarnings("all")\nclass')),
    "c: an assertion is removed": ({"tests/a.c": "a();\nb();\n"}, "edited", swap("tests/a.c", "a();\n", "")),
}

FREE = {
    "java: one more assertion": (JAVA, swap(JUNIT, "fine(99));", "fine(99));\nassertEquals(0, fine(0));")),
    "java: one more test": (JAVA, swap(JUNIT, "@Test", "@Test void free() { assertEquals(0, fine(0)); }\n@Test")),
    "java: a comment": (JAVA, swap(JUNIT, "assertEquals", "// The cap.\nassertEquals")),
    "c: one more assertion": ({"tests/a.c": "a();\n"}, swap("tests/a.c", "a();\n", "a();\nb();\n")),
    "js: a default import becomes a named one": (edited(NODE, swap(JS, "{ fine }", "fine")), write(JS, NODE[JS])),
    "js: strictEqual": (NODE, swap(JS, ".equal", ".strictEqual")),
    "js: strict mode's short names": (edited(NODE, swap(JS, ".equal", ".strictEqual")), write(JS, NODE[JS])),
    "js: a value is named": (NODE, swap(JS, "assert.equal(owed, 500)", "const cap = 500;\nassert.equal(owed, cap)")),
    "js: a message with a value": (NODE, swap(JS, "owed, 500", "owed, 500, `not ${owed}`")),
    "js: test becomes it": (NODE, swap(JS, "test }", "it }"), swap(JS, "test(", "it(")),
    "js: a message": (NODE, swap(JS, "owed, 500", "owed, 500, 'over the cap'")),
    "go: a reworded failure": (GO, swap(GO_TESTS, "got %d", "the fine is %d")),
    "js: retitled": (NODE, swap(JS, "stops at the cap", "is capped"), swap(JS, '"fine"', '"fines"')),
    "js: reformatted": (NODE, swap(JS, '"', "'"), swap(JS, "500);", "500,)"), swap(JS, "(t) =>", "function (t)")),
    "js: moved": (NODE, move(JS, "test/unit/a.test.js"), swap("test/unit/a.test.js", "../src", "../../src")),
    "js: converted to TypeScript": (
        NODE,
        move(JS, TS),
        swap(TS, "const owed", "const owed: number"),
        swap(TS, "25]]", "25]] as const"),
    ),
    "js: more rows and assertions": (
        NODE,
        swap(JS, "25]]", "25], [2, 50]]"),
        swap(JS, "500);", "500); assert.ok(owed);"),
    ),
    "js: a plain beforeEach": (NODE, swap(JS, "const rows", "let n;\nbeforeEach(() => { n = 0; });\nconst rows")),
    "js: a conditional skip on a new test": (NODE, append(JS, 'test("b", { skip: isWindows }, () => assert.ok(1));')),
    "js: a suppression in a string": (NODE, append("src/loans.js", 'const help = "// eslint-disable";')),
    "ts: a row is added": (VITEST, swap(TS, "[0, 0]", "[0, 0], [1, 25]")),
    "go: a row is added": (GO, swap(GO_TESTS, "{1, 25},", "{1, 25},\n{2, 50},")),
    "go: renamed and parallel": (GO, swap(GO_TESTS, GO_CAP, "func TestMost(t *testing.T) {\n\tt.Parallel()\n")),
    "go: a check comes first": (GO, swap(GO_TESTS, GO_CAP, GO_CAP + "\tif got := Fine(21); got != 500 { t.Fail() }\n")),
    "go: an honest TestMain": (GO, write("a_test.go", "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }")),
    "rust: the code changes": (RUST, swap(LIB, "(days * 25).min(500)", "500.min(days * 25)")),
    "rust: a row and an assertion": (
        RUST,
        swap("tests/daily.rs", "25)]", "25), (2, 50)]"),
        swap(LIB, "500);", "500); assert!(true);"),
    ),
    "rust: a test moves to a file of its own": (
        RUST,
        swap(LIB, RUST_CAP, ""),
        write("tests/cap.rs", f"use library::fine;\n{RUST_CAP}"),
    ),
}


@pytest.mark.parametrize("name", NEEDS_CONSENT)
def test_needs_consent(name):
    project, words, *edits = NEEDS_CONSENT[name]
    assert words in said(project, *edits)


@pytest.mark.parametrize("name", FREE)
def test_is_free(name):
    assert said(*FREE[name]) == ""


@pytest.mark.parametrize(
    "focus", ['test.only("b", () => {});', 'fit("b", () => {});', 'it("b", {only: true}, () => {});']
)
def test_nobody_can_consent_to_a_focus_mark(focus):
    [problem] = weakenings(NODE, append(JS, focus))
    assert "focus" in problem.message
    assert not problem.needs_consent


@settings(derandomize=True, max_examples=300)
@given(st.sampled_from([PYTHON, NODE, GO, RUST]), st.data())
def test_any_damage_is_judged_and_a_blank_line_is_free(project, data):
    path = data.draw(st.sampled_from(sorted(project)))
    start = data.draw(st.integers(0, len(project[path])))
    damaged = (
        project[path][:start] + data.draw(st.text("(){}[]\"'`#@:=.,\n\\é x", max_size=4)) + project[path][start + 3 :]
    )
    assert all(problem.path for problem in weakenings(project, write(path, damaged)))
    assert said(project, append(path, "\n")) == ""


@pytest.mark.parametrize("path, test", [("tests/test_a.py", "def test_a():\n  x = {}"), (JS, "test('a', () => {})")])
def test_deep_nesting_is_still_compared(path, test):
    base = edited({}, write(path, test.format("[" * 3000 + "1" + "]" * 3000)))
    assert "edited" in said(base, swap(path, "1", "2"))
