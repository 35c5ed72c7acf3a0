"""`python -m unittest`, running the selected tests and reporting each as it finishes."""

from __future__ import annotations

import os
import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arcus_events import Events  # type: ignore[import-not-found]

events = Events(os.environ["ARCUS_REPORTER"])


def is_stand_in(test: Any) -> bool:
    """The loader makes one for a module that it could not import, or that skipped itself."""
    return type(test).__module__ == "unittest.loader"


def place(test: Any) -> dict[str, str]:
    if hasattr(test, "_dt_test"):  # A doctest. That module is slow to import.
        return {"path": str(test._dt_test.filename), "name": test.id()}
    if is_stand_in(test):
        return {"path": file_of(test._testMethodName), "name": "(file)"}
    if fixture := re.fullmatch(r"(\w+) \((.+)\)", "" if isinstance(test, unittest.TestCase) else test.id()):
        module, _, group = fixture[2].rpartition(".") if "Class" in fixture[1] else (fixture[2], "", "")
        return {"path": file_of(module), "name": f"{group}::{fixture[1]}".lstrip(":")}
    return {"path": file_of(type(test).__module__), "name": f"{type(test).__qualname__}::{test._testMethodName}"}


def file_of(module: str) -> str:
    stem = module.replace(".", "/")
    guesses = (str(Path(folder, stem + end).absolute()) for folder in sys.path for end in (".py", "/__init__.py"))
    return getattr(sys.modules.get(module), "__file__", None) or next(filter(os.path.isfile, guesses), module)


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.BaseTestSuite) else [test]


class Result(unittest.TextTestResult):
    """Reads each test's outcome from the lists that unittest keeps."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.read = dict.fromkeys(("failures", "errors", "unexpectedSuccesses", "skipped", "expectedFailures"), 0)

    def startTest(self, test: Any) -> None:
        self.report_fixtures()
        super().startTest(test)
        if not is_stand_in(test):
            events.write("start", **place(test))

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        found = [(status, said) for owner, status, said in self.news() if owner is test or status != "skipped"]
        status, said = found[0] if found else ("passed", "")
        if is_stand_in(test) and status == "error":
            events.write("load_error", **place(test), message=said, cause=said.strip().splitlines()[-1])
        else:
            events.write("test", **place(test), status=status, message=said)

    def stopTestRun(self) -> None:
        self.report_fixtures()
        super().stopTestRun()

    def report_fixtures(self) -> None:
        """What happened between tests: in setUpClass, tearDownModule and the like."""
        for owner, status, said in self.news():
            events.write("test", **place(owner), status=status, message=said)

    def news(self) -> Iterator[tuple[Any, str, str]]:
        for kind, status in zip(self.read, ("failed", "error", "failed", "skipped", "skipped")):  # noqa: B905
            entries = getattr(self, kind)[self.read[kind] :]
            self.read[kind] += len(entries)
            for entry in entries:
                owner, said = entry if isinstance(entry, tuple) else (entry, "It passed, but was expected to fail.")
                yield owner, status, said


class Runner(unittest.TextTestRunner):
    resultclass: Any = Result

    def run(self, test: Any) -> Any:
        wanted = [
            t for t in flatten(test) if events.wants(place(t)["path"], None if is_stand_in(t) else place(t)["name"])
        ]
        events.write("begin")
        result = super().run(test if events.only is None else unittest.TestSuite(wanted))
        events.finish()
        events.write("end")
        return result


if __name__ == "__main__":
    unittest.main(module=None, testRunner=Runner)
