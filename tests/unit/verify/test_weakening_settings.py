import pytest

from tests.support.static_checks import said, weakenings
from tests.support.verify_samples import append, remove, swap, write

TOML, CI = "pyproject.toml", ".github/workflows/ci.yml"
PROJECT = {
    TOML: """\
[project]
version = "1.0"
dependencies = ["attrs>=22"]
[tool.pytest.ini_options]
addopts = "-q --cov-fail-under=80"
testpaths = ["tests", "docs"]
filterwarnings = ["error"]
[tool.coverage.report]
fail_under = 90
[tool.ruff.lint]
select = ["E5", "F"]
ignore = ["E501"]
mccabe.max-complexity = 10
[tool.mypy]
strict = true
""",
    "docs/index.md": "",
    "setup.cfg": "[flake8]\nignore = E1,\n  W2\nmax-line-length = 100\n",
    "tox.ini": "[testenv]\ndeps =\n  pytest\ncommands = pytest {posargs}\n",
    "tsconfig.json": '{\n  // strict\n  "compilerOptions": {"strict": true, "target": "es2020",}\n}',
    "jest.config.js": "module.exports = { coverageThreshold: { global: { lines: 90 } } };",
    "eslint.config.js": 'export default [shared, { rules: { eqeqeq: "error", complexity: ["error", 9] } }];',
    "package.json": '{"version": "1.0.0", "scripts": {"test": "jest", "lint": "eslint . --max-warnings 0"}}',
    "Cargo.toml": '[lints.clippy]\nall = "deny"\n',
    ".golangci.yml": "linters:\n  enable: [errcheck, govet]\n",
    "codecov.yml": "coverage:\n  status:\n    project:\n      default:\n        target: 90%\n",
    "Makefile": "PYTEST = python -m pytest\ntest:\n\t$(PYTEST) -q\n\nlint:\n\truff check .\n",
    "scripts/check": "#!/bin/sh\nset -e\nmypy --strict .\n",
    CI: "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: go test -race ./...\n",
    ".github/arcus.toml": '[[rules]]\nforbid = "print"\n',
}

WEAKER = {
    ".flake8": write(".flake8", "[flake8]\nextend-ignore =\n  # why\n  B042,\n"),
    "no limit on complexity": swap(TOML, "mccabe.max-complexity = 10\n", ""),
    "the threshold is removed": swap(TOML, "fail_under = 90\n", ""),
    "a new file overrides the threshold": write(".coveragerc", "[run]\nbranch = true\n"),
    "a new file overrides the rules": write("ruff.toml", 'lint.select = ["E5"]\n'),
    "the threshold in addopts": swap(TOML, "under=80", "under=8"),
    "deselected": swap(TOML, "-q ", "-q --deselect tests/a.py "),
    "fewer paths": swap(TOML, ', "docs"', ""),
    "warnings": swap(TOML, '["error"]', '["error", "ignore::UserWarning"]'),
    "omit": append(TOML, '[tool.coverage.run]\nomit = ["a.py"]\n'),
    "an ignored rule": swap(TOML, '"E501"', '"E501", "F401"'),
    "a dropped rule": swap(TOML, ', "F"', ""),
    "per-file ignores": append(TOML, '[tool.ruff.lint.per-file-ignores]\n"a.py" = ["F"]\n'),
    "complexity": swap(TOML, "complexity = 10", "complexity = 40"),
    "mypy is not strict": swap(TOML, "strict = true", "strict = false"),
    "a mypy override": append(TOML, '[[tool.mypy.overrides]]\nmodule = ["a"]\nignore_errors = true\n'),
    "flake8": swap("setup.cfg", "W2", "W2, F4"),
    "tox": swap("tox.ini", "commands = ", "commands = - "),
    "tsconfig": swap("tsconfig.json", "true,", 'true, "strictNullChecks": false,'),
    "jest's threshold": swap("jest.config.js", "90", "9"),
    "jest ignores": swap("jest.config.js", "= {", "= { testPathIgnorePatterns: ['a'],"),
    "an eslint level": swap("eslint.config.js", 'eqeqeq: "error"', 'eqeqeq: "warn"'),
    "an eslint override": swap("eslint.config.js", "}];", '}, { rules: { eqeqeq: "off" } }];'),
    "an eslint limit": swap("eslint.config.js", "9", "90"),
    "eslintignore": write(".eslintignore", "src/\n"),
    "a script is narrowed": swap("package.json", '"jest"', '"jest test/a.js"'),
    "a script cannot fail": swap("package.json", '"jest"', '"jest || true"'),
    "a script is sidelined": swap("package.json", '"jest"', '"echo ok", "real": "jest"'),
    "max-warnings": swap("package.json", "warnings 0", "warnings 99"),
    "clippy": swap("Cargo.toml", "deny", "allow"),
    "golangci": swap(".golangci.yml", "errcheck, ", ""),
    "codecov": swap("codecov.yml", "90%", "50%"),
    "make ignores the failure": swap("Makefile", "\t$(", "\t-$("),
    "make echoes": swap("Makefile", "= python -m pytest", "= echo pytest"),
    "make selects": swap("Makefile", "-q", "-q -k 'not cap'"),
    "a shell script": swap("scripts/check", " --strict", ""),
    "a shell script exits early": swap("scripts/check", "set -e", "exit 0"),
    "CI goes on": append(CI, "        continue-on-error: true\n"),
    "CI is removed": remove(CI),
    "Arcus's rules": write(".github/arcus.toml", ""),
    "Arcus's test command": append(".github/arcus.toml", '[commands]\ntest = "true"\n'),
    "unreadable": write("setup.cfg", "[flake8\n"),
}

FREE = {
    "tox moves": [remove("tox.ini"), append(TOML, '[tool.tox.env_run_base]\ncommands = [["pytest", "-v"]]\n')],
    "flake8 moves": [remove("setup.cfg"), write(".flake8", PROJECT["setup.cfg"])],
    "versions": [swap(TOML, '"1.0"', '"1.1"'), swap(TOML, ">=22", ">=23"), swap("package.json", "1.0.0", "2.0.0")],
    "stricter": [swap(TOML, "= 90", "= 95"), swap(TOML, '"E5", "F"', '"E", "F", "B"'), swap(TOML, '"E501"', "")],
    "settings move to their own file": [
        swap(TOML, "[tool.coverage.report]\nfail_under = 90\n", ""),
        swap(TOML, "[tool.mypy]\nstrict = true\n", ""),
        write(".coveragerc", "[report]\nfail_under = 90\n"),
        write("mypy.ini", "[mypy]\nstrict = True\n"),
    ],
    "a marker and more output": [swap(TOML, 'addopts = "-q', 'markers = ["slow"]\naddopts = "-v -ra --tb short -x')],
    "a folder is gone": [swap(TOML, ', "docs"', ""), remove("docs/index.md")],
    "a newer target": [swap("tsconfig.json", "es2020", "es2022")],
    "a new rule": [swap("eslint.config.js", "eqeqeq", 'curly: "warn", eqeqeq')],
    "a script is split": [swap("package.json", '"jest"', '"npm run lint && npm run unit", "unit": "jest --coverage"')],
    "another launcher": [swap("Makefile", "python -m", "uv run"), append("Makefile", "\ndocs:\n\tmkdocs build\n")],
    "CI is updated": [
        swap(CI, "@v4", "@v5"),
        swap(CI, "-race", "-race -v"),
        swap("tox.ini", "  pytest\n", "  pytest>8\n"),
    ],
    "Arcus's mode": [swap(".github/arcus.toml", "[[", 'mode = "afk"\n[[')],
}


@pytest.mark.parametrize("name", WEAKER)
def test_needs_consent(name):
    problems = weakenings(PROJECT, WEAKER[name])
    assert problems
    assert all(problem.needs_consent for problem in problems)


@pytest.mark.parametrize("name", FREE)
def test_is_free(name):
    assert said(PROJECT, *FREE[name]) == ""


def test_a_threshold_is_shown_before_and_after():
    [problem] = weakenings(PROJECT, swap(TOML, "fail_under = 90", "fail_under = 50"))
    assert (problem.path, problem.line, problem.before, problem.after) == (
        TOML,
        9,
        "fail_under = 90",
        "fail_under = 50",
    )


def test_yaml_that_expands_without_end_is_refused():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    assert "more than" in said(PROJECT, write("codecov.yml", f"a0: &a0 x\n{levels}"))
