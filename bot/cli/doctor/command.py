"""`arcus doctor`: runs every check and prints the fix for each fault. One fault does not hide another."""

import os
import sys
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from bot.base.settings import Settings
from bot.cli.doctor.app import check_app
from bot.cli.doctor.machine import (
    LenientSettings,
    check_git,
    check_sandbox,
    check_settings,
    check_store,
    read_leniently,
)
from bot.cli.doctor.model import check_models
from bot.cli.doctor.repository import check_checkout, check_on_github, full_name
from bot.cli.doctor.results import DoctorResult, DoctorResults, Health, fault, skipped
from bot.cli.interruption import until_interrupted
from bot.cli.verify.wording import printable
from bot.github.client import GitHubApp
from stages.toolkit.base.untrusted import redact
from stages.toolkit.sandbox.operator_secrets import secrets_in

_STYLES = {Health.OK: "green", Health.WARNING: "yellow", Health.FAULT: "bold red", Health.SKIPPED: "dim"}
_INDENT = "\n" + " " * 11


def doctor(target: str | None, use_agent: bool) -> int:
    path = Path(target).expanduser() if target and target.startswith((".", "/", "~")) else None
    name = full_name(target) if target and not path else None
    if target and not (path or name):
        print(f"{target!r} names no repository. Give OWNER/REPO, or a checkout's path such as `.`.", file=sys.stderr)
        return 2
    return until_interrupted(_report(read_leniently(with_app=path is None), name, path, use_agent), "")


async def _report(reading: LenientSettings, name: str | None, path: Path | None, use_agent: bool) -> int:
    console, counts = Console(highlight=False, soft_wrap=True), Counter[Health]()
    secrets = (*reading.settings.secrets, *secrets_in(os.environ))
    async for subject, findings in _checks(reading, name, path, use_agent):
        console.print(Text(subject, "bold"))
        async for finding in _catching_errors(findings):
            counts[finding.health] += 1
            words = redact(finding.text + (f"\nFix: {finding.fix}" if finding.fix else ""), secrets)
            mark = Text(f"  {finding.health:<8} ", _STYLES[finding.health])
            console.print(Text.assemble(mark, printable(words).replace("\n", _INDENT)))
    console.print(f"\nFaults: {counts[Health.FAULT]}. Warnings: {counts[Health.WARNING]}.")
    if not (name or path):
        console.print("`arcus doctor OWNER/REPO` also rehearses a repository's set-up and tests.")
    return int(counts[Health.FAULT] > 0)


async def _checks(
    reading: LenientSettings, name: str | None, path: Path | None, use_agent: bool
) -> AsyncIterator[tuple[str, DoctorResults]]:
    settings = reading.settings
    yield "Settings", check_settings(reading)
    yield "Git", check_git()
    yield "Sandbox", check_sandbox(settings)
    yield "Model", check_models(os.environ)
    if path:  # `arcus run` needs no more
        yield "Checkout", check_checkout(path, settings, use_agent)
        return
    yield "Redis", check_store(reading)
    if reading.wrong & {"app", "github_url"}:
        yield "GitHub", _only(skipped("a setting above is wrong"))
    elif not isinstance(settings, Settings):
        fix = "Run `arcus serve`, and open the link that it prints. `arcus run` needs none: see `arcus doctor .`"
        yield "GitHub", _only(fault("There is no GitHub App yet.", fix))
    else:
        async with GitHubApp(settings, None) as github:
            yield "GitHub", check_app(github, settings)
            if name:
                yield name, check_on_github(github, settings, name, use_agent)


async def _only(finding: DoctorResult) -> DoctorResults:
    yield finding


async def _catching_errors(findings: DoctorResults) -> DoctorResults:
    """Report a check's crash as a fault, so that the other checks still run."""
    try:
        async for finding in findings:
            yield finding
    except Exception as error:  # noqa: BLE001
        yield fault(f"This check crashed: {type(error).__name__}: {error}", "Fix the faults above, and try again.")
