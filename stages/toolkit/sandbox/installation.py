"""What set-up left in one worktree's folder, and how another worktree gets the same without running it again."""

import hashlib
import os
import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from stages.toolkit.base import files

DEPENDENCY_FOLDERS = ("node_modules", ".venv")
# Tools write here while they run. Each command gets them empty.
DEPENDENCY_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
# The installed files that hold their own absolute path.
NAMES_ITS_PLACE = re.compile(
    r"/\.?bin/[^/]+$|\.(pth|egg-link)$|/(__editable__|_\w*editable)[^/]*\.py$|/(pyvenv\.cfg|direct_url\.json)$"
)


class Installation(BaseModel, frozen=True):
    key: str
    dependencies: list[str] = []  # Folders in the worktree, which stay where they are.
    generated: list[str] = []  # The rest that set-up made there, which each reset puts back from a copy.
    fingerprint: str = ""


class Slot:
    """The folders of one worktree."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "work"
        self.git = folder / "git"
        self.tools = folder / "tools"
        self.generated = folder / "generated"
        self.scratch = folder / "scratch"
        self.tmp = folder / "tmp"
        self.build = folder / "build"
        self.record = folder / "installed.json"

    def installation(self) -> Installation | None:
        try:
            return Installation.model_validate_json(self.record.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def spoil(self) -> None:
        if installation := self.installation():
            files.write_atomically(self.record, installation.model_copy(update={"key": ""}).model_dump_json())

    def wipe(self) -> None:
        """The tree goes too: uv would take an untouched manifest to mean that the package need not be built."""
        self.record.unlink(missing_ok=True)
        for folder in (self.work, self.git, self.tools, self.generated, self.build):
            files.empty(folder)

    def save(self, key: str, made: list[str], guarded: bool) -> None:
        """Record a finished set-up, which `made` these paths in the worktree."""
        dependencies = [
            path for path in made if Path(path).name in DEPENDENCY_FOLDERS and files.is_folder(self.work / path)
        ]
        generated = [path for path in made if path not in dependencies]
        for path in generated:
            files.copy(self.work / path, self.generated / path)
        for cache in (self.work / path / name for path in dependencies for name in DEPENDENCY_CACHES):
            files.empty(cache)
        fingerprint = self._fingerprint(dependencies, guarded)
        installation = Installation(key=key, dependencies=dependencies, generated=generated, fingerprint=fingerprint)
        files.write_atomically(self.record, installation.model_dump_json())

    def holds(self, key: str, guarded: bool) -> bool:
        """Whether the set-up `key` is here, as it was left."""
        found = self.installation()
        return found is not None and (found.key, found.fingerprint) == (
            key,
            self._fingerprint(found.dependencies, guarded),
        )

    def _fingerprint(self, dependencies: list[str], guarded: bool) -> str:
        """Where the sandbox cannot guard the folders, every file's change time, which no command can set back."""
        digest = hashlib.sha256(bytes(self.folder))  # An environment that was moved no longer works.
        for folder in (self.work / path for path in dependencies):
            digest.update(b"%d" % (folder.stat().st_ino if files.is_folder(folder) else 0))
            for parent, folders, names in () if guarded else os.walk(folder):
                folders[:] = sorted(set(folders) - set(DEPENDENCY_CACHES))
                for path in (f"{parent}/{name}" for name in (*folders, *sorted(names))):
                    digest.update(b"%s %d" % (os.fsencode(path), os.lstat(path).st_ctime_ns))
        return digest.hexdigest()

    def copy_from(self, other: "Slot", installation: Installation) -> None:
        """Hard links are safe to share, as only set-up may write to them and it starts by wiping its own."""
        pairs = [(other.tools, self.tools), *((other.work / p, self.work / p) for p in installation.dependencies)]
        for source, target in pairs:
            if not files.is_folder(source):
                raise FileNotFoundError(source)
            files.remove(target)
            _link(source, target, os.fsencode(f"{other.folder}/"), os.fsencode(f"{self.folder}/"))
        for path in installation.generated:
            files.copy(other.generated / path, self.work / path)


def _link(source: Path, target: Path, old: bytes, new: bytes) -> None:
    target.mkdir(parents=True)
    for entry in list(os.scandir(source)):
        copy = target / entry.name
        if entry.is_symlink():
            copy.symlink_to(os.fsdecode(os.fsencode(Path(entry).readlink()).replace(old, new)))
        elif entry.is_dir():
            _link(Path(entry), copy, old, new)
        elif NAMES_ITS_PLACE.search(entry.path) and entry.is_file() and _is_text_with(Path(entry), old):
            copy.write_bytes(Path(entry).read_bytes().replace(old, new))
            copy.chmod(entry.stat().st_mode)
        else:
            os.link(entry, copy)


def _is_text_with(path: Path, wanted: bytes) -> bool:
    with path.open("rb") as file:
        head = file.read(1 << 16)
    return wanted in head and b"\0" not in head
