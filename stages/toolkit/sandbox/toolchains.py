"""The parts of this machine that a sandbox may read: the system's programs and the operator's toolchains."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stages.toolkit.sandbox.access import INSIDE, PYTHON

# /etc is named piece by piece, since the operator's secrets live there too. So do applications in /usr/src.
SYSTEM = {
    "/": "bin sbin lib lib32 lib64 nix/store System Library/Developer sys/devices/system/cpu",
    "/usr": "bin sbin lib lib32 lib64 libexec include share",
    "/usr/local": "bin sbin lib libexec include share opt Cellar",
    "/opt/homebrew": "bin lib include share opt Cellar",
    "/etc": "alternatives ld.so.cache passwd group hosts nsswitch.conf localtime timezone os-release debian_version "
    "protocols services mime.types locale.alias fonts terminfo ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs "
    "pki/ca-trust ca-certificates crypto-policies java-*-openjdk maven/m2.conf maven/logging python3* "
    "chromium.d/default-flags chromium.d/dev-shm",
}
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")
PROGRAMS = (
    *("python3", "node", "go", "cargo", "java", "mvn", "gradle", "cmake"),
    *("ruby", "php", "dotnet", "bun", "deno", "git"),
)
# Where version managers install, under the home. Their shims need the whole home, so they are bypassed.
VERSIONS = (
    ".pyenv/versions/*",
    ".local/share/uv/python/*",
    ".nvm/versions/node/*",
    ".rbenv/versions/*",
    ".asdf/installs/*/*",
    ".local/share/mise/installs/*/*",
    ".volta/tools/image/node/*",
)


def system_paths() -> tuple[Path, ...]:
    found = [path for root, names in SYSTEM.items() for name in names.split() for path in Path(root).glob(name)]
    return (*found, Path(sys.base_prefix).resolve() / "lib", PYTHON, INSIDE)


@dataclass(frozen=True)
class Toolchains:
    readable: tuple[Path, ...]
    path: tuple[Path, ...]  # the PATH inside a sandbox
    rustup: Path | None

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        home = Path(environ.get("HOME") or Path.home()).resolve()
        system = system_paths()
        on_path = [Path(entry) for entry in environ.get("PATH", "").split(os.pathsep) if entry.startswith("/")]
        chosen = [PYTHON.parent, *(folder.resolve() for folder in on_path if _holds_a_toolchain(folder))]
        programs = [folder / name for folder in chosen for name in PROGRAMS if os.access(folder / name, os.X_OK)]
        linked = [program.resolve().parent for program in programs]
        versions = [folder.resolve() / "bin" for pattern in VERSIONS for folder in _newest_first(home, pattern)]
        postgres = _newest_first(Path("/usr/lib/postgresql"), "*/bin")  # Debian keeps the server off the PATH.
        rustup = Path(environ.get("RUSTUP_HOME") or home / ".rustup")
        granted = [
            part
            for folder in dict.fromkeys([*chosen, *linked, *versions])
            if not any(folder.is_relative_to(path) for path in system)
            for part in _installation(folder, home)
        ]
        return cls(
            readable=(*system, *granted, rustup / "toolchains", rustup / "settings.toml"),
            path=tuple(dict.fromkeys([*chosen, *map(Path, SYSTEM_PATH), *versions, *postgres])),
            rustup=rustup if os.access(rustup, os.R_OK) else None,
        )

    def exposing(self, path: Path) -> Path | None:
        """Return the folder through which every sandbox can read `path`, if there is one."""
        return next((folder for folder in self.readable if path.resolve().is_relative_to(folder.resolve())), None)

    def stamp(self) -> list[float]:
        """Return a value that changes when a toolchain is installed or upgraded."""
        search = os.pathsep.join(map(str, self.path))
        return [Path(found).stat().st_mtime for name in PROGRAMS if (found := shutil.which(name, path=search))]


def _holds_a_toolchain(folder: Path) -> bool:
    """Whether a folder on the PATH has a toolchain. A virtual environment, such as Arcus's own, does not count."""
    is_indirect = folder.name == "shims" or os.access(folder.parent / "pyvenv.cfg", os.F_OK)
    return not is_indirect and any(os.access(folder / program, os.X_OK) for program in PROGRAMS)


def _installation(programs: Path, home: Path) -> Iterator[Path]:
    """Yield the folder that a sandbox must read to run these programs, unless that would expose the home."""
    prefix = programs.parent
    # These hold other things beside the programs: ~/.cargo, for one, holds registry tokens.
    is_settings = prefix.parent == home and prefix.name.startswith(".")
    is_shared = is_settings or home.is_relative_to(prefix) or len(prefix.parts) <= 2 or prefix.name == "cargo"
    if programs.name == "bin" and not is_shared:
        yield prefix
    elif not home.is_relative_to(programs):
        yield programs


def _newest_first(root: Path, pattern: str) -> list[Path]:
    return sorted(root.glob(pattern), key=lambda path: [int(n) for n in re.findall(r"\d+", str(path))], reverse=True)
