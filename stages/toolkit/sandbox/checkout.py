"""Moves trees into and out of a worktree's folder, with git run from outside the sandbox.

That git uses Arcus's own repository, and never reads the `.git` that a command can see.
"""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.git.process import GitOutput, git, nul_separated
from stages.toolkit.git.repository import ATTRIBUTES, GitError, Repository
from stages.toolkit.sandbox.installation import DEPENDENCY_FOLDERS, Slot

CACHES = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
    *(".coverage", ".coverage.*", ".nyc_output", ".eslintcache", "*.tsbuildinfo", ".DS_Store"),
)
NEVER_COMMITTED = (*CACHES, *DEPENDENCY_FOLDERS, "*.egg-info")
MAX_FILE_BYTES = 100 << 20  # GitHub refuses a push with a larger one.
MAX_WORK_BYTES = 256 << 20  # It is kept as one value in Redis until it is pushed.


class Checkout:
    """The files of one slot. Every method blocks."""

    def __init__(self, repository: Repository, slot: Slot) -> None:
        self.repository = repository
        self.slot = slot
        self.index = slot.git / "index"

    def reset(self, commit: str) -> None:
        """Leave exactly the commit's files, and what set-up made."""
        slot = self.slot
        installation = slot.installation()
        slot.work.mkdir(exist_ok=True)
        self._make_inside_repository(commit)
        self._make_walkable()
        self._write(commit, installation.dependencies if installation else [])
        for path in installation.generated if installation else []:
            files.copy(slot.generated / path, slot.work / path)

    def _write(self, commit: str, kept: list[str]) -> None:
        pointer = self.slot.work / ".git"
        files.remove(pointer)
        pointer.write_text(f"gitdir: {self.slot.git}\n")
        self.index.with_suffix(".lock").unlink(missing_ok=True)  # Left by a process that was killed.
        # Clean first. Otherwise a link in place of a folder would pass for the folder, and then be cleaned away.
        self._git("clean", "-ffdxq", *(f"--exclude={_pattern(path)}" for path in kept))
        self._git("read-tree", "--reset", "-u", commit)

    def _make_inside_repository(self, commit: str) -> None:
        """Make the read-only repository in which `git log`, `diff`, `blame` and `describe` work inside."""
        shallow = self.repository.path / "shallow"
        contents = {
            "HEAD": f"{commit}\n",
            "packed-refs": self.repository.tags.packed_refs(),
            "objects/info/alternates": f"{self.repository.path / 'objects'}\n",
            "info/attributes": ATTRIBUTES,
            "info/exclude": "\n".join(self._excluded_patterns()),
            "config": "[core]\n\tquotePath = false\n",
        }
        for name in ("refs", "objects/info", "info"):
            (self.slot.git / name).mkdir(parents=True, exist_ok=True)
        for name, text in contents.items():
            (self.slot.git / name).write_bytes(os.fsencode(text))
        files.remove(self.slot.git / "shallow")
        files.copy(shallow, self.slot.git / "shallow")

    def snapshot(self, planned: Collection[str] = ()) -> tuple[str, list[str]]:
        """Return the tree of what is here, and the paths that may have changed since the reset."""
        self._make_walkable()
        with tempfile.TemporaryDirectory() as folder:
            # A copy, so that `git diff` inside goes on showing the work.
            index = Path(shutil.copy2(self.index, folder))
            listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", *self._exclude_options())
            touched = list(dict.fromkeys([*self._git(*listing).fields, *self._new_files_among(planned)]))
            present = [path for path in touched if self._is_content(path)]
            if sum((self.slot.work / path).lstat().st_size for path in present) > MAX_WORK_BYTES:
                raise GitError(
                    f"The changed files hold over {MAX_WORK_BYTES >> 20} MB. Add build output to .gitignore."
                )
            # Not `git add`, which runs git, and so its configuration, in any repository nested in the worktree.
            self._update_index(index, sorted(set(touched) - set(present)), "--force-remove")
            self._update_index(index, present, "--add", "--replace")
            return self._git("write-tree", index=index).text, touched

    def _update_index(self, index: Path, paths: list[str], *options: str) -> None:
        if paths:
            self._git("update-index", *options, "-z", "--stdin", stdin=nul_separated(paths), index=index)

    def is_ignored(self, path: str, planned: Collection[str]) -> bool:
        """Whether this is a new file that a snapshot leaves out."""
        self._make_walkable()
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *self._exclude_options())
        return bool(self._git(*listing, "--", path).fields) and path not in self._new_files_among(planned)

    def _new_files_among(self, planned: Collection[str]) -> list[str]:
        """List the new files at these paths, whatever .gitignore says. A folder does not stand for its files."""
        names = {posixpath.normpath(path) for path in planned}
        inside = [name for name in names if not name.startswith(("/", "../"))]
        present = [name for name in inside if os.path.lexists(self.slot.work / name) and self._is_content(name)]
        if not present:
            return []
        return self._git("ls-files", "-z", "--others", *self._exclude_options(), "--", *present).fields

    def _exclude_options(self) -> list[str]:
        return [f"--exclude={pattern}" for pattern in self._excluded_patterns()]

    def untracked(self) -> list[str]:
        """List what is here beyond the commit, except caches. A wholly new folder is one path."""
        self._make_walkable()
        found = self._git("ls-files", "-z", "--others", "--directory", *(f"--exclude={name}" for name in CACHES))
        return [path.rstrip("/") for path in found.fields]

    def _make_walkable(self) -> None:
        work, installation = self.slot.work, self.slot.installation()
        files.make_walkable(work, [work / path for path in installation.dependencies] if installation else [])

    def _is_content(self, name: str) -> bool:
        """Whether git can store what is at this path: a file or a link, reached through no other link."""
        path = self.slot.work / name
        if files.is_file(path) and path.stat().st_size > MAX_FILE_BYTES:
            raise GitError(f"{name} is over {MAX_FILE_BYTES >> 20} MB. Delete it, or add it to .gitignore.")
        return files.is_file(path) or (files.is_direct(path) and path.is_symlink())

    def _excluded_patterns(self) -> list[str]:
        installation = self.slot.installation()
        return [*NEVER_COMMITTED, *map(_pattern, installation.generated if installation else [])]

    def _git(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> GitOutput:
        env = {"GIT_WORK_TREE": str(self.slot.work), "GIT_INDEX_FILE": str(index or self.index)}
        return git(self.repository.path, *arguments, stdin=stdin, env=env, cwd=self.slot.work)


def _pattern(path: str) -> str:
    """Return the ignore pattern for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path)
