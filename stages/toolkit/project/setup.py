"""Gives a worktree its dependencies: the only commands that have a network."""

import asyncio
import json
import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from shlex import quote

from stages.toolkit.base import files
from stages.toolkit.base.locks import locked
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.process import in_thread
from stages.toolkit.project.cache import cache_key
from stages.toolkit.project.commands import Commands
from stages.toolkit.project.languages.ecosystem import Need, SetupSteps
from stages.toolkit.project.languages.registry import ECOSYSTEMS
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.runner import REPORTERS, uncoloured
from stages.toolkit.project.server_paths import hide_paths
from stages.toolkit.project.services import choose_services
from stages.toolkit.project.shell import ShellCommand, is_within
from stages.toolkit.sandbox.find import Finished
from stages.toolkit.sandbox.proxy import Proxy
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.sandbox.worktree import Worktree

SETUP_SECONDS = 1800
WARM_UP_SECONDS = 60
FAILURE_SECONDS = 60
TAIL_CHARACTERS = 3000


class SetupFailed(Exception):
    """A step of set-up failed. No part of it shows a path of this machine."""

    next_step = f"Fix the manifest, or set `setup` under [commands] in {CONFIG_PATH}."

    def __init__(self, command: str, source: str, finished: Finished, is_base: bool, refusals: str = "") -> None:
        self.command = command
        self.source = source  # The files that the command was taken or worked out from.
        self.is_base = is_base
        self.refusals = refusals
        self.lacks_a_program = finished.exit_code == 127
        self.output = uncoloured(finished.output).strip()[-TAIL_CHARACTERS:]
        side = "the base" if is_base else "the changed manifests"
        self.cause = f"Set-up failed on {side}: `{command}` {finished.ending}. {refusals}".strip()
        if self.lacks_a_program and not refusals:
            self.next_step = "Install the missing program on the machine that runs Arcus."
        super().__init__("\n\n".join(filter(None, [self.cause, self.output, self.next_step])))


class HostRefused(SetupFailed):
    """Set-up failed after the proxy refused it a host."""

    next_step = "The operator can name that registry in an index variable: see docs/sandbox.md."


class HostUnreachable(SetupFailed):
    """Set-up failed after a host did not answer."""

    next_step = "Give it a way there, or name a mirror in an index variable: see docs/sandbox.md."


class Setup:
    def __init__(self, workspace: Workspace, base: str, layout: Layout, config: RepoConfig, commands: Commands) -> None:
        self.workspace = workspace
        self.base = base
        self.layout = layout
        self.config = config
        self.commands = commands
        self.ecosystems = list(dict.fromkeys(package.ecosystem for package in commands.packages))
        self.hosts_file = workspace.download_cache / "hosts.json"
        self.services = choose_services(config, commands.ci.services, workspace.host)
        self._manifests = self.manifests(layout)
        tags = cache_key(workspace.repository.tags.packed_refs())  # An installed version can come from one.
        self._machine = (workspace.sandbox.name, workspace.host.toolchains.stamp(), commands.ci.env, config.env, tags)
        self._failures: dict[str, tuple[float, SetupFailed]] = {}
        self.base_key = self.key(layout)

    def manifests(self, layout: Layout) -> str:
        """A digest of what decides the installed files. A tool's settings in the same file are no part of it."""
        paths = list(layout.manifests)
        for package in self.commands.packages:
            if package.ecosystem.baked_in:
                paths += package.ecosystem.baked_in(layout, package.folder)
        return cache_key(
            {path: _installed_part(layout, path) or layout.oids[path] for path in paths}, layout.submodules
        )

    def key(self, layout: Layout) -> str:
        manifests = self.manifests(layout)
        is_changed = manifests != self._manifests
        return cache_key(manifests, is_changed, self._machine, REPORTERS, list(self._steps(layout, is_changed)))

    def equip(self, worktree: Worktree, layout: Layout, key: str) -> dict[str, str]:
        """Put the project's tools and variables in the worktree's commands. Returns the variables that set-up adds."""
        # What a change installs can write to its download cache, so it never shares one with the base.
        worktree.downloads = self.workspace.download_cache / ("base" if key == self.base_key else "changed")
        worktree.programs, worktree.readable, worktree.env = [], [REPORTERS], dict(self.commands.ci.env)
        during_setup = {"ARCUS_TOOLS": str(worktree.slot.tools), "ARCUS_DOWNLOADS": str(worktree.downloads)}
        for ecosystem in self.ecosystems:
            folders = [package.folder for package in self.commands.packages if package.ecosystem == ecosystem]
            environment = ecosystem.environment(worktree, layout, folders)
            worktree.env |= environment.variables
            worktree.programs += environment.programs
            worktree.readable += environment.readable
            during_setup |= environment.during_setup
        worktree.programs.append(worktree.slot.tools / "bin")
        worktree.env |= self.config.env
        worktree.services = self.services.scripts
        return during_setup

    async def provide(self, worktree: Worktree, rev: str, layout: Layout, key: str) -> None:
        """Make sure that the worktree holds the set-up `key`."""
        guarded = self.workspace.sandbox.isolates
        if not await in_thread(lambda: worktree.slot.holds(key, guarded)):
            async with locked(self.workspace.folder / "setup.lock"):
                if not await self._copy(worktree, rev, key):
                    await self._run_unless_it_just_failed(worktree, rev, layout, key)
        self.equip(worktree, layout, key)

    async def _run_unless_it_just_failed(self, worktree: Worktree, rev: str, layout: Layout, key: str) -> None:
        """The verifier asks for several worktrees at once, and each would meet the same failure."""
        failed_at, failure = self._failures.get(key, (0, None))
        if failure and time.monotonic() < failed_at + FAILURE_SECONDS:
            raise failure
        try:
            await self.run(worktree, rev, layout, key)
        except SetupFailed as error:
            self._failures[key] = (time.monotonic(), error)
            raise

    async def _copy(self, worktree: Worktree, rev: str, key: str) -> bool:
        guarded = self.workspace.sandbox.isolates
        holders = ((slot, found) for slot in self.workspace.slots() if (found := slot.installation()))
        other, found = next(((slot, found) for slot, found in holders if found.key == key), (None, None))
        # Nobody knows where a custom set-up wrote its own path, nor what an unguarded neighbour is doing.
        if not (other and found) or self.commands.setup or (found.dependencies and not guarded):
            return False
        await self._clear(worktree, self.base if key == self.base_key else rev)
        try:
            await in_thread(lambda: worktree.slot.copy_from(other, found))
        except OSError:  # No hard links here, or the neighbour has just been cleared.
            return False
        if other.installation() != found or not other.holds(key, guarded):
            return False
        await in_thread(lambda: worktree.slot.save(key, [*found.dependencies, *found.generated], guarded))
        return True

    async def run(self, worktree: Worktree, rev: str, layout: Layout, key: str) -> None:
        """Set up afresh. The caller holds the workspace's set-up lock."""
        if key == self.base_key:
            await self._install(worktree, self.base, self.layout, key)
            return
        if not self.hosts_file.exists():
            # A change may be what repairs a broken set-up. It still gets only the hosts that the base reached.
            with suppress(SetupFailed):
                await self._install(worktree, self.base, self.layout, self.base_key)
        try:
            await self._install(worktree, rev, layout, key)
        except HostRefused:
            if not await self._find_registries(worktree):
                raise
            await self._install(worktree, rev, layout, key)

    async def _install(self, worktree: Worktree, rev: str, layout: Layout, key: str) -> None:
        is_base = key == self.base_key
        await self._clear(worktree, rev)
        env = self.equip(worktree, layout, key)
        proxy = Proxy(self.workspace.registries, None if is_base else self._hosts())
        try:
            for folder, script in self._steps(layout, not is_base):
                finished = await worktree.install(_in(folder, script), proxy, env, SETUP_SECONDS)
                if not finished.ok:
                    notes = (await self.workspace.filler.fill(rev, self.base)).notes()
                    output = hide_paths("\n".join([finished.output, *notes]), self.workspace)
                    raise self._failure(folder, script, replace(finished, output=output), proxy, is_base)
        finally:
            if is_base:
                self._record(proxy.reached)
        made = await in_thread(worktree.checkout.untracked)
        for folder, own in self._steps_by_package(layout, not is_base):
            warming = (worktree.install(_in(folder, script), None, env, WARM_UP_SECONDS) for script in own.warm_up)
            await asyncio.gather(*warming)
        # Built from this tree's source, so the tests of another must never find it.
        kept = [path for path in made if not _is_build_output(layout, path)]
        await in_thread(lambda: worktree.slot.save(key, kept, self.workspace.sandbox.isolates))

    def _failure(self, folder: str, script: str, finished: Finished, proxy: Proxy, is_base: bool) -> SetupFailed:
        if self.commands.setup and script == self.commands.setup.script:
            source = CONFIG_PATH
        else:
            source = ", ".join(path for path in self.layout.manifests if posixpath.dirname(path) == folder)
        refusals = " ".join(f"The proxy refused {host}: {reason}." for host, reason in proxy.refused.items())
        kind = HostRefused if refusals else SetupFailed
        if proxy.unreachable and not refusals:
            kind, refusals = HostUnreachable, f"This machine cannot reach {' or '.join(sorted(proxy.unreachable))}."
        return kind(ShellCommand((script.strip(),), folder).from_root, source, finished, is_base, refusals)

    @property
    def script(self) -> str:
        """What installs the base's dependencies, as `[commands] setup` would have it."""
        if self.commands.setup:
            return self.commands.setup.script
        by_package = self._steps_by_package(self.layout, unlocked=False)
        steps = [ShellCommand((script,), folder) for folder, own in by_package for script in own.dependencies]
        return "; ".join(step.from_root for step in steps)

    async def _clear(self, worktree: Worktree, rev: str) -> None:
        await in_thread(worktree.slot.wipe)
        worktree.parent = await self.workspace.repository.resolve(f"{self.base}^{{commit}}")
        await worktree.reset(rev)

    async def _find_registries(self, worktree: Worktree) -> bool:
        """Learn where the package managers go by default, with Arcus's own commands. True if that adds a host."""
        known = self._hosts()
        await self._clear(worktree, self.base)
        env = self.equip(worktree, self.layout, self.base_key)
        proxy = Proxy(self.workspace.registries)
        for package, (folder, own) in zip(
            self.commands.packages, self._steps_by_package(self.layout, False), strict=False
        ):
            probe = ['cd "$(mktemp -d)"', package.ecosystem.registry_probe]
            await worktree.install(_in(folder, "\n".join([*own.toolchain, *probe])), proxy, env, WARM_UP_SECONDS)
        self._record(proxy.reached)
        return self._hosts() != known

    def _steps_by_package(self, layout: Layout, unlocked: bool) -> Iterator[tuple[str, SetupSteps]]:
        for package in self.commands.packages:
            seen = [command for command in self.commands.seen if is_within(command.folder, package.folder)]
            for_checks = [command for command in self.commands.for_checks if command.folder == package.folder]
            tests = [suite.command for suite in self.commands.suites if is_within(suite.command.folder, package.folder)]
            need = Need(
                layout, package.folder, seen, unlocked, self.layout, tests, self.commands.ci.versions, for_checks
            )
            yield package.folder, package.ecosystem.setup_steps(need)

    def _steps(self, layout: Layout, unlocked: bool) -> Iterator[tuple[str, str]]:
        by_package = list(self._steps_by_package(layout, unlocked))
        yield from ((folder, script) for folder, own in by_package for script in own.toolchain)
        if self.commands.setup is None:
            yield from ((folder, script) for folder, own in by_package for script in own.dependencies)
        else:
            if any(ecosystem.name == "python" for ecosystem in self.ecosystems):
                yield "", "uv pip install -q pip"
            yield "", self.commands.setup.script
        yield from ((folder, script) for folder, own in by_package for script in own.tools)

    def _hosts(self) -> set[str]:
        return set(json.loads(self.hosts_file.read_text())) if self.hosts_file.exists() else set()

    def _record(self, hosts: set[str]) -> None:
        files.write_atomically(self.hosts_file, json.dumps(sorted(self._hosts() | hosts)))


def _in(folder: str, script: str) -> str:
    return f'mkdir -p "$ARCUS_TOOLS/bin"\ncd ./{quote(folder)}\n{script}'


def _installed_part(layout: Layout, path: str) -> object:
    parts = (each.installed_part(layout, path) for each in ECOSYSTEMS if each.installed_part)
    return next(filter(None, parts), None)


def _is_build_output(layout: Layout, path: str) -> bool:
    return any(each.is_build_output(layout, path) for each in ECOSYSTEMS if each.is_build_output)
