"""The programs that Arcus is measured against. They are installed outside the project, and run on loopback only."""

import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path


def program(name: str, debian_package: str) -> str:
    """The path of a system program, which is installed first if it is missing and this user may do that."""
    if not shutil.which(name) and shutil.which("apt-get"):
        as_root = ["sudo", "-n"] if shutil.which("sudo") else []
        for arguments in (["update"], ["install", "-y", "--no-install-recommends", debian_package]):
            subprocess.run([*as_root, "apt-get", "-qq", *arguments], stdout=sys.stderr, check=False)
    if found := shutil.which(name):
        return found
    raise RuntimeError(f"This benchmark needs {name}. Install it (on Debian: {debian_package}), then run this again.")


def npm_peer(package: str, version: str) -> Path:
    """A folder whose `node_modules` holds the package."""
    folder = user_cache_path("arcus-bench") / f"{package.replace('/', '-')}-{version}"
    if not (installed := folder / "installed").exists():
        folder.mkdir(parents=True, exist_ok=True)
        install = [program("npm", "npm"), "install", "--prefix", str(folder), "--no-audit", "--no-fund"]
        subprocess.run([*install, f"{package}@{version}"], stdout=sys.stderr, check=True)
        installed.touch()
    return folder
