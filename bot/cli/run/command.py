"""`arcus run`: the pipeline on a local checkout, with no GitHub and no Redis."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from os.path import relpath
from pathlib import Path

from bot.base.branches import pull_request_title
from bot.cli.interruption import until_interrupted
from bot.cli.run.session import TerminalSession
from bot.cli.run.terminal import Terminal
from bot.local.branch import branch_to_adopt
from bot.local.cache import cache_for
from bot.local.checkout import LocalCheckout
from bot.local.driver import RunDriver
from bot.local.errors import CannotRun
from bot.local.forge import HEAD
from bot.local.images import save_screenshots, take_files
from bot.local.machine import open_machine
from bot.local.store import open_local_store
from bot.local.story import Story, find_file, read_story
from bot.messages.endings import ending_text
from stages.framework.artifacts.access import DESCRIPTION, STORY
from stages.framework.artifacts.images import LEGEND
from stages.framework.engine.checkpoint import State, WaitFor, digest
from stages.framework.engine.params import StartOptions
from stages.framework.engine.signals import Cancel, SetBudget
from stages.toolkit.base.untrusted import inline
from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.sandbox.content_source import ContentSource


class Exit(IntEnum):
    READY = 0
    STOPPED = 1
    WAITING = 3


@dataclass(frozen=True)
class RunArguments:
    file: Path
    options: Mapping[str, str]  # mode and rigor, which are fixed once a run has started
    budget: float | None
    say: str | None
    restart: bool

    @property
    def command(self) -> str:
        return shlex.join(["arcus", "run", str(self.file)])


def run_story(request: RunArguments) -> int:
    return until_interrupted(_run(request), f"No finished work is lost. To go on: {request.command}")


async def _run(request: RunArguments) -> int:
    file = find_file(request.file)
    story, checkout = read_story(file), LocalCheckout.around(Path.cwd())
    git_folder = Path(checkout.git("rev-parse", "--absolute-git-dir").removesuffix("\n"))
    async with open_machine() as machine:
        machine.check_budget(request.budget)
        with open_local_store(git_folder / "arcus" / digest(relpath(file, checkout.root))[:12]) as store:
            workspace = await machine.workspace(cache_for(checkout.root) / "run", ContentSource.at(checkout.root))
            driver, terminal = RunDriver(machine, checkout, workspace, store), Terminal(machine.redact)
            driver.on_entry = partial(terminal.progress, driver)
            if _needs_new_run(driver, request, story):
                _begin(driver, terminal, request, replace(story, images=await take_files(story.text, file.parent)))
            else:
                _continue(driver, terminal, request)
            if request.budget and not driver.run.ended:
                driver.signal(SetBudget(driver.act(), request.budget))
            await TerminalSession(driver, terminal).run(request.say)
            return await _conclude(driver, terminal, request)


def _needs_new_run(driver: RunDriver, request: RunArguments, story: Story) -> bool:
    run = driver.store.latest
    if request.say is not None:
        if run is None or run.ended or request.restart:
            raise CannotRun(f"No run is waiting for a reply. Start one without --say: {request.command}")
        return False
    if run is None or run.ended or request.restart:
        return True
    changed = run.artifacts[STORY] != digest(story.text)
    if changed and not driver.is_ready:
        raise CannotRun(
            f"{request.file} has changed since its run began. To start again, add --restart. To go on with the story "
            "as it was, add --say /status."
        )
    return changed


def _begin(driver: RunDriver, terminal: Terminal, request: RunArguments, story: Story) -> None:
    if driver.store.latest and not driver.run.ended:
        driver.signal(Cancel(driver.act(), "it was restarted"))
    adopted = branch_to_adopt(driver.checkout)
    options = StartOptions.model_validate(request.options)
    if adopted:
        options = options.overridden_by(StartOptions(branch=adopted, base=HEAD))
    driver.start(story, options)
    terminal.line(f"{story.title} (on this worktree's branch, {adopted})" if adopted else story.title)
    if LEGEND in story.images:
        terminal.say(f"The story's images:\n\n{story.images[LEGEND]}")
    if driver.checkout.git("status", "--porcelain", "--", CONFIG_PATH):
        terminal.line(f"Your changes to {CONFIG_PATH} do not count until they are committed.")
    elif driver.checkout.git("status", "--porcelain", "--untracked-files=no"):
        terminal.line("The run starts from what is committed. Your uncommitted work is left out, and left alone.")


def _continue(driver: RunDriver, terminal: Terminal, request: RunArguments) -> None:
    run = driver.run
    for name, value in request.options.items():
        if value != (chosen := run.requested.model_dump().get(name) or getattr(run.options, name)):
            raise CannotRun(f"This story's run has {name} {chosen}. Leave out --{name}, or add --restart.")
    terminal.line(f"Going on with: {run.title}")
    driver.resume(retry=request.say is None)


async def _conclude(driver: RunDriver, terminal: Terminal, request: RunArguments) -> Exit:
    run, view = driver.run, driver.view()
    if run.state is State.CANCELLED:
        terminal.say(f"Cancelled: {inline(run.ended_because)}. Any branch is left as it is. Spent: {view.cost}.")
        return Exit.STOPPED
    if run.ended:
        terminal.say(ending_text(view))
        return Exit.READY
    if driver.is_ready:
        await _show_result(driver, terminal, request)
        return Exit.READY
    awaited = {wait.waits_for for wait in run.waits()}
    if run.state is State.PAUSED or WaitFor.BLOCKED in awaited:
        more = ""
    elif WaitFor.BUDGET in awaited:
        more = " --budget DOLLARS"
    elif WaitFor.DECISION in awaited:
        more = " --say REPLY"
    else:
        more = " --say /approve"
    terminal.line(f"\nThe run is kept. To go on: {request.command}{more}")
    return Exit.STOPPED if awaited & {WaitFor.BLOCKED, WaitFor.BUDGET} else Exit.WAITING


async def _show_result(driver: RunDriver, terminal: Terminal, request: RunArguments) -> None:
    view, branch = driver.view(), driver.run.branch
    assert branch and branch.name
    title = await pull_request_title(driver.workspace.repository, view.run, branch, view.artifacts)
    file = driver.store.folder / DESCRIPTION
    file.write_text(driver.machine.redact(view.artifacts.text(DESCRIPTION)) + "\n", "utf-8")
    terminal.say(f"# {inline(title)}\n\n{view.artifacts.text(DESCRIPTION)}")
    if folder := save_screenshots(view.artifacts, file.parent):
        terminal.line(f"\nThe screenshots are in {folder}. GitHub shows them once you drag them into the description.")
    base = [] if branch.base == HEAD else ["--base", branch.base]
    pull = ["gh", "pr", "create", *base, "--head", branch.name, "--title", title, "--body-file", str(file)]
    terminal.line(
        f"\nReady. Spent: {view.cost}.\n"
        f"  Branch:       {branch.name}\n"
        f"  Description:  {file}\n"
        f"  To open it:   {shlex.join(['git', 'push', 'origin', branch.name])} && {shlex.join(pull)}\n"
        f"  To change it: {request.command} --say '/revise …'"
    )
