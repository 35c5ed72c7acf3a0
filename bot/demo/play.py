"""Plays the maintainer's part in the demo's first story, and shows what happens as it does."""

import asyncio
import time

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from bot.demo.github.server import StandInGitHub
from bot.demo.person import Person
from bot.demo.shop import REPOSITORY
from bot.messages.progress import progress_line, rendered
from bot.messages.status import Label
from bot.store.ids import ThreadKey
from bot.store.store import open_store
from handlers.events import START_LABEL
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.base.json_object import Json

ISSUE = 1
SILENCE_SECONDS = 3600  # a real model may think for long


async def play_story(console: Console, github: StandInGitHub, redis_url: str) -> int:
    started, manifest = time.monotonic(), load_manifest()
    async with Person(github.api_url, REPOSITORY, "maintainer") as maintainer, open_store(redis_url, manifest) as store:
        runs = store.runs
        thread = ThreadKey((await maintainer.request("GET", "")).json()["id"], ISSUE)
        console.print(f"[bold cyan]maintainer[/] labels “{(await maintainer.issue(ISSUE))['title']}” {START_LABEL}")
        await maintainer.label(ISSUE, START_LABEL)
        told, last_news = 0, time.monotonic()
        answered: set[str] = set()
        while time.monotonic() - last_news < SILENCE_SECONDS:
            await asyncio.sleep(0.1)
            labels, run = await maintainer.labels(ISSUE), await runs.load(thread)
            if run is None:
                continue
            for entry in await runs.audit(run, told):
                told, last_news = told + 1, time.monotonic()
                if line := progress_line(run, manifest, entry):
                    console.print(Text(f"{time.monotonic() - started:5.1f}s ", "dim") + line)
            if Label.READY in labels and run.pull_request:
                return await _show_result(console, maintainer, run.pull_request)
            shown = {wait.digest for wait in run.waits() if wait.shown} - answered
            if shown and (Label.WAITING in labels or Label.BLOCKED in labels):
                answered |= shown
                _show(console, "Arcus comments", (await maintainer.comments(run.pull_request or ISSUE))[-1]["body"])
                if not any(step.gate for step, _ in run.waiting_steps()):
                    return 1
                console.print("[bold cyan]maintainer[/] replies /approve")
                await maintainer.comment(run.pull_request or ISSUE, "/approve")
    console.print("The run has stalled.")
    return 1


async def _show_result(console: Console, maintainer: Person, number: int) -> int:
    pull = await maintainer.pull(number)
    _show(console, f"Pull request #{number}: {pull['title']}", pull["body"])
    checks: dict[str, Json] = await maintainer.checks(pull["head"]["sha"])
    for name, check in sorted(checks.items()):
        console.print(f"{name}: {check['conclusion']}. {check['output']['title']}", markup=False)
        for note in await maintainer.annotations(check["id"]):
            console.print(
                f"  {note['annotation_level']} at {note['path']}:{note['start_line']}: {note['title']}", markup=False
            )
    if pull["draft"]:
        console.print("\n[bold red]The pull request is still a draft.[/]")
        return 1
    console.print("\n[bold green]The pull request is ready.[/]")
    return 0


def _show(console: Console, title: str, markdown: str) -> None:
    console.print(Panel(rendered(markdown), title=Text(title), width=min(console.width, 120)), soft_wrap=False)
