"""Records what set-up installed in a worktree, and copies it to another so that set-up need not run again."""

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
HOLDS_OWN_PATH = re.compile(
    r"/\.?bin/[^/]+$|\.(pth|egg-link)$|/(__editable__|_\w*editable)[^/]*\.py$|/(pyvenv\.cfg|direct_url\.json)$"
)


class Installation(BaseModel, frozen=True):
    key: str  # A digest of all that set-up depends on. It is empty once the installation cannot be trusted.
    dependencies: list[str] = []  # Folders in the worktree, which stay where they are.
    generated: list[str] = []  # The rest that set-up made there, which each reset puts back from a copy.
    fingerprint: str = ""


class Slot:
    """One numbered place in a workspace's pool, with the folders of the worktree that uses it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "work"  # the checked-out files
        self.git = folder / "git"  # the read-only repository that commands see
        self.tools = folder / "tools"  # what set-up installs outside the checkout
        self.generated = folder / "generated"  # a copy of `Installation.generated`
        self.scratch = folder / "scratch"  # the home folder and reports, emptied at each reset
        self.tmp = folder / "tmp"
        self.build = folder / "build"
        self.record = folder / "installed.json"

    def installation(self) -> Installation | None:
        try:
            return Installation.model_validate_json(self.record.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def invalidate(self) -> None:
        """Make the next user install again."""
        if installation := self.installation():
            files.write_atomically(self.record, installation.model_copy(update={"key": ""}).model_dump_json())

    def wipe(self) -> None:
        """Delete the installation and the checkout. If a manifest were left untouched, uv would not build again."""
        self.record.unlink(missing_ok=True)
        for folder in (self.work, self.git, self.tools, self.generated, self.build):
            files.empty(folder)

    def save(self, key: str, made: list[str], guarded: bool) -> None:
        """Record a finished set-up, which `made` these paths in the worktree.

        `guarded` says that the sandbox mounts dependencies read-only, so that no command can have changed them.
        """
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
        if found is None or found.key != key:
            return False
        return found.fingerprint == self._fingerprint(found.dependencies, guarded)

    def _fingerprint(self, dependencies: list[str], guarded: bool) -> str:
        """Digest the dependency folders. Unless `guarded`, include each file's ctime, which no command can set back."""
        digest = hashlib.sha256(bytes(self.folder))  # An environment that was moved no longer works.
        for folder in (self.work / path for path in dependencies):
            digest.update(b"%d" % (folder.stat().st_ino if files.is_folder(folder) else 0))
            if guarded:
                continue
            for parent, folders, names in os.walk(folder):
                folders[:] = sorted(set(folders) - set(DEPENDENCY_CACHES))
                for path in (f"{parent}/{name}" for name in (*folders, *sorted(names))):
                    digest.update(b"%s %d" % (os.fsencode(path), os.lstat(path).st_ctime_ns))
        return digest.hexdigest()

    def copy_from(self, other: "Slot", installation: Installation) -> None:
        """Copy an installation with hard links. That is safe: only set-up may write there, and it wipes first."""
        pairs = [(other.tools, self.tools), *((other.work / p, self.work / p) for p in installation.dependencies)]
        for source, target in pairs:
            if not files.is_folder(source):
                raise FileNotFoundError(source)
            files.remove(target)
            _link_tree(source, target, os.fsencode(f"{other.folder}/"), os.fsencode(f"{self.folder}/"))
        for path in installation.generated:
            files.copy(other.generated / path, self.work / path)


def _link_tree(source: Path, target: Path, old: bytes, new: bytes) -> None:
    """Hard-link a folder's files. Links and files that hold the path `old` are copied, with `new` in its place."""
    target.mkdir(parents=True)
    for entry in list(os.scandir(source)):
        copy = target / entry.name
        if entry.is_symlink():
            copy.symlink_to(os.fsdecode(os.fsencode(Path(entry).readlink()).replace(old, new)))
        elif entry.is_dir():
            _link_tree(Path(entry), copy, old, new)
        elif HOLDS_OWN_PATH.search(entry.path) and entry.is_file() and _is_text_with(Path(entry), old):
            copy.write_bytes(Path(entry).read_bytes().replace(old, new))
            copy.chmod(entry.stat().st_mode)
        else:
            os.link(entry, copy)


def _is_text_with(path: Path, wanted: bytes) -> bool:
    with path.open("rb") as file:
        head = file.read(1 << 16)
    return wanted in head and b"\0" not in head
