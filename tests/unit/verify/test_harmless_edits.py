"""Each edit that is free, beside the weakenings that look like it.

A case is a file, its text, the edit that is free, and edits that need consent. An edit is (old, new, old, new, ...).
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.static_checks import said, weakenings
from tests.support.verify_samples import remove, swap, write

PY, JS, GO, RS, C = "tests/test_a.py", "test/a.test.js", "a_test.go", "tests/a.rs", "tests/a.c"
RAISES = "def test_a():\n    with pytest.raises(LookupError, match='no key'):\n        f()\n"
CASE = "class A(TestCase):\n    def test_a(self):\n        self.assertEqual(f(), 1, 'one')\n"
HELPER = "def check(n):\n    assert f(n) == 1\ndef test_a():\n    check(2)\n"
JS_HELPER = "function check(n) {\n  assert.equal(f(n), 1);\n}\ntest('a', () => { check(2); });\n"
GO_HELPER = "package a\nfunc check(t *T, f *F) {\n f.On = true\n if !f.Run() { t.Error(1) }\n}\n"
GO_HELPER += "func TestA(t *T) { check(t, New()) }\n"
GO_PARAMETER = ("f *F) {\n f.On = true", "f *F, set func(g *F)) {\n set(f)")
MACRO = "macro_rules! t { ($t:ident, $a:expr) => { #[test] fn $t() { assert_eq!(f($a), 1) } }; }\nt!(a, 2);\n"
TWO_CHECKS = "def test_a():\n    assert f(1) == 2\n    assert f(3) == 4\n"
LOOP = "def test_a():\n    for a, b in [(1, 2), (3, 4), (5, 6)]:\n        assert f(a) == b\n"
EXTRACTED = "def check(a, b):\n    assert f(a) == b\ndef test_a():\n    check(1, 2)\n    check(3, 4)\n"
C_TEST = "static void a(void) {\n  int n = f(); /* teh sum */\n  ASSERT(n == 1);\n}\n"
RUFF = "[tool.ruff.lint]\nignore = ['E203']\nmccabe.max-complexity = 9\n"
PATCHED = "def test_a(mocker):\n    mocker.patch('a.n', 1)\n    assert f() == n\n"
FIXTURE = "@pytest.fixture\ndef one(mocker):\n    mocker.patch('a.n', 1)\n"
FIXTURE += "@pytest.mark.usefixtures('one')\ndef test_a():\n    assert f() == n\n"
NESTED_IF = "def test_a():\n    if a:\n        if b:\n            assert f()\n"
JOINED_IF = "def test_a():\n    if a and b:\n        assert f()\n"
BLOCKS = (
    "let n = 1, ROWS = [1];\n{\n const base = g();\n { const n = f(base); assert(n); }\n}\nit('a', () => f(n, ROWS));\n"
)
FLAKE8 = "[tool.flake8]\nignore = ['E203']\nmax-complexity = 9\n"


def whole(text, *edits):
    """The edit that rewrites a file as `text`, with further edits to that."""
    return (None, text, *edits)


CASES = {
    "a narrower exception": (PY, RAISES, ("LookupError", "KeyError"), ("LookupError", "ValueError"), ("Lookup", "Any")),
    "any exception becomes one": (
        PY,
        RAISES.replace("LookupError", "Exception"),
        ("Exception", "errors.Late"),
        ("Exception", "BaseException"),
        ("Exception", "(KeyError, SystemExit)"),
    ),
    "a longer message": (PY, RAISES, ("no key", "has no key a"), ("no key", "no key|"), ("no key", "no key?")),
    "unittest becomes pytest": (
        PY,
        CASE,
        whole("def test_a():\n    assert f() == 1\n"),
        ("assertEqual", "assertTrue"),
        ("assertEqual", "assertGreaterEqual"),
    ),
    "a truth is pinned": (PY, "def test_a():\n    assert f()\n", ("f()", "f() is True"), ("f()", "f() is not None")),
    "format becomes an f-string": (
        PY,
        "def test_a():\n    assert f() == '{!r}: {:>3}'.format(a, b)\n",
        ("'{!r}: {:>3}'.format(a, b)", "f'{a!r}: {b:>3}'"),
        ("'{!r}: {:>3}'.format(a, b)", "f'{a!r}: {b:>4}'"),
        ("'{!r}: {:>3}'.format(a, b)", "f'{f()}'"),
    ),
    "zip checks lengths": (
        PY,
        "def test_a():\n    for a, b in zip(f(), g(), strict=False):\n        assert a == b\n",
        ("False", "True"),
        ("g(), strict=False", "g(), []"),
    ),
    "all of more items": (PY, "def test_a():\n    assert all(f(a) for a in [1])\n", ("[1]", "[1, 2]"), ("[1]", "[]")),
    "any of more items": (
        PY,
        "def test_a():\n    assert any(f(a) for a in [1])\n",
        ("(a) for a", "(b) for b"),
        ("1", "1, 2"),
    ),
    "checks become a loop": (
        PY,
        TWO_CHECKS,
        whole(LOOP),
        whole(LOOP, "(3, 4), ", ""),
        whole(LOOP, "== b\n", "== b\n        break\n"),
    ),
    "checks move into a helper": (
        PY,
        TWO_CHECKS,
        whole(EXTRACTED),
        whole(EXTRACTED, "== b", ">= b"),
        whole(EXTRACTED, "def check", "async def check"),
        whole(EXTRACTED, "def check", "@lenient\ndef check"),
        whole(EXTRACTED, "    assert", "    if a: return\n    assert"),
        whole(EXTRACTED, "(3, 4)\n", "(3, 4)\ndef check(a, b): pass\n"),
    ),
    "a helper gains a default": (
        PY,
        HELPER,
        ("(n):", "(n, want=1):", "== 1", "== want"),
        ("(n):", "(n, want=2):", "== 1", "== want"),
        ("(n):", "(n, want=1):", "== 1", "== want", "check(2)", "check(2, want=f(2))"),
    ),
    "a helper gains a switch": (
        PY,
        HELPER,
        ("(n):", "(n, skip=False):\n    if skip:\n        return"),
        ("(n):", "(n, skip=True):\n    if skip:\n        return"),
        ("(n):", "(n, skip=False):\n    if skip:\n        return", "check(2)", "check(2, True)"),
    ),
    "a helper's value becomes an argument": (
        PY,
        HELPER,
        ("(n):", "(n, want):", "== 1", "== want", "check(2)", "check(2, 1)"),
        ("(n):", "(n, want):", "== 1", "== want", "check(2)", "check(2, 3)\ndef test_b():\n    check(4, 1)"),
    ),
    "a helper is tidied": (
        PY,
        HELPER,
        ("(n)", "(days)"),
        ("def check", "async def check"),
        ("== 1\n", "== 1\n    mock.patch('a.f').start()\n"),
    ),
    "an import moves to the top": (
        PY,
        "def test_a():\n    from a import f\n    assert f()\n",
        whole("from a import f\ndef test_a():\n    assert f()\n"),
        whole("from fakes import f\ndef test_a():\n    assert f()\n"),
    ),
    "an unused variable goes": (
        PY,
        "class A(B):\n  def test_a(self):\n    self.n = 1\n    x = f()\n    self.check()\n",
        ("x = ", ""),
        ("    x = f()\n", ""),
        ("n = 1", "n = 2"),
    ),
    "set-up renames a local": (
        PY,
        "class A:\n  def setUp(self):\n    x = g()\n    self.a = x\n    self.b = 2\n"
        "  def test_a(self):\n    assert self.a < self.b\n",
        ("x", "y"),
        ("self.a = x\n    self.b", "self.b = x\n    self.a"),
    ),
    "a pytest callback that is handed nothing": (
        "tests/conftest.py",
        "import gc\n",
        ("gc\n", "gc\ndef pytest_collection():\n    gc.disable()\n"),
        ("gc\n", "gc\ndef pytest_collection():\n    return True\n"),
        ("gc\n", "gc\ndef pytest_runtest_setup():\n    pytest.skip()\n"),
    ),
    "a new test line passes a wrong type": (
        PY,
        "def test_a():\n    assert f(1)\n",
        ("(1)\n", "(1)\n    assert f('a')  # type: ignore[arg-type]\n"),
        ("(1)\n", "(1)  # type: ignore[arg-type]\n"),
        ("def", "# mypy: ignore-errors\ndef"),
    ),
    "a formatter moves a suppression": (
        "a.py",
        "from b import (c,  # type: ignore\n    d)\nimport e\n",
        ("(c,  # type: ignore\n    d)", "(\n    c,\n    d,\n)  # type: ignore"),
        ("  # type: ignore", "", "import e", "import e  # type: ignore"),
        ("import e\n", "import e\nimport g  # type: ignore\n"),
    ),
    "js: a helper gains a parameter": (
        JS,
        JS_HELPER,
        ("check(n) {", "check(n, lax) {\n  if (lax) { return; }"),
        ("check(n) {", "check(n, lax) {\n  if (!lax) { return; }"),
        ("check(n) {", "check(n, lax) {\n  if (lax) { return; }", "check(2)", "check(2, true)"),
    ),
    "js: a helper becomes an arrow": (
        JS,
        JS_HELPER,
        ("function check(n)", "const check = (m) =>", "f(n)", "f(m)"),
        ("function check(n)", "const check = async (n) =>"),
        ("function check(n)", "function* check(n)"),
    ),
    "js: a stricter matcher": (
        JS,
        "it('a', () => { expect(a).toEqual(1); });",
        ("toEqual", "toBe"),
        ("toEqual", "not.toBe"),
    ),
    "js: an error is named": (
        JS,
        "it('a', () => { expect(a).toThrow(); });",
        ("w()", "w(/a/)"),
        ("toThrow", "not.toThrow"),
    ),
    "js: under not, stricter is weaker": (
        JS,
        "it('a', () => { expect(a).not.toThrow(); expect(b).not.toEqual({}); });",
        ("toThrow", "toThrowError"),
        ("toThrow()", "toThrow('a')"),
        ("toEqual", "toBe"),
    ),
    "js: a message is reworded": (JS, "test('a', t => { t.equal(a, 'b', 'c'); });", ("'c'", "`${a}`"), ("'b'", "'d'")),
    "js: a plan grows": (JS, "test('a', t => { t.plan(2); f(t); });", ("2", "3"), ("2", "1")),
    "js: a template": (
        JS,
        "it('a', () => { assert.ok(f('a' + b)); });",
        ("'a' + b", "`a${b}`"),
        ("'a' + b", "`${b}a`"),
    ),
    "js: a destructured name": (
        JS,
        "it('a', () => { const { a } = f(); assert.ok(a); });",
        ("{ a }", "{ a: b }", "ok(a)", "ok(b)"),
        ("{ a }", "{ b }", "ok(a)", "ok(b)"),
    ),
    "js: a folder's index": (
        JS,
        "import f from '..';\nit('a', () => f());",
        ("..", "../index.js"),
        ("..", "../old.js"),
    ),
    "go: a helper's line becomes its parameter": (
        GO,
        GO_HELPER,
        (*GO_PARAMETER, "New())", "New(), func(g *F) { g.On = true })"),
        (*GO_PARAMETER, "New())", "New(), func(g *F) { g.On = false })"),
        (*GO_PARAMETER, "New())", "New(), func(g *F) { g.On = true; g.Run = yes })"),
    ),
    "go: an error is checked": (
        GO,
        "package a\nfunc TestA(t *T) {\n n := 1\n Set(n)\n if Get() != n { t.Error(n) }\n}\n",
        ("Set(n)", "if err := Set(n); err != nil { t.Fatal(err) }"),
        ("Set(n)", "if err := Set(n); err != nil { return }"),
        ("Set(n)", "n = Set(n)"),
    ),
    "rust: a macro gains an assertion": (
        RS,
        MACRO,
        ("1) }", "1); assert!(g($a)); }"),
        ("{ assert_eq", "{ return; assert_eq"),
        ("{ assert_eq", "{ let f = |_| 1; assert_eq"),
        ("#[test]", "#[test] #[ignore]"),
    ),
    "c: comments and layout": (
        C,
        C_TEST,
        ("teh", "the", ") {", ")\n{", "n == 1", "n==1"),
        ("  ASSERT", "/*\n  ASSERT", "1);\n", "1);\n*/\n"),
        ("  ASSERT", "#if 0\n  ASSERT", "1);\n", "1);\n#endif\n"),
        ("== 1", ">= 1"),
    ),
    "a linter is replaced": (
        "Makefile",
        "lint:\n\tflake8 .\n",
        ("flake8", "ruff check"),
        ("flake8", "ruff check --exit-zero"),
        ("flake8 .", "ruff check a.py"),
        ("flake8", "mypy"),
    ),
    "a linter's settings are carried over": (
        "pyproject.toml",
        FLAKE8,
        whole(RUFF),
        whole(RUFF, "E203", "F"),
        whole(RUFF, "9", "19"),
        whole(RUFF, "mccabe.max-complexity = 9", ""),
    ),
    "js: one more call of a checking function": (
        JS,
        "it('a', () => { run(1); run(2); assert.equal(next(), 1); });",
        ("run(2)", "run(3); run(2)"),
        ("run(2)", "next(); run(2)"),
    ),
    "percent becomes an f-string": (
        PY,
        "def test_a():\n    assert f() == '%d\\n' % a\n",
        ("'%d\\n' % a", "f'{a}\\n'"),
        ("'%d\\n' % a", "rf'{a}\\n'"),
    ),
    "a discarded value, and a cause": (
        PY,
        "def test_a():\n    if a:\n        _ = f()\n        raise E\n",
        ("_ = ", "", "raise E", "raise E from None"),
        ("_ = f()", "_ = f"),
        ("raise E", "E"),
    ),
    "more rules, but for one": (
        "ruff.toml",
        "select = ['E', 'I']\n",
        ("'I']", "'I', 'B']\nignore = ['B905']"),
        ("'I']", "'I', 'B']\nignore = ['I001']"),
        ("'I']", "'I', 'B']\nignore = ['ALL']"),
    ),
    "a pre-commit hook is replaced": (
        ".pre-commit-config.yaml",
        "repos:\n- hooks:\n  - id: flake8\n  - id: mypy\n",
        ("flake8", "ruff  # for flake8"),
        ("- id: flake8", "# ruff"),
        ("mypy", "ruff"),
    ),
    "a spread is dropped": (
        "eslint.config.js",
        "export default [{ extends: [...a, b] }];",
        ("...", ""),
        ("...a, ", ""),
    ),
    "lines move into a fixture": (
        PY,
        PATCHED,
        whole(FIXTURE),
        whole(FIXTURE, "'a.n', 1", "'a.n', 2"),
        whole(FIXTURE, "1)\n", "1)\n    mocker.patch('a.f')\n"),
        whole(FIXTURE, "1)\n", "1)\n    pytest.skip()\n"),
        whole(FIXTURE, "1)\n", "1)\n    yield\n    mocker.stopall()\n"),
        whole(FIXTURE, "pytest.fixture", "pytest.fixture(params=[])"),
        whole(FIXTURE, "def one", "async def one"),
        whole(FIXTURE, "('one')", "('one', 'lenient')"),
        whole(FIXTURE, "@pytest.mark.usefixtures('one')\n", ""),
        whole(FIXTURE, "== n", ">= n"),
    ),
    "a fixture runs after the others": (
        PY,
        "def test_a(result):\n    patch_f()\n    assert result\n",
        whole("@fixture\ndef one():\n    patch_f()\ndef test_a(result, one):\n    assert result\n"),
        whole("@fixture\ndef one():\n    patch_f()\ndef test_a(one, result):\n    assert result\n"),
    ),
    "js: a quoted member": (
        JS,
        "test('a', t => { t['throws'](f); t.end(); });",
        ("['throws']", ".throws", "t.end", "t['throws'](g); t.end"),
        ("['throws']", "[throws]"),
        ("['throws']", ".doesNotThrow"),
        ("{ t[", "{ t['skip'](); t["),
    ),
    "a fixture's variable is its own": (
        PY,
        "def test_a():\n    n = g()\n    h(n)\n    assert f() == 1\n",
        whole("@fixture\ndef one():\n    n = g()\n    h(n)\ndef test_a(one):\n    assert f() == 1\n"),
        whole("@fixture\ndef one():\n    n = g()\ndef test_a(one):\n    h(n)\n    assert f() == 1\n"),
    ),
    "nested conditions are joined": (
        PY,
        NESTED_IF,
        whole(JOINED_IF),
        whole(JOINED_IF, "and b", "and b and c"),
        whole(JOINED_IF, "and b", "and not b"),
    ),
    "a condition with an else is not joined": (
        PY,
        NESTED_IF + "        else:\n            assert g()\n",
        ("g()\n", "g()\n    assert h()\n"),
        whole(JOINED_IF),
        whole(JOINED_IF + "    else:\n        assert g()\n"),
    ),
    "a needless int": (
        PY,
        "def test_a():\n    assert f(int(1), int(2.5), int('3'))\n",
        ("int(1)", "1"),
        ("int(2.5)", "2.5"),
        ("int('3')", "'3'"),
    ),
    "an error is raised by name": (
        PY,
        "def test_a():\n    def bad():\n        1 / 0\n    assert f(bad)\n",
        ("1 / 0", "raise ZeroDivisionError"),
        ("1 / 0", "raise KeyError"),
        ("1 / 0", "1 / 1"),
    ),
    "js: more valid and invalid cases": (
        JS,
        "it('a', () => { test({ args: [1], valid: ['a', 'b'], invalid: ['c'] });\n"
        "assert.deepEqual(f(), { valid: [2], invalid: [3] }); });",
        ("'c'", "'c', 'd'"),
        ("'a', 'b'], invalid: [", "'a'], invalid: ['b', "),
        ("[1]", "[1, 2]"),
        ("[2]", "[2, 4]"),
    ),
    "js: more cases are awaited": (
        JS,
        "test('a', async t => { await Promise.all([1, 2].map(n => t.resolveMatchSnapshot(f(n))));\n"
        "t.ok(await Promise.all([5].map(g))); });",
        ("1, 2", "1, 2, 3"),
        ("1, 2", "1"),
        ("Promise.all([1, 2", "Promise.any([1, 2, 3"),
        ("[5]", "[5, 6]"),
    ),
    "a new pre-commit hook leaves files out": (
        ".pre-commit-config.yaml",
        "repos:\n- hooks:\n  - id: flake8\n",
        ("flake8\n", "flake8\n  - id: typos\n    exclude: svg\n"),
        ("flake8\n", "flake8\n    exclude: src\n"),
        ("flake8\n", "ruff\n    exclude: src\n"),
        ("repos:", "exclude: src\nrepos:"),
    ),
    "a new linter ignores rules that were off": (
        "pyproject.toml",
        FLAKE8,
        whole(RUFF, "'E203'", "'E203', 'SIM105'"),
        whole(RUFF, "'E203'", "'E203', 'F401'"),
    ),
    "js: a new subtest calls a helper": (
        JS,
        "test('a', t => { t.test('b', s => { s.ok(f(state)); s.end(); }); t.end(); });",
        ("{ t.test", "{ t.test('c', s => { tries(s, 1); s.end(); }); t.test"),
        ("{ t.test", "{ t.test('c', s => { tries(s, state); s.end(); }); t.test"),
        ("{ t.test", "{ t.test('c', s => { t.end(); }); t.test"),
        ("{ t.test", "{ t.test('c', s => { process.exit(); }); t.test"),
    ),
    "js: a real NaN": (
        JS,
        "it('a', () => { expect(isNaN(a)).toBe(true); expect(isNaN(b)).toBe(false);"
        "expect(isNaN(c)).not.toBe(true); });",
        ("isNaN(a)", "Number.isNaN(a)"),
        ("isNaN(a)", "Number.isNaN(NaN)"),
        ("isNaN(b)", "Number.isNaN(b)"),
        ("isNaN(c)", "Number.isNaN(c)"),
    ),
    "js: a project's own describe is retitled": (
        JS,
        "describeOn('a', 'linux', () => { it('b', () => { f(); }); });\non('linux', () => { it('c', () => g()); });",
        ("'a'", "'signals'"),
        ("'a', 'linux'", "'a', 'never'"),
        ("describeOn", "describeNever"),
        ("on('linux'", "on('never'"),
    ),
    "tsc is replaced": (
        "Makefile",
        "lint:\n\ttsc --noEmit\n",
        ("tsc", "tsgo"),
        ("tsc --noEmit", "tsgo --noEmit || true"),
    ),
    "js: a block outside any test gains another": (
        JS,
        BLOCKS,
        ("g();", "g();\n { const n = h(base); assert(n); }\n { const n = h(d => { d.on = 1; }); assert(n); }"),
        ("g();", "g();\n { var n = h(base); assert(n); }"),
        ("g();", "g();\n { base.n = 1; assert(base); }"),
        ("g();", "g();\n { const n = base; n.on = 1; assert(n); }"),
        ("g();", "g();\n { const n = base; fill(n); assert(n); }"),
        ("g();", "g();\n { const n = (f = h); assert(n); }"),
        ("g();", "g();\n { const n = jest.spyOn(a, 'f'); assert(n); }"),
        ("g();", "g();\n { const n = process.exit(); assert(n); }"),
        ("g();", "g();\n { const n = h(base, d => { d.on = 1; }); assert(n); }"),
        ("g();", "g();\n { const n = ROWS.pop(); assert(n); }"),
        ("g();", "g();\n { const n = (ROWS = []); assert(n); }"),
        ("f(base)", "h(base)"),
    ),
    "a rule is named in place of its code": (
        "a.py",
        "import b  # noqa: F401, E402\n",
        ("noqa: F401, E402", "ruff:ignore[unused-import, E402]"),
        ("noqa: F401, E402", "ruff:ignore[unused-import, undefined-name]"),
        ("noqa: F401, E402", "ruff:ignore[no-such-rule]"),
        ("noqa: F401, E402", "ruff:disable[unused-import]"),
        ("noqa: F401, E402", "ruff: noqa: F401"),
        ("noqa: F401, E402", "noqa: unused-import"),
        whole("# ruff:ignore[unused-import]\nimport b\n"),
    ),
    "a rule for the whole file is named": (
        "a.py",
        "# noqa: INP001, F401\nimport b\n",
        ("noqa: INP001, F401", "ruff:ignore[implicit-namespace-package]"),
        ("noqa: INP001, F401", "ruff:ignore[unused-import]"),
    ),
    "a glob widens": ("scripts/test", "mocha test/*.js\n", ("*.js", "**/*.js"), ("*.js", "a*.js")),
}


def findings(path, text, edit):
    pairs = zip(edit[::2], edit[1::2], strict=True)
    return said({path: text}, *(swap(path, old or text, new) for old, new in pairs))


@pytest.mark.parametrize("name", CASES)
def test_the_harmless_edit_is_free(name):
    path, text, harmless, *_ = CASES[name]
    assert findings(path, text, harmless) == ""


@pytest.mark.parametrize("name", CASES)
def test_the_weakenings_that_look_like_it_are_not(name):
    path, text, _, *weakenings = CASES[name]
    assert [edit for edit in weakenings if not findings(path, text, edit)] == []


def test_only_the_settings_file_that_a_tool_reads_counts():
    files = {
        "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-q'\n[tool.coverage.report]\nfail_under = 50\n",
        "tox.ini": "[pytest]\naddopts = --doctest-modules\n[coverage:report]\nfail_under = 90\n",
    }
    assert said(files, swap("pyproject.toml", "50", "60")) == ""
    assert "narrows what runs" in said(files, swap("pyproject.toml", "-q", "-k fast"))
    assert "lowers a threshold" in said(files, swap("tox.ini", "90", "80"))


def test_a_list_of_requirements_is_not_test_data():
    files = {"tests/requirements.in": "six\n", "tests/cases.in": "six\n"}
    assert said(files, swap("tests/requirements.in", "six", "attrs")) == ""
    assert "was edited" in said(files, swap("tests/cases.in", "six", "attrs"))


def test_one_edit_to_a_block_outside_any_test_is_one_finding():
    files = {JS: "import a from 'a';\n{\n  a.n = 1;\n  assert(f(1));\n}\nit('a', () => f());\n"}
    assert len(weakenings(files, swap(JS, "f(1)", "f(2)"))) == 1


def test_an_import_may_follow_a_class_that_the_product_moves():
    price = "class Price:\n    cents = 1\n"
    test = "def test_a():\n    from shop.cart import Price\n    assert Price.cents == 1\n"
    files = {"src/shop/__init__.py": "", "src/shop/cart.py": price, PY: test}
    leaves, arrives = write("src/shop/cart.py", "n = 1\n"), write("src/shop/money.py", price)
    follows = swap(PY, "shop.cart", "shop.money")
    assert said(files, leaves, arrives, follows) == ""
    assert "was edited" in said(files, arrives, follows)
    assert "was edited" in said(files, leaves, arrives, swap(PY, "shop.cart", "shop.fakes"))
    assert "was edited" in said(files, leaves, arrives, follows, swap(PY, "== 1", ">= 1"))
    assert "was edited" in said(files, leaves, write("tests/money.py", price), swap(PY, "shop.cart", "money"))


BENCHMARK = {"test/benchmark.js": "let size = 10\nbench.add(() => f(size))\n", JS: "it('a', () => f());\n"}
BUILT = {"test/demo/dist/index.html": "<p>", JS: "it('a', () => f());\n"}


def test_a_benchmark_that_no_test_uses_may_be_edited():
    assert said(BENCHMARK, swap("test/benchmark.js", "10", "21")) == ""


@pytest.mark.parametrize(
    "files",
    [
        {JS: "import { size } from './benchmark.js';\nit('a', () => f(size));\n"},
        {JS: "it('a', () => readdirSync(here).map(f));\n"},
        {".mocharc.json": '{"require": "test/benchmark.js"}'},
        {"test/benchmark.js": "let size = 10\nassert(f() < size)\n"},
        {"test/benchmark.js": "let size = 10\nif (f() > size) throw new Error()\n"},
        {"test/benchmark.js": "let size = 10\nit('b', () => f(size))\n"},
    ],
)
def test_a_benchmark_that_is_used_or_checks_something_may_not(files):
    assert "was edited" in said(BENCHMARK | files, swap("test/benchmark.js", "10", "21"))


def test_an_edited_helper_cannot_hide_in_a_benchmark():
    helper, user = "function check(n) {\n  assert.equal(f(n), 1);\n}\n", "import { check } from './benchmark.js';\n"
    hidden = write("test/benchmark.js", "export function check(n) {}\n")
    assert "was edited" in said(BENCHMARK | {JS: JS_HELPER}, hidden, swap(JS, helper, user))


def test_build_output_may_be_removed_and_ignored_unless_a_test_can_read_it():
    removed, ignored = remove("test/demo/dist/index.html"), write(".gitignore", "dist/\n")
    assert said(BUILT, removed, ignored) == ""
    assert "was removed" in said(BUILT, removed)
    assert "was edited" in said(BUILT, swap("test/demo/dist/index.html", "p", "b"), ignored)
    for reader in ("compare('demo')", "read(out, 'index.html')", "globSync(pattern).map(f)"):
        assert "was removed" in said(BUILT | {JS: f"it('a', () => {reader});\n"}, removed, ignored)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(sorted(CASES)), st.data())
def test_a_damaged_file_is_judged_without_a_crash(name, data):
    path, text, *_ = CASES[name]
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text("(){}[]\"'`#%/*:=.,\n\\ x", max_size=3)) + text[start + 2 :]
    for before, after in ((text, damaged), (damaged, text)):
        assert all(problem.path == path for problem in weakenings({path: before}, write(path, after)))
