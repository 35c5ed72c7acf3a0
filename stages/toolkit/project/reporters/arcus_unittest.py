"""Selects and reports the tests of any runner that is built on unittest, such as Django's."""

from __future__ import annotations

import os
import re
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

STATUSES = {
    "addFailure": "failed",
    "addError": "error",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def attach() -> None:
    listener = Listener()
    for name in ("discover", "loadTestsFromName", "loadTestsFromModule"):
        setattr(unittest.TestLoader, name, listener.before_loading(getattr(unittest.TestLoader, name)))
    call = unittest.BaseTestSuite.__call__

    def run(suite: Any, result: Any, *more: Any, **options: Any) -> Any:
        return listener.run(lambda tests: call(tests, result, *more, **options), suite, result)

    unittest.BaseTestSuite.__call__ = run  # type: ignore[method-assign, assignment]


class Listener:
    """Takes part in the outermost suite of a process only, since suites nest and tests may run suites of their own."""

    def __init__(self) -> None:
        self.events: Any = None
        self.is_running = False

    def _open(self) -> None:
        self.events = self.events or __import__("arcus_events").Events.open()

    def before_loading(self, load: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(load)
        def open_and_load(*arguments: Any, **options: Any) -> Any:
            self._open()  # Coverage starts before the code is imported.
            return load(*arguments, **options)

        return open_and_load

    def run(self, call: Callable[[Any], Any], suite: Any, result: Any) -> Any:
        if not self.is_running:
            self._open()
        if self.is_running or self.events is None:
            return call(suite)
        events, self.is_running = self.events, True
        if events.only is not None:
            suite = unittest.TestSuite(test for test in flatten(suite) if is_wanted(events, test))
        if getattr(suite, "failfast", False):  # Django hands this to its workers.
            suite.failfast = False
        result.failfast = False
        watcher = ResultWatcher(events, result)
        events.write("begin")
        returned = call(suite)
        watcher.detach()
        events.finish()
        if not result.shouldStop:
            events.write("end")
        events.close()
        self.events, self.is_running = None, False
        return returned


class ResultWatcher:
    """Hears what is told to a runner's own result object, whatever its class."""

    def __init__(self, events: Any, result: Any) -> None:
        self.events = events
        self.result = result
        self.running: Any = None
        self.outcome = ("passed", "")
        handlers: dict[str, Callable[..., None]] = {name: partial(self.add, name) for name in STATUSES}
        handlers.update(startTest=self.start, stopTest=self.stop, addSubTest=self.add_subtest)
        self.watched = [name for name in handlers if hasattr(result, name)]
        for name in self.watched:
            setattr(result, name, _both(handlers[name], getattr(result, name)))

    def detach(self) -> None:
        for name in self.watched:
            delattr(self.result, name)

    def start(self, test: Any) -> None:
        self.running, self.outcome = test, ("passed", "")
        if not is_placeholder(test):
            self.events.write("start", **place(test))

    def add(self, method: str, test: Any, detail: Any = "It passed, but was expected to fail.") -> None:
        status, said = STATUSES[method], _describe(detail)
        is_subtest = hasattr(test, "test_case")
        if self.running is None:  # In setUpClass, tearDownModule and the like.
            self.events.write("test", **place(test), status=status, message=said)
        elif self.outcome[0] in ("passed", "skipped") and not (is_subtest and status == "skipped"):
            self.outcome = (status, said)

    def add_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self.add("addFailure" if issubclass(error[0], test.failureException) else "addError", test, error)

    def stop(self, test: Any) -> None:
        if self.running is None:  # Python 3.12.1 stops a skipped test that it never started.
            return
        status, said = self.outcome
        self.running = None
        if is_placeholder(test) and status == "error":
            self.events.write("load_error", **place(test), message=said, cause=said.strip().splitlines()[-1])
        else:
            self.events.write("test", **place(test), status=status, message=said)


def _both(first: Callable[..., None], second: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        first(*arguments, *options.values())
        return second(*arguments, **options)

    return call


def _describe(detail: Any) -> str:
    """The reason for a skip, or an exception's last line and then its traceback."""
    if not isinstance(detail, tuple):
        return str(detail)
    kind, error, trace = detail
    frames = [frame for frame in traceback.extract_tb(trace) if "/unittest/" not in frame.filename]
    headline = "".join(traceback.format_exception_only(kind, error))
    if not frames:
        return headline
    return "".join([headline.partition("\n")[0], "\n\n", *traceback.format_list(frames), headline])


def is_wanted(events: Any, test: Any) -> bool:
    found = place(test)
    return bool(events.wants(found["path"], None if is_placeholder(test) else found["name"]))


def is_placeholder(test: Any) -> bool:
    """The loader makes one for a module that it could not import, or that skipped itself."""
    return type(test).__module__ == "unittest.loader"


def place(test: Any) -> dict[str, str]:
    if hasattr(test, "_dt_test"):  # A doctest. That module is slow to import.
        return {"path": str(test._dt_test.filename), "name": test.id()}
    if is_placeholder(test):
        return {"path": file_of(test._testMethodName), "name": "(file)"}
    if fixture := re.fullmatch(r"(\w+) \((.+)\)", "" if isinstance(test, unittest.TestCase) else test.id()):
        module, _, group = fixture[2].rpartition(".") if "Class" in fixture[1] else (fixture[2], "", "")
        return {"path": file_of(module), "name": f"{group}::{fixture[1]}".lstrip(":")}
    method = getattr(test, "_testMethodName", None) or test.id()
    return {"path": file_of(type(test).__module__), "name": f"{type(test).__qualname__}::{method}"}


def file_of(module: str) -> str:
    stem = module.replace(".", "/")
    guesses = (f"{folder or '.'}/{stem}{end}" for folder in sys.path for end in (".py", "/__init__.py"))
    file = getattr(sys.modules.get(module), "__file__", None) or next(filter(os.path.isfile, guesses), None)
    return os.path.abspath(file) if file else module  # noqa: PTH100


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.BaseTestSuite) else [test]
