"""Installs the base's pre-commit hooks once for a repository, and writes the program that runs them."""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote

from uv import find_uv_bin

from stages.toolkit.base import files
from stages.toolkit.base.locks import locked
from stages.toolkit.project.cache import cache_key
from stages.toolkit.project.checks.check import HOOK_PROGRAM
from stages.toolkit.project.checks.hooks import HOOKS_FILE, Hook, HookSource
from stages.toolkit.project.checks.output import why_it_failed
from stages.toolkit.project.runners.runner import uncoloured
from stages.toolkit.sandbox.installation import Slot
from stages.toolkit.sandbox.proxy import Proxy
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.sandbox.worktree import Worktree

PRE_COMMIT = "pre-commit>=4,<5"
INSTALL_SECONDS = 600
RETRY_SECONDS = 900  # A failed install is not tried again sooner, so that every check does not wait for it.
NEEDS_NO_INSTALL = ("system", "script", "unsupported_script", "pygrep", "fail")
# pre-commit leaves out files that git does not know yet, and an agent's new files are such.
PROGRAM = f"""#!/bin/bash
hooks={{folder}}/hooks
if [ ! -f "$hooks/$1" ]; then
  echo "Usage: {HOOK_PROGRAM} HOOK [FILE...], where HOOK is one of:" $(ls "$hooks") >&2
  exit 2
fi
hook=$1
shift
if [ $# = 0 ]; then
  cd "$(git rev-parse --show-toplevel)" || exit
  if [ -z "$(git ls-files --others --exclude-standard)" ]; then exec bash "$hooks/$hook" --all-files; fi
  while IFS= read -r -d '' file; do set -- "$@" "$file"; done < <(git ls-files -z --cached --others --exclude-standard)
fi
exec bash "$hooks/$hook" --files "$@"
"""


class HookNotInstalled(Exception):
    pass


@dataclass(frozen=True)
class InstalledHooks:
    programs: Path
    readable: Path
    failures: Mapping[str, str]  # Why a hook cannot run, by its name.

    def equip(self, worktree: Worktree) -> None:
        worktree.programs.append(self.programs)
        worktree.readable.append(self.readable)


class HookInstaller:
    """Only the base's configuration and files reach an install, so every tree is judged by the same tools."""

    def __init__(
        self, workspace: Workspace, base: str, hooks: Sequence[Hook], pythons: Sequence[str], env: Mapping[str, str]
    ) -> None:
        """`pythons` are the versions that CI uses, newest first."""
        self._workspace, self._base, self._hooks, self._pythons, self._env = workspace, base, hooks, pythons, env
        self._root = workspace.download_cache / "hooks"
        self._machine = (workspace.sandbox.name, workspace.host.toolchains.stamp(), pythons, env)
        self._installs = self._root / "installs"  # The only part that an install can write to.
        self._own = self._root / "programs" / cache_key(self._machine, [(h.name, h.python, h.sources) for h in hooks])
        self._uv = Path(find_uv_bin()).resolve()

    async def provide(self) -> InstalledHooks:
        """Install what is missing. A hook that cannot be installed does not stop the others."""
        failures = {}
        async with locked(self._root / "lock"):
            for hook in self._hooks:
                try:
                    script = await self._script(hook)
                except HookNotInstalled as error:
                    failures[hook.name] = f"it could not be installed: {error}"
                    script = f"echo {quote(f'This hook is not run here, as {failures[hook.name]}')}; exit 127"
                _write(self._own / "hooks" / hook.name, script)
            program = self._own / "bin" / HOOK_PROGRAM
            _write(program, PROGRAM.format(folder=quote(str(self._own))))
            program.chmod(0o755)
        return InstalledHooks(program.parent, self._root, failures)

    async def _script(self, hook: Hook) -> str:
        if not hook.sources:
            raise HookNotInstalled(f"{HOOKS_FILE} is not YAML with `repos`. Check it with `pre-commit validate-config`")
        errors = []
        for source in hook.sources:
            try:
                return await self._script_from(hook, source)
            except HookNotInstalled as error:
                errors.append(error)
        raise errors[0]

    async def _script_from(self, hook: Hook, source: HookSource) -> str:
        """Install the hook, and return the script that runs it with pre-commit."""
        pre_commit = await self._install(self._python_packages("", [PRE_COMMIT])) / "bin/pre-commit"
        config = self._root / "configs" / f"{cache_key(source.config)}.yaml"
        _write(config, json.dumps(source.config, ensure_ascii=False))
        lines = ['export PRE_COMMIT_HOME="$(mktemp -d)"']
        [repository] = source.config["repos"]
        if source.language == "python":
            folder = await self._install(self._python_packages(hook.python, source.packages))
            lines.append(f'export VIRTUAL_ENV={quote(str(folder))} PATH={quote(str(folder))}/bin:"$PATH" PYTHONPATH=')
            # The project's own mypy may be of another version, and each would empty the other's cache.
            lines.append(f'export MYPY_CACHE_DIR="${{MYPY_CACHE_DIR:-$TMPDIR}}/{hook.name}"')
        elif source.language == "node":
            script = f'npm install --prefix "$FOLDER" --no-audit --no-fund --loglevel error -- {join(source.packages)}'
            modules = quote(str(await self._install(script) / "node_modules"))
            lines.append(f'export NODE_PATH={modules} PATH={modules}/.bin:"$PATH"')
        elif repository["repo"] != "local" or repository["hooks"][0].get("language") not in NEEDS_NO_INSTALL:
            folder = await self._install(
                f'PRE_COMMIT_HOME="$FOLDER" {_words(pre_commit, "install-hooks", "-c", config)}'
            )
            # pre-commit writes to its index of what is installed, and the original is read-only by now.
            lines.append(f'cp {_words(folder / "db.db")} "$PRE_COMMIT_HOME"')
        run = _words(pre_commit, "run", "-c", config, "--hook-stage", "manual", "--color", "never")
        return "\n".join([*lines, f'exec {run} "$@"'])

    def _python_packages(self, language_version: str, packages: Sequence[str]) -> str:
        """With the hook's own Python, else the project's, else any. pre-commit itself needs no older one than Arcus."""
        own = "{}.{}".format(*sys.version_info)
        newest_first = [version for version in self._pythons if _numbers(version) >= _numbers(own)]
        wanted = [language_version] if "." in language_version else []
        options = [f"--no-python-downloads --python {quote(version)}" for version in (*wanted, *newest_first)]
        if PRE_COMMIT not in packages:
            options.append("")  # Follows .python-version and requires-python.
        options.append(f"--no-project --python {own}")
        create = " || ".join(f'"$UV" venv -q {option} "$FOLDER" 2>/dev/null' for option in options)
        return f'{create}\n"$UV" pip install -q --no-config --compile-bytecode -p "$FOLDER" -- {join(packages)}'

    async def _install(self, script: str) -> Path:
        """Run a script that fills `$FOLDER`, unless it has run before, and return that folder."""
        key = cache_key(self._machine, script)
        folder, record = self._installs / key, self._root / "records" / key
        if record.exists():
            failure = record.read_text()
            if failure and time.time() < record.stat().st_mtime + RETRY_SECONDS:
                raise HookNotInstalled(failure)
            if not failure and folder.exists():
                return folder
        record.unlink(missing_ok=True)
        files.remove(folder)
        failure = await self._run(script, folder)
        files.write_atomically(record, failure)
        if failure:
            raise HookNotInstalled(failure)
        return folder

    async def _run(self, script: str, folder: Path) -> str:
        """Returns why the script failed, or the empty string."""
        workspace = self._workspace
        slot = Slot(workspace.folder / "hook-install")
        slot.folder.mkdir(parents=True, exist_ok=True)
        worktree = Worktree(workspace.host, slot, slot.folder / "shared-build", self._installs)
        worktree.readable = [self._uv, self._root / "configs"]
        await worktree.reset(self._base)
        env = {
            **self._env,
            "FOLDER": str(folder),
            "UV": str(self._uv),
            "UV_CACHE_DIR": str(self._installs / "uv"),
            "UV_PYTHON_INSTALL_DIR": str(self._installs / "python"),
            "PIP_CACHE_DIR": str(self._installs / "pip"),
            "npm_config_cache": str(self._installs / "npm"),
        }
        proxy = Proxy(workspace.registries)
        finished = await worktree.install(script, proxy, env, INSTALL_SECONDS)
        if finished.ok:
            return ""
        refusals = [f"The proxy refused {host}: {reason}." for host, reason in proxy.refused.items()]
        return " ".join(refusals) or why_it_failed(uncoloured(finished.output)) or f"The install {finished.ending}."


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        files.write_atomically(path, text)


def _words(*words: str | Path) -> str:
    return join(map(str, words))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
