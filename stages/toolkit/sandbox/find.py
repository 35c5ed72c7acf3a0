"""Finds a sandbox that works on this machine, by trying it."""

import importlib.util
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from stages.toolkit.sandbox.access import Sandbox, SandboxAccess
from stages.toolkit.sandbox.bubblewrap import Bubblewrap
from stages.toolkit.sandbox.inside.confine import landlock_version
from stages.toolkit.sandbox.nono import Nono
from stages.toolkit.sandbox.process import CommandLimits, Finished
from stages.toolkit.sandbox.toolchains import Toolchains, system_paths

__all__ = ["CommandLimits", "Finished", "NoSandbox", "Sandbox", "check_hidden", "find_sandbox"]

SandboxName = Literal["bubblewrap", "nono"]
REMEDY = (
    "Install bubblewrap (`apt install bubblewrap`) and allow it user namespaces, or use a Linux kernel with Landlock "
    "(6.7 or later). See docs/sandbox.md."
)


class NoSandbox(Exception):
    """No sandbox works here. The message says why, and how to get one."""


def find_sandbox(only: SandboxName | None = None) -> Sandbox:
    """Return bubblewrap if it works, and else nono. With `only`, the other is not tried."""
    finders = {"bubblewrap": _bubblewrap, "nono": _nono}
    problems = []
    for name in [only] if only else finders:
        try:
            return _tried(finders[name]())
        except NoSandbox as problem:
            problems.append(f"{name}: {problem}")
    raise NoSandbox("\n".join(["Arcus runs no command without a sandbox, and none works here.", *problems, REMEDY]))


def check_hidden(environ: Mapping[str, str], *paths: Path | None) -> None:
    """Raise unless these lie outside the programs and toolchains that every command may read."""
    toolchains = Toolchains.find(environ)
    for path in filter(None, paths):
        if folder := toolchains.exposing(path):
            raise NoSandbox(f"Every sandbox can read {folder}, as it holds programs. Move {path} out of it.")


def _bubblewrap() -> Sandbox:
    if program := shutil.which("bwrap"):
        return Bubblewrap(program)
    raise NoSandbox("bwrap is not installed")


def _nono() -> Sandbox:
    if (package := importlib.util.find_spec("nono_py")) and package.origin:
        return Nono(str(Path(package.origin).parent), landlock_version())
    raise NoSandbox("nono-py is not installed")


def _tried(sandbox: Sandbox) -> Sandbox:
    """Return the sandbox if it runs a command and hides a file from it, and else raise."""
    with tempfile.NamedTemporaryFile() as outside:
        script = 'if cat "$0" 2>/dev/null; then echo "it let a command read a file outside" >&2; exit 1; fi'
        argv = sandbox.confine(["/bin/sh", "-c", script, outside.name], SandboxAccess(Path("/"), system_paths()))
        trial = subprocess.run(argv, capture_output=True, text=True, env={}, check=False)
    if trial.returncode:
        raise NoSandbox(trial.stderr.strip().rpartition("\n")[2] or f"it exited with {trial.returncode}")
    return sandbox
