"""Classifies how a test fails on code that lacks the change."""

import re
from pathlib import PurePosixPath

from stages.toolkit.project.languages.registry import language_of
from stages.toolkit.project.results import LoadError, SuiteResult, TestResult
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.report import RedKind

LIMITS = ("time", "memory")
_MISSING_NAME = re.compile(
    r"\b(ImportError|ModuleNotFoundError)\b|has no attribute|unexpected keyword argument"
    r"|is not a (function|constructor)|Cannot find (module|package)|does not provide an export"
)
_OUT_OF_RESOURCES = re.compile(r"\bMemoryError\b|Timeout >|timed out|heap out of memory")
_UNDEFINED = re.compile(r"NameError: name '(\w+)'|ReferenceError: (\w+) is not defined|^(\w+) is not defined")
_BROKEN = re.compile(r"fixture '\w+' not found|async def functions are not natively supported")


def kind_of(failure: TestResult) -> RedKind:
    """Whether the test failed an assertion, hit a limit, or used a name that does not exist yet."""
    headline = failure.message.strip().partition("\n")[0]
    if re.match(r"(Assertion|assert\b)", headline):
        return "assertion"
    if _OUT_OF_RESOURCES.search(headline):
        return "limit"
    return "missing name" if _MISSING_NAME.search(headline) else "assertion"


def is_its_own_error(failure: TestResult, test: Definition | None) -> bool:
    """Whether the test itself is broken: it uses a name that it never imported, or a fixture that nobody wrote."""
    undefined = {name for names in _UNDEFINED.findall(failure.message) for name in names if name}
    return bool(_BROKEN.search(failure.message)) or (test is not None and bool(undefined & test.uses))


def load_error_of(path: str | None, suite: SuiteResult) -> LoadError | None:
    """The error that kept a file from loading: its own, or that of its conftest, Go package or Rust crate."""
    if own := next((error for error in suite.load_errors if error.path == path), None):
        return own
    if any(test.path == path for test in suite.tests):
        return None
    return next((error for error in suite.load_errors if _stops(error.path, path or "")), None)


def _stops(broken: str, path: str) -> bool:
    """Whether a load error in `broken` keeps the tests in `path` from running."""
    file, other = PurePosixPath(broken), PurePosixPath(path)
    language = language_of(path)
    if not path or (language and language.is_compiled):
        return True
    return other.is_relative_to(file.parent if file.name in ("conftest.py", "__init__.py") else file)
