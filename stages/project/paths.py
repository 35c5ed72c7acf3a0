"""Which files are tests, which configure a test runner, and which decide what is installed."""

from pathspec import GitIgnoreSpec

from stages.config import Verify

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
LOCK_NAMES = (
    *("uv.lock", "poetry.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"),
    *("go.mod", "go.sum", "go.work.sum", "Cargo.lock"),
)
LOCKS = GitIgnoreSpec.from_lines(LOCK_NAMES)
MANIFESTS = GitIgnoreSpec.from_lines(
    [
        *LOCK_NAMES,
        *("pyproject.toml", "setup.py", "setup.cfg", "uv.toml", "poetry.toml", ".python-version"),
        *("*requirements*.txt", "**/requirements/*.txt", "constraints*.txt"),
        *("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".nvmrc", ".node-version"),
        *("go.work", "Cargo.toml", "rust-toolchain", "rust-toolchain.toml"),
        *("pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "Gemfile.lock", "composer.json", "composer.lock"),
        *("node_modules", ".venv"),  # A commit that holds these would overwrite what is installed.
    ]
)


class TestSide:
    __test__ = False

    def __init__(self, verify: Verify) -> None:
        self.tests = GitIgnoreSpec.from_lines(verify.test_paths)
        self.source = GitIgnoreSpec.from_lines(verify.source_paths)

    def holds(self, path: str) -> bool:
        return self.tests.match_file(path) or (TEST_SIDE.match_file(path) and not self.source.match_file(path))
