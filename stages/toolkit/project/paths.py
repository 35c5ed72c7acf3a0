"""Which files are tests, which configure a test runner, and which decide what is installed."""

import re
from collections.abc import Container

from pathspec import GitIgnoreSpec

from stages.toolkit.config.schema import Verify

TEST_SIDE = GitIgnoreSpec.from_lines(
    [
        *("test/", "tests/", "Tests/", "/testing/", "spec/", "e2e/", "testdata/", "test-d/", "*_tests/"),
        *("__tests__/", "__snapshots__/", "__mocks__/", "__fixtures__/", "*.snap", "*.ambr"),
        *("test_*.py", "*_test.py", "*_tests.py", "tests.py", "/test.py", "conftest.py"),
        *("*_test.go", "tests.rs", "*_test.rs", "*_tests.rs", "*_spec.rb", "*_test.rb"),
        *(
            f"{stem}.{extension}"
            for stem in ("*.test", "*.spec", "*.test-d", "*-test", "*_test", "/test", "/test-*")
            for extension in ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
        ),
    ]
)
RUNNER_CONFIG = GitIgnoreSpec.from_lines(
    [
        *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "conftest.py"),
        *("setup.cfg", "pyproject.toml", "package.json", "Cargo.toml", "**/.cargo/config", "**/.cargo/config.toml"),
        *("jest.config.*", "jest.setup.*", "setupTests.*", ".mocharc*", "node.config.json"),
        *("vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "vite.config.*"),
        # Python would load these in place of the runner, or before it.
        *("sitecustomize.py", "usercustomize.py", "arcus_*.py", "/pytest.py", "/pytest/", "/unittest.py", "/unittest/"),
    ]
)
LOCK_NAME = r"(uv|poetry|yarn|Cargo)\.lock|(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go\.(mod|sum|work\.sum)"
LOCK = re.compile(rf"(^|/)({LOCK_NAME})$")
# One expression rather than a list of globs, as it is tried on every path.
MANIFEST = re.compile(
    rf"(?:^|/)(?:{LOCK_NAME}"
    r"|(pyproject|uv|poetry|Cargo|rust-toolchain)\.toml|setup\.(py|cfg)|\.(python|node)-version|rust-toolchain"
    r"|([^/]*requirements|requirements/|constraints)[^/]*\.txt"
    r"|package\.json|pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc|\.yarnrc\.yml|go\.work"
    r"|pom\.xml|build\.gradle(\.kts)?|Gemfile(\.lock)?|composer\.(json|lock)"
    r"|(node_modules|\.venv)(/.*)?)$"  # A commit that holds these would overwrite what is installed.
)


class TestSide:
    __test__ = False

    def __init__(self, verify: Verify, scripts: Container[str] = ()) -> None:
        self.scripts = scripts
        self.tests = GitIgnoreSpec.from_lines(verify.test_paths)
        self.source = GitIgnoreSpec.from_lines(verify.source_paths)

    def holds(self, path: str) -> bool:
        usual = path in self.scripts or TEST_SIDE.match_file(path)
        return self.tests.match_file(path) or (usual and not self.source.match_file(path))
