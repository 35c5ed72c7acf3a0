"""Hears the results of pytest and unittest, wherever a command starts them."""

import os

from stages.toolkit.base import files
from stages.toolkit.project.runners.events import read_events, write_settings
from stages.toolkit.project.runners.runner import REPORTERS, Listener, RunnerReport, SuiteRun

# While this file is in a worktree's scratch folder, each Python that set-up made attaches the reporters.
SETTINGS_FILE = "python-reporter.json"
# Under a worktree's tools: the programs that take the place of tox, nox and the installers.
SHIMS = "shims"
EVENTS = "python-events"


def listen(job: SuiteRun) -> Listener:
    slot = job.worktree.slot
    settings = slot.scratch / SETTINGS_FILE
    write_settings(job, settings, EVENTS, shims=str(slot.tools / SHIMS))
    # Through sitecustomize.py, this reaches a Python that set-up did not make.
    path = [str(REPORTERS / "startup"), job.worktree.env.get("PYTHONPATH")]

    def read() -> RunnerReport | None:
        files.remove(settings)
        events = job.file(EVENTS)
        return read_events(job, EVENTS) if files.is_file(events) and events.stat().st_size else None

    env = {"ARCUS_PYTHON_REPORTER": str(settings), "PYTHONPATH": os.pathsep.join(filter(None, path))}
    return Listener(env, read)


async def run(job: SuiteRun) -> RunnerReport:
    """Run a command that starts pytest or unittest."""
    report = await job.run_listening(job.command, [listen(job)])
    if report is None:
        raise job.no_report()
    return report
