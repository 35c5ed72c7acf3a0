"""Runs checks on a tree, and lets those that can fix files do so."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.base_scripts import with_scripts_of_base
from stages.toolkit.project.cache import ResultCache, cache_key
from stages.toolkit.project.checks.check import LINTERS, Check
from stages.toolkit.project.checks.hook_install import HookInstaller, InstalledHooks
from stages.toolkit.project.checks.output import MAX_LINE, why_it_failed
from stages.toolkit.project.commands import Commands
from stages.toolkit.project.discovery.checks import fixing
from stages.toolkit.project.runners.runner import in_folder, uncoloured
from stages.toolkit.project.server_paths import hide_paths
from stages.toolkit.project.shell import join, split
from stages.toolkit.sandbox.find import Finished
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.sandbox.worktree import Worktree

# A message that wraps would read differently once its line number gains a digit.
WIDE = {"COLUMNS": "1000", "MYPY_FORCE_TERMINAL_WIDTH": "1000"}
# pre-commit fails a hook that edits a file, and says neither which nor how.
WOULD_EDIT = "the hook would change this file"
SHOW_EDITS = f"""
status=$?
git diff --name-only -z | while IFS= read -r -d '' file; do
  echo "$file: {WOULD_EDIT}"
  git diff --no-color -U0 -- "$file" | tail -n +5 | head -n 8
done
exit $status"""
CANNOT_START = (126, 127)
CRASH = re.compile(
    r"(?m)^(Traceback \(most recent call last\)|An (unexpected )?error has occurred|Executable .* not f)"
)
NO_NETWORK = re.compile(
    r"(?im)^.*(could not resolve host|failure in name resolution|network is unreachable|dns error|EAI_AGAIN).*$"
)
MAX_ENDING = 5000
MAX_ARGUMENT_CHARACTERS = 60_000

OpenWorktree = Callable[[str], AbstractAsyncContextManager[Worktree]]


@dataclass(frozen=True)
class CheckRun:
    finished: Finished
    cannot_run: str = ""  # Why it checked nothing, if it never started or it crashed.

    @property
    def network_error(self) -> str:
        """The line in which it says that it could not reach a server, if there is one."""
        found = None if self.finished.ok else NO_NETWORK.search(self.finished.output[-MAX_ENDING:])
        return found[0].strip()[:MAX_LINE] if found else ""


class CheckRunner:
    def __init__(
        self,
        workspace: Workspace,
        base: str,
        config: RepoConfig,
        commands: Commands,
        identity: str,
        open_worktree: OpenWorktree,
    ) -> None:
        """`identity` stands for all but the tree that decides a result. `open_worktree` gives one that is set up."""
        self._workspace, self._base, self._identity, self._open_worktree = workspace, base, identity, open_worktree
        self.all = commands.checks
        self._hooks = [check.hook for check in self.all if check.hook]
        self._installer = HookInstaller(
            workspace, base, self._hooks, commands.ci.versions.get("python", ()), config.env
        )
        self._results = ResultCache(workspace.folder / "results", Finished, lambda each: each.limit_hit is None)

    async def equip(self, worktree: Worktree) -> None:
        """Make every check's command work in an agent's worktree."""
        if self._hooks:
            (await self._installer.provide()).equip(worktree)

    async def run(self, check: Check, rev: str, files: Sequence[str] | None = None) -> CheckRun:
        """A hook gets only those of `files` that it takes, and by default the whole tree's. Raises SetupFailed."""
        hooks = await self._installed_hooks(check)
        if hooks and check.hook and (failure := hooks.failures.get(check.hook.name)):
            return CheckRun(Finished(127, ""), hide_paths(failure, self._workspace))
        script = _hook_script(check, files) + SHOW_EDITS if check.hook else in_folder(check.command)
        rev = await self._with_scripts_of_base(check, rev)

        async def run() -> Finished:
            async with self._open_worktree(rev) as worktree:
                if hooks:
                    hooks.equip(worktree)
                finished = await worktree.run(script, services=check.kind == "smoke", env=WIDE)
            return replace(finished, output=hide_paths(uncoloured(finished.output), self._workspace))

        tree = (await self._workspace.filler.fill(rev, self._base)).tree
        finished = await self._results.get_or_run(cache_key(self._identity, tree, check.kind, script), run)
        return CheckRun(finished, _why_it_checked_nothing(check, finished))

    async def fix(self, rev: str, paths: Sequence[str]) -> str:
        """The tree with the linters' and formatters' fixes to `paths`."""
        repository = self._workspace.repository
        scripts = [script for check in self.all if (script := _fix_script(check, paths))]
        if not (paths and scripts):
            return await repository.tree(rev)
        async with self._open_worktree(rev) as worktree:
            await self.equip(worktree)
            for script in scripts:
                await worktree.run(script, services=False)
            return await repository.with_paths_from(rev, await worktree.snapshot(), paths)

    async def _installed_hooks(self, check: Check) -> InstalledHooks | None:
        return await self._installer.provide() if check.hook else None

    async def _with_scripts_of_base(self, check: Check, rev: str) -> str:
        """A script that a hook starts is a part of its configuration, and so is a build's."""
        if check.kind == "build":
            return await with_scripts_of_base(self._workspace.repository, rev, self._base)
        if not check.hook or check.tool:
            return rev
        repository = self._workspace.repository
        started = {join("", word) for command in split(check.hook.entry) for word in command.argv[:2]}
        scripts = await repository.files(self._base, started.__contains__)
        return await repository.with_paths_from(rev, self._base, scripts) if scripts else rev


def _hook_script(check: Check, files: Sequence[str] | None) -> str:
    if files is None or sum(map(len, files)) > MAX_ARGUMENT_CHARACTERS:
        return check.command.script
    return check.command.plus(*(f"./{path}" for path in files)).script


def _fix_script(check: Check, paths: Sequence[str]) -> str:
    """The script with which the check edits files, or the empty string if it does not."""
    if check.kind not in LINTERS:
        return ""
    if check.hook:
        only_reports = not check.hook.may_fix or (check.tool is not None and check.tool.fix is None)
        return "" if only_reports else _hook_script(check, paths)
    command = fixing(check.command)
    return in_folder(command) if command else ""


def _why_it_checked_nothing(check: Check, finished: Finished) -> str:
    if finished.limit_hit:
        return f"it {finished.ending}"
    code = finished.exit_code
    if check.hook and (of_hook := re.search(r"(?m)^- exit code: (\d+)", finished.output)):
        code = int(of_hook[1])
    gave_up = code in CANNOT_START or (check.tool is not None and code in check.tool.crash_codes)
    if code and (gave_up or CRASH.search(finished.output)):
        return why_it_failed(finished.output) or f"it {finished.ending}"
    return ""
