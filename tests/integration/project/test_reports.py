"""A report that is damaged in any way is read or refused, and one that is cut off is never whole."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.events import read_events
from stages.toolkit.project.runners.junit import read_junit
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand

NAME = "é \ud83d"  # JavaScript can cut a character in two.
EVENTS = [{"event": "begin"}, {"event": "test", "path": "a", "name": NAME, "status": "passed"}, {"event": "end"}]


def from_junit(job):
    report = RunnerReport()
    read_junit(job, job.read(job.file("report.xml")), report)
    return report


@pytest.mark.parametrize(
    "file, text, read",
    [
        ("events", "\n".join(map(json.dumps, EVENTS)), read_events),
        ("report.xml", '<?xml version="1.0" encoding="utf-8"?><testsuite><testcase name="é"/></testsuite>', from_junit),
    ],
    ids=["events", "junit"],
)
async def test_a_damaged_report(open_project, file, text, read):
    project = await open_project({"a": ""})
    whole = text.encode()
    async with project.checkout(project.base) as worktree:
        job = SuiteRun(
            ShellCommand(("true",)), worktree, Layout({"a": ""}, {}), None, False, 0, None, lambda: 60, Layout({}, {})
        )
        await job.run(job.command)

        def parsed(content):
            job.file(file).write_bytes(content)
            return [test.model_dump_json() for test in read(job).tests]

        @settings(derandomize=True, max_examples=150)
        @given(st.integers(0, len(whole) - 1), st.binary(max_size=3))
        def damage(position, noise):
            with pytest.raises(ReportError):
                parsed(whole[:position])
            with suppress(ReportError):
                assert len(parsed(whole[:position] + noise + whole[position + 1 :])) <= 1

        assert len(parsed(whole)) == 1
        damage()
