"""A pytest plugin that runs the selected tests to the end and reports each as it finishes. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import traceback
from typing import Any

import pytest
from arcus_events import Events  # type: ignore[import-not-found]

DETAILED_FAILURES = 100  # pytest parses the whole source file again for each such traceback.
# Options of pytest and its plugins that would stop early, wait, run a part, or rewrite what the tests expect.
SWITCHED_OFF = (
    *("maxfail", "stepwise", "stepwise_skip", "lf", "looponfail", "usepdb", "testmon"),
    *("update_snapshots", "snapshot_update", "force_regen", "regen_all", "update_goldens"),
)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    events = Events.open(worker)
    if events is None:
        yield
        return
    early_config.add_cleanup(events.close)
    early_config.known_args_namespace.cov_source = []  # Keeps pytest-cov from starting.
    reporter = Reporter(events, is_worker=bool(worker))
    early_config.pluginmanager.register(reporter)
    outcome = yield
    if outcome.excinfo and hasattr(error := outcome.excinfo[1], "path"):  # A conftest.py did not load.
        cause = getattr(error, "cause", None) or error.excinfo[1]
        said = "".join(traceback.format_exception(type(cause), cause, cause.__traceback__))
        reporter.events.write("load_error", path=str(error.path), message=said, cause=said.strip().splitlines()[-1])


class Reporter:
    def __init__(self, events: Events, is_worker: bool) -> None:
        self.events = events
        self.is_worker = is_worker
        self.outcomes: dict[str, tuple[str, str]] = {}
        self.paths: dict[str, str] = {}
        self.root = ""
        self.interrupted = False
        self.failures = 0
        self.options: Any = None

    def _place(self, nodeid: str) -> dict[str, str]:
        path, _, name = nodeid.partition("::")
        return {"path": self.paths.get(nodeid) or os.path.normpath(f"{self.root}/{path}"), "name": name}

    def _write(self, event: str, **details: object) -> None:
        if not self.is_worker:  # The controller hears of everything that a worker does.
            self.events.write(event, **details)

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        self.root, self.options = str(config.rootdir), config.option
        config.option.continue_on_collection_errors = True
        for name in SWITCHED_OFF:
            if getattr(config.option, name, None):
                setattr(config.option, name, False)
        if getattr(config.option, "inline_snapshot", None):
            config.option.inline_snapshot = "disable"

    def pytest_sessionstart(self) -> None:
        self._write("begin")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self) -> Any:
        outcome = yield
        if not outcome.excinfo:
            outcome.force_result([node for node in outcome.get_result() if self._is_wanted_file(node)])

    def _is_wanted_file(self, node: Any) -> bool:
        path = str(getattr(node, "path", None) or node.fspath)
        # pytest fails if a file that its command line names yields nothing.
        named = {str(initial) for initial in node.session._initialpaths}
        return self.events.wants(path) or path in named or isinstance(node, pytest.Package)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self.paths = {item.nodeid: str(getattr(item, "path", None) or item.fspath) for item in items}
        items[:] = [item for item in items if self.events.wants(**self._place(item.nodeid))]

    def pytest_collectreport(self, report: Any) -> None:
        path = self._place(report.nodeid)["path"]
        if report.failed:
            said = report.longreprtext
            causes = [line for line in said.splitlines() if line.startswith("E  ")]
            self._write("load_error", path=path, name=report.nodeid, message=said, cause="\n".join(causes))
        elif report.skipped:
            self._write("test", path=path, name="(file)", status="skipped", message=_reason(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write("start", **self._place(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.failures += report.failed
        if self.failures == DETAILED_FAILURES:
            self.options.tbstyle = "native"
        status, _ = self.outcomes.get(report.nodeid, ("passed", ""))
        if report.failed and status not in ("failed", "error"):
            crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            said = f"{crash}\n\n{report.longreprtext}"
            self.outcomes[report.nodeid] = ("failed" if report.when == "call" else "error", said)
        elif report.skipped and status == "passed" and not hasattr(report, "context"):  # Not a mere subtest.
            self.outcomes[report.nodeid] = ("skipped", _reason(report))
        if report.when not in ("setup", "call") and report.outcome != "rerun":
            status, said = self.outcomes.pop(report.nodeid, ("passed", ""))
            self._write("test", **self._place(report.nodeid), status=status, message=said)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        self.events.finish()
        if exitstatus in (0, 1, 5) and not self.interrupted:
            self._write("end")
            if (session.testsfailed or exitstatus == 5) and not self.is_worker:
                session.exitstatus = 0  # The failures are reported, and a script must go on to its other tests.

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True  # pytest.exit() comes here too, and may claim any status.


def _reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"Expected to fail. {report.wasxfail}"
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr)
