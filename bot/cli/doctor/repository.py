"""Rehearses a repository as a run's first step would, from nothing."""

import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bot.base.settings import WorkSettings
from bot.cli.doctor.app import NOT_SERVED, failure, serves
from bot.cli.doctor.results import DoctorResult, DoctorResults, fault, ok, skipped, warning
from bot.cli.setup_agent import terminal_setup_agent
from bot.github.backups import REFS
from bot.github.client import GitHubApp
from bot.github.errors import GitHubError, GitHubRefused
from bot.github.forge import GitHubForge
from bot.local.checkout import BadCheckout, LocalCheckout
from bot.local.forge import CheckoutForge
from bot.store.repositories import InstalledRepository
from stages.planning.setup.search import TriedBase, try_base
from stages.toolkit.agents.interface import AgentFailed
from stages.toolkit.config.load import InvalidConfig, load_config
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.repository import GitError, Repository
from stages.toolkit.project.project import Project
from stages.toolkit.project.results import RED
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.find import NoSandbox, find_sandbox
from stages.toolkit.sandbox.workspace import Workspace

TRIAL_REF = f"{REFS}0"  # no issue has this number
_FULL_NAME = re.compile(r"(?:\S+?[:/])??([\w-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


def full_name(written: str) -> str | None:
    """OWNER/REPO, which may be given as the repository's address."""
    found = _FULL_NAME.fullmatch(written.strip())
    return found[1] if found and found[1].rpartition("/")[2].strip(".") else None


async def check_on_github(github: GitHubApp, settings: WorkSettings, name: str, use_agent: bool) -> DoctorResults:
    try:
        app, installation = await github.get("app"), await github.get(f"repos/{name}/installation")
        listed = await github.repositories(installation["id"])
    except GitHubError as error:
        if isinstance(error, GitHubRefused) and error.status == 404:
            yield fault(f"The App is not installed on {name}.", "Check the name, and add it to the App's installation.")
        else:
            yield failure(error)
        return
    found = next((each for each in listed if each["full_name"].lower() == name.lower()), None)
    if found is None:
        yield fault(f"{name} has been renamed or moved.", "Give its present name.")
        return
    yield ok(f"The App is installed on {found['full_name']}.")
    if not serves(app, settings, owner := name.partition("/")[0]):
        yield fault(f"Arcus does not serve {owner}.", NOT_SERVED)
    if found.get("archived"):
        yield fault("It is archived, so nothing can be written to it.", "Unarchive it in its settings.")
    if found.get("has_issues") is False:
        yield warning("It has no issues, so runs can start only on pull requests.", "Turn them on in its settings.")
    home = InstalledRepository.model_validate({"installation_id": installation["id"], "repository": found})
    async with _scratch() as (folder, repository):
        forge = GitHubForge(home, github.repository(installation["id"], found["id"], found["full_name"]), repository)
        origin = ContentSource(forge.remote, github.token_to_read)
        async for finding in _rehearse(forge, origin, folder, settings, use_agent):
            yield finding
        yield await _try_run_ref(forge)


async def check_checkout(path: Path, settings: WorkSettings, use_agent: bool) -> DoctorResults:
    try:
        checkout = LocalCheckout.around(path)
    except (BadCheckout, OSError) as error:
        yield fault(str(error))
        return
    if checkout.git("status", "--porcelain", "--", CONFIG_PATH):
        yield warning(f"Your changes to {CONFIG_PATH} do not count yet, here or in a run.", "Commit them.")
    async with _scratch() as (folder, repository):
        forge = CheckoutForge(checkout, repository)
        async for finding in _rehearse(forge, ContentSource.at(checkout.root), folder, settings, use_agent):
            yield finding


@asynccontextmanager
async def _scratch() -> AsyncIterator[tuple[Path, Repository]]:
    """Not the service's caches, in which a set-up that no longer works would pass."""
    with tempfile.TemporaryDirectory(prefix="arcus-doctor-") as folder:
        yield Path(folder), await Repository.open(Path(folder, "git"))


async def _rehearse(
    forge: GitHubForge | CheckoutForge, origin: ContentSource, folder: Path, settings: WorkSettings, use_agent: bool
) -> DoctorResults:
    try:
        head = await forge.fetch_branch(forge.default_branch)
        if head is None:
            yield fault("The repository is empty.", "Push its first files to its default branch.")
            return
        try:
            config = await load_config(forge.repository, head)
            yield ok(f"{CONFIG_PATH} on {forge.default_branch} is valid, or absent.")
        except InvalidConfig as error:
            config = RepoConfig()
            yield fault(str(error), "Correct it. What follows uses the defaults.")
        base = await forge.fetch_branch(config.base) if config.base else head
        if base is None:
            yield fault(f"The base is {config.base}, and there is no such branch.", "Create it, or change `base`.")
        workspace = await Workspace.open(folder, find_sandbox(settings.preferred_sandbox), origin=origin)
        project = await Project.open(workspace, base or head, config)
        async with terminal_setup_agent(use_agent) as agent:
            tried = await try_base(project, agent)
        async for finding in _try_commands(tried):
            yield finding
    except NoSandbox:
        yield skipped("there is no sandbox for its set-up and tests")
    except AgentFailed as failure:
        yield fault(f"The tests do not run, and the set-up agent failed: {failure}", "`--no-agent` shows the cause.")
    except (GitError, GitHubError) as error:
        yield fault(f"It cannot be fetched: {error}", "Check the network, and the App's `contents` permission.")


async def _try_commands(tried: TriedBase) -> DoctorResults:
    project = tried.project
    if tried.cannot and tried.cannot.reason != "no_command":
        yield fault(tried.explain())
        return
    if recipe := tried.search.recipe:
        fix = f"Add this to {CONFIG_PATH}. Until then, a run asks the agent again.\n{recipe.toml().strip()}"
        yield warning("The tests do not run as found. They do with the set-up agent's settings.", fix)
    suite = await project.test(project.base)
    if tried.cannot:
        yield warning(f"Nothing can be proved here. {tried.explain()}")
    else:
        yield ok(f"Set-up works, and `{project.commands.test_command}` runs. Tests: {len(suite.tests)}.")
    for note in [*(await project.filled(project.base)).notes(), *project.missing_services]:
        yield warning(note)
    failing = [test.id for test in suite.tests if test.status in RED] + [error.path for error in suite.load_errors]
    if failing:
        fix = "No change is blamed for these. If they pass for you, set `[env]` or `[commands] services`."
        yield warning(f"{len(failing)} of them fail before any change: {', '.join(failing[:5])}", fix)
    for check in project.checks.all:
        run = await project.checks.run(check, project.base)
        name, fix = f"The {check.kind} command `{check.command.from_root}`", f"Set `[commands] {check.kind}`."
        if run.cannot_run:
            yield warning(f"{name} is not run: {run.cannot_run}", fix)
        elif not run.finished.ok:
            last_lines = "\n".join(run.finished.output.strip().splitlines()[-5:])
            yield warning(f"{name} fails before any change.\n{last_lines}", fix)
        else:
            yield ok(f"{name} passes.")


async def _try_run_ref(forge: GitHubForge) -> DoctorResult:
    """Only a push shows what a server's hooks allow. It sends no object, and is taken back at once."""
    try:
        remote, head = await forge.remote(), await forge.fetch_branch(forge.default_branch)
        if head is None:
            return skipped("there is no commit with which to try the ref for copies of runs")
        await forge.repository.push(remote, f"{head}:{TRIAL_REF}")
    except (GitError, GitHubError) as error:
        return warning(
            f"There can be no copy of runs on GitHub, so a lost Redis would lose them.\n{error}",
            f"Let the App push to {REFS}*, or back up Redis.",
        )
    with suppress(GitError):  # no run is ever read from it
        await forge.repository.push(remote, f":{TRIAL_REF}")
    return ok(f"Copies of runs can be kept on {REFS}*.")
