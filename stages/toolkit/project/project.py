"""A repository as something that can be set up, tested and checked, always with the base's commands."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Self

from stages.toolkit.base import files
from stages.toolkit.base.locks import locked
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.git.process import in_thread
from stages.toolkit.project.base_scripts import with_scripts_of_base
from stages.toolkit.project.cache import ResultCache, cache_key
from stages.toolkit.project.checks.run import CheckRunner
from stages.toolkit.project.commands import find_commands
from stages.toolkit.project.discovery.configured_suites import first_script, scripts_that_test
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.paths import LOCK, MANIFEST, RUNNER_CONFIG, TestSide
from stages.toolkit.project.read_layout import read_layout
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.project.server_paths import hide_paths
from stages.toolkit.project.setup import Setup, SetupFailed
from stages.toolkit.project.suites import NEEDS_LOOPBACK, NOT_CONFIGURED, run_suites
from stages.toolkit.sandbox.tree_filler import FilledTree
from stages.toolkit.sandbox.workspace import User, Workspace
from stages.toolkit.sandbox.worktree import Worktree

__all__ = ["Project", "SetupFailed"]

# Once the base's suite has been timed, a run may take this much, plus this many times as long.
SPARE_SECONDS = 30
SLOWDOWN = 5
RESULT_FORMAT = 1


class Project:
    def __init__(self, workspace: Workspace, base: str, base_tree: str, layout: Layout, config: RepoConfig) -> None:
        self.workspace = workspace
        self.repository = workspace.repository
        self.base = base
        self.config = config
        self.layout = layout
        self.commands = find_commands(layout, config)
        self._base_tree = base_tree
        self._setup = Setup(workspace, base, layout, config, self.commands)
        self.missing_services = self._setup.services.missing
        self._test_side = TestSide(config.verify, scripts_that_test(layout, self.commands.suites))
        results = workspace.folder / "results"
        self._suites = ResultCache(results, SuiteResult, lambda result: result.fault is None)
        self._identity = cache_key(
            RESULT_FORMAT,
            self.commands,
            config.commands,
            config.verify.report,
            self._setup.base_key,
            self._setup.services,
        )
        self.checks = CheckRunner(workspace, base, config, self.commands, self._identity, self._for_checks)
        self._timing = results / f"{cache_key(self._identity, base_tree)}.seconds"

    @classmethod
    async def open(cls, workspace: Workspace, base: str, config: RepoConfig) -> Self:
        base_tree = await workspace.repository.tree(base)
        layout = await read_layout(workspace.repository, base_tree, (await workspace.filler.fill(base, base)).missing)
        return await in_thread(lambda: cls(workspace, base, base_tree, layout, config))

    @property
    def setup_script(self) -> str:
        return self._setup.script

    async def with_recipe(self, recipe: SetupRecipe) -> "Project":
        return await Project.open(self.workspace, self.base, recipe.added_to(self.config))

    def is_test_side(self, path: str) -> bool:
        return self._test_side.holds(path)

    def is_runner_config(self, path: str) -> bool:
        """Also true of a manifest that can hold a runner's settings, such as pyproject.toml."""
        return RUNNER_CONFIG.match_file(path)

    def is_manifest(self, path: str) -> bool:
        return bool(MANIFEST.search(path))

    async def filled(self, rev: str) -> FilledTree:
        return await self.workspace.filler.fill(rev, self.base)

    @asynccontextmanager
    async def checkout(self, rev: str, install: bool = True) -> AsyncIterator[Worktree]:
        """A worktree for an agent, at `rev`. Raises SetupFailed."""
        if install:
            async with self._installed(rev, "agent") as (worktree, _):
                await self.checks.equip(worktree)
                yield worktree
            return
        with self.workspace.worktree() as worktree:
            if worktree.slot.installation():  # This tree might overwrite some of it.
                await in_thread(worktree.slot.wipe)
            worktree.env = dict(self.config.env)
            await self._reset(worktree, rev)
            yield worktree

    async def test(
        self, rev: str, *, only: Sequence[str] = (), fresh: bool = False, coverage: bool = False
    ) -> SuiteResult:
        """Run the suites, or `only` these ids, files and folders of them. Raises SetupFailed."""
        if not self.commands.suites:
            return SuiteResult(fault="not_configured", fault_message=NOT_CONFIGURED)
        if self.config.commands.services and not self.workspace.sandbox.isolates:
            return SuiteResult(fault="needs_loopback", fault_message=NEEDS_LOOPBACK)
        tree, filled = await self.repository.tree(rev), await self.filled(rev)
        script = first_script(self.config)
        if script and not self.layout.has("", script) and not await self._holds(filled.tree, script):
            message = f"The test command starts {script}, and there is no such file. Fix `test` under [commands]."
            return SuiteResult(fault="no_report", fault_message=message)

        async def run() -> SuiteResult:
            async with self._installed(await self._with_entry_files_of_base(rev), "floor") as (worktree, layout):
                result = await run_suites(
                    worktree, layout, self.layout, self.commands, self.config, only, coverage, self._allowance
                )
            if tree == self._base_tree and not only and not fresh and not result.fault:
                files.write_atomically(self._timing, str(result.seconds))
            return result.reworded(lambda text: hide_paths(text, self.workspace))

        def key(with_coverage: bool) -> str:
            return cache_key(self._identity, filled.tree, sorted(set(only)), with_coverage)

        if fresh:
            return await run()
        return self._suites.get(key(True)) or await self._suites.get_or_run(key(coverage), run)

    async def tidy(self, rev: str, paths: Iterable[str]) -> str:
        """The tree with the linters' and formatters' fixes to `paths`."""
        return await self.checks.fix(rev, list(paths))

    async def refresh_lock(self, rev: str) -> str:
        """The tree with its lock files brought into line with its manifests. Raises SetupFailed."""
        layout, key = await self._layout(rev)
        if key == self._setup.base_key:
            return await self.repository.tree(rev)
        with self.workspace.worktree(key, "floor") as worktree:
            async with locked(self.workspace.folder / "setup.lock"):
                await self._setup.run(worktree, rev, layout, key)
            tracked = list(filter(LOCK.search, layout.manifests))
            # Go cannot build without its sums, so that lock file is added even where there was none.
            locks = {*tracked, *(path.replace("go.mod", "go.sum") for path in tracked)}
            targets = filter(None, [await self.repository.real_path(rev, path) for path in locks])
            contents = {path: file.read_bytes() for path in targets if files.is_file(file := worktree.path / path)}
        written = await self.repository.with_files(rev, contents)
        return await self.repository.as_committed(rev, written, contents, self.base)

    @asynccontextmanager
    async def _installed(self, rev: str, user: User) -> AsyncIterator[tuple[Worktree, Layout]]:
        layout, key = await self._layout(rev)
        with self.workspace.worktree(key, user) as worktree:
            await self._setup.provide(worktree, rev, layout, key)
            await self._reset(worktree, rev)
            yield worktree, layout

    @asynccontextmanager
    async def _for_checks(self, rev: str) -> AsyncIterator[Worktree]:
        async with self._installed(rev, "floor") as (worktree, _):
            yield worktree

    async def _with_entry_files_of_base(self, rev: str) -> str:
        """`rev` with the base's version of each file that says how the tests run."""
        paths = [path for suite in self.commands.suites for each in suite.with_fallback for path in each.entry_files]
        rev = await with_scripts_of_base(self.repository, rev, self.base)
        if not paths:
            return rev
        tree = await self.repository.with_paths_from(rev, self.base, paths)
        return rev if tree == await self.repository.tree(rev) else tree

    async def _holds(self, tree: str, path: str) -> bool:
        target = await self.repository.real_path(tree, path)
        return target is not None and bool(await self.repository.find(tree, [target]))

    async def _reset(self, worktree: Worktree, rev: str) -> None:
        worktree.parent = self.base if self.base != self._base_tree else None
        await worktree.reset(rev)

    async def _layout(self, rev: str) -> tuple[Layout, str]:
        layout = await read_layout(self.repository, rev, (await self.filled(rev)).missing)
        return layout, await in_thread(lambda: self._setup.key(layout))

    def _allowance(self) -> float:
        """The seconds that a test run may take. A run asks repeatedly, as the base may be timed while it runs."""
        most = self.workspace.host.limits.allowed_seconds()
        with suppress(FileNotFoundError):
            return min(most, SPARE_SECONDS + SLOWDOWN * float(self._timing.read_text()))
        return most
