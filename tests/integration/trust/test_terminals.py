"""Hostile text on a terminal and in the log of GitHub Actions."""

import io
import re

from rich.console import Console

from bot.cli.verify import github_actions as actions
from bot.cli.verify import terminal
from bot.messages.progress import rendered
from stages.toolkit.verify.report import ProvingTest, VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem
from tests.support import inert_text as judge
from tests.support.hostile import HOSTILE

TEXT = f"{HOSTILE}\r::error::after a return\n##[error]in the older form\n\x1b]52;c;eA==\x07 [link=https://evil.example]"
STEERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def commands_in(log):
    """As the runner reads a log."""
    commands, resumes_at = [], None
    for line in re.split(r"\r\n?|\n", log):
        found = re.match(r"\s*::([\w-]+)(?: .*?)?::(.*)", line) or re.search(r"##\[(\w+)\](.*)", line)
        if found and resumes_at:
            resumes_at = None if found[1] == resumes_at else resumes_at
        elif found and found[1] == "stop-commands":
            resumes_at = found[2]
        elif found:
            commands.append(found[1])
    return commands


def test_a_report_of_hostile_names_gives_one_annotation_and_no_other_command(tmp_path):
    problem = Problem(**dict.fromkeys(("message", "path", "test", "before"), TEXT), after=TEXT[1:], needs_consent=True)
    report = VerifyReport(
        results=[FloorResult.of("bar", [problem], TEXT)],
        proofs=[ProvingTest(test=TEXT, kind="assertion", message=TEXT)],
    )
    log, summary = io.StringIO(), tmp_path / "summary"

    with actions.reporting(report, {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}, log):
        terminal.show(Console(file=log, color_system=None), TEXT, report)

    assert commands_in(TEXT) == ["error"] * 3
    assert commands_in(log.getvalue()) == ["error"]
    assert "[link=https://evil.example]" in log.getvalue() and not STEERS.search(log.getvalue())
    page = judge.Page(judge.GFM.render(summary.read_text()))
    assert (page.tags - judge.FORMATTING, page.comments) == ({"b"}, [])


def test_markdown_cannot_steer_a_terminal():
    screen = io.StringIO()

    Console(file=screen, color_system=None).print(rendered(f"&#x202e; &#27;[2J &#13; {TEXT}"))

    assert "@octo" in screen.getvalue() and not STEERS.search(screen.getvalue())
