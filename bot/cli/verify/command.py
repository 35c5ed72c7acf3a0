"""`arcus verify`: checks a change in any checkout, with no key and no server."""

import asyncio
import os
import sys
import traceback
from collections.abc import Sequence
from json import dumps
from pathlib import Path

from rich.console import Console

from bot.cli.verify import github_actions, terminal
from bot.cli.verify.wording import printable
from bot.local.cache import cache_for, workspace_for
from bot.local.checkout import BadCheckout, LocalCheckout
from stages.toolkit.config.load import InvalidConfig, load_config
from stages.toolkit.git.repository import GitError, Repository
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.sandbox.find import NoSandbox
from stages.toolkit.verify.change import PROSE_SUFFIXES
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import FloorResult, Verdict
from stages.toolkit.verify.run_all import Progress, verify

EXIT_CODES = {Verdict.PASS: 0, Verdict.REFUSE: 1, Verdict.ESCALATE: 2}


def run_verify(
    base: str | None = None,
    *,
    proof: bool = False,
    allow: list[str] | None = None,
    advise: bool = False,
    json: bool = False,
) -> int:
    """Judge the checkout around the current folder, and return the exit code."""
    errors = Console(stderr=True)
    try:
        with terminal.progress(errors) as progress:
            heading, report = asyncio.run(judge(Path.cwd(), base, proof, allow or [], advise, progress))
    except Exception:  # noqa: BLE001  Python would exit with 1, which means a refusal.
        with github_actions.only_text(os.environ, sys.stderr):
            print(printable(traceback.format_exc()), file=sys.stderr)
        return EXIT_CODES[Verdict.ESCALATE]
    with github_actions.reporting(report, os.environ, sys.stderr if json else sys.stdout):
        if json:
            print(dumps(report.model_dump(), indent=2))
        else:
            terminal.show(Console(), heading, report)
    return EXIT_CODES[report.verdict]


async def judge(
    folder: Path, base: str | None, proof: bool, allow: Sequence[str], advise: bool, progress: Progress | None = None
) -> tuple[str, VerifyReport]:
    """What was compared with what, and the report."""
    try:
        checkout = LocalCheckout.around(folder)
        repository = await Repository.open(cache_for(checkout.root) / "repository.git")
        name, tip = await _base(checkout, repository, base)
        head = await checkout.snapshot(repository)
        start = await checkout.start_of_change(repository, tip, head)
        if start is None:
            raise BadCheckout(f"This branch shares no history with {name}. Name another base with --base.")
        workspace = workspace_for(checkout.root, repository)
        project = await Project.open(workspace, start, await load_config(repository, tip))
        paths = [change.path for change in await repository.changes(start, head)]
        heading = f"{len(paths)} changed file{'' if len(paths) == 1 else 's'} since {name} ({start[:7]})"
        # A run can show a change as unproved. An exit code cannot, so code that no test ran is never a pass.
        needs_tests = not all(Path(path).suffix.lower() in PROSE_SUFFIXES for path in paths)
        allow = [what.strip().removeprefix(f"{checkout.root}/") for what in allow]
        report = await verify(
            project, start, head, allow=allow, advise=advise, proof=proof, progress=progress, needs_tests=needs_tests
        )
    except (BadCheckout, GitError, InvalidConfig, NoSandbox, SetupFailed) as error:
        return "", VerifyReport(results=[FloorResult.escalate("checkout", str(error))])
    except OSError as error:
        cause = f"{error}. Free some space, or set ARCUS_DATA_DIR to a folder that can be written to."
        return "", VerifyReport(results=[FloorResult.escalate("checkout", cause)])
    return heading, report


async def _base(checkout: LocalCheckout, repository: Repository, asked: str | None) -> tuple[str, str]:
    name, tip = checkout.base(asked)
    await checkout.copy(repository, tip, old_files=False)
    if not asked and (configured := (await load_config(repository, tip)).base):
        return await _base(checkout, repository, configured)
    return name, tip
