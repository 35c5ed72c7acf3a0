"""Which files are tests, which configure a test runner, and which decide what is installed."""

import re
from collections.abc import Container, Iterable
from itertools import chain

from pathspec import GitIgnoreSpec

from stages.toolkit.config.schema import VerifyTable
from stages.toolkit.project.languages.registry import LANGUAGES

_FILES = [language.files for language in LANGUAGES]
_TESTS_IN_ANY_LANGUAGE = ("test/", "tests/", "Tests/", "/testing/", "spec/", "e2e/", "testdata/", "*_tests/", "*.snap")
_BUILD_SCRIPTS = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", ".justfile", ".pre-commit-config.yaml")
# Arcus has no record of these languages, but can test them through a JUnit report.
_OTHER_TESTS = ("*_spec.rb", "*_test.rb")
_OTHER_MANIFESTS = ("Gemfile", "Gemfile.lock", "composer.json", "composer.lock")


def _named(names: Iterable[str], *expressions: str) -> re.Pattern[str]:
    """Matches these file names in any folder. Every path is tried, and one expression is quicker than globs."""
    choices = "|".join(re.escape(name).replace(r"\*", "[^/]*") for name in names)
    return re.compile("|".join([rf"(?:^|/)(?:{choices})$", *expressions]))


TEST_SIDE = GitIgnoreSpec.from_lines(chain(_TESTS_IN_ANY_LANGUAGE, _OTHER_TESTS, *(each.tests for each in _FILES)))
RUNNER_CONFIG = GitIgnoreSpec.from_lines(chain(*(each.runner_config for each in _FILES)))
LOCK = _named(chain(*(each.lock_files for each in _FILES)))
MANIFEST = _named(
    chain(_OTHER_MANIFESTS, *((*each.manifests, *each.lock_files, *each.toolchain_pins) for each in _FILES)),
    r"(?:^|/)(?:node_modules|\.venv)(?:/|$)",  # A commit that holds these would overwrite what is installed.
)
READ_FOR_COMMANDS = _named(
    chain(_BUILD_SCRIPTS, *((*each.read_for_commands, *each.toolchain_pins) for each in _FILES)),
    r"^\.github/workflows/[^/]+\.ya?ml$",
    r"(?:^|/)[\w.-]*(?:test|check|lint|ci|cover|install|start|migrate)[\w.-]*\.sh$",
    r"(?:^|/)(?:scripts?|bin|ci|tools)/[\w-]*(?:test|check|lint|ci|cover|install|start|migrate)[\w-]*$",
    r"^\.context/.*\.md$",
    r"(?:^|/)(?:[\w.-]*compose[\w.-]*\.ya?ml|\.env|\.tool-versions)$",
)


class TestSide:
    __test__ = False

    def __init__(self, verify: VerifyTable, scripts: Container[str] = ()) -> None:
        self.scripts = scripts
        self.tests = GitIgnoreSpec.from_lines(verify.test_paths)
        self.source = GitIgnoreSpec.from_lines(verify.source_paths)

    def holds(self, path: str) -> bool:
        usual = path in self.scripts or TEST_SIDE.match_file(path)
        return self.tests.match_file(path) or (usual and not self.source.match_file(path))
