"""A bare repository on disk, and what the API asks of it."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import pygit2

from stages.toolkit.git.process import GitError, git

NO_COMMIT = "0" * 40
_LOG_FORMAT = "%x1f".join(["%H", "%T", "%P", "%an", "%ae", "%ad", "%cn", "%ce", "%cd", "%B"])
_FIXED = re.compile(r"[0-9a-f]{40}(\.\.[0-9a-f]{40})?|(?!--(branches|all|tags))-.*")
_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


@dataclass(frozen=True)
class GitPerson:
    name: str
    email: str
    date: str


@dataclass(frozen=True)
class GitCommit:
    sha: str
    tree: str
    parents: list[str]
    author: GitPerson
    committer: GitPerson
    message: str


@dataclass(frozen=True)
class GitEntry:
    path: str
    is_folder: bool
    sha: str
    size: int


@dataclass(frozen=True)
class GitChange:
    path: str
    previous_path: str
    status: str
    sha: str
    patch: str

    def count(self, sign: str) -> int:
        return self.patch.count(f"\n{sign}")


class BareRepository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.signed: set[str] = set()  # As on GitHub, the commits made through the API.
        self._said: dict[tuple[str, ...], str] = {}

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        if any("\0" in argument for argument in arguments):
            raise GitError("A name or message cannot hold a null byte")
        variables = {"TZ": "UTC", **(env or {})}
        return git(self.path, *arguments, stdin=stdin, env=variables, settings=settings).stdout

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*arguments, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def _answer(self, *arguments: str) -> str | None:
        """Run a git command whose failure means "there is none"."""
        try:
            return self._about(*arguments)
        except GitError:
            return None

    def _about(self, *arguments: str) -> str:
        """Run a git query about objects named by their ids. The answer is cached, as those never change."""
        if not all(map(_FIXED.fullmatch, takewhile("--".__ne__, arguments[1:]))):
            return self.text(*arguments)
        if arguments not in self._said:
            self._said[arguments] = self.text(*arguments)
        return self._said[arguments]

    @cached_property
    def _library(self) -> pygit2.Repository:
        return pygit2.Repository(self.path)

    def refs(self) -> dict[str, str]:
        return dict(sorted((ref.name, str(ref.target)) for ref in self._library.references.iterator()))

    def branches(self) -> dict[str, str]:
        refs = self.refs()
        return {ref.removeprefix("refs/heads/"): refs[ref] for ref in refs if ref.startswith("refs/heads/")}

    def resolve(self, revision: str) -> str | None:
        try:
            return str(self._library.revparse_single(f"{revision}^{{commit}}").id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def merge_base(self, one: str, other: str) -> str | None:
        return self._answer("merge-base", one, other)

    def merged_tree(self, base: str, head: str) -> str | None:
        """The tree of the merge, or None on a conflict."""
        if self.merge_base(base, head) == base:
            return self.commit(head).tree
        return self._answer("merge-tree", "--write-tree", base, head)

    def log(self, *arguments: str) -> list[GitCommit]:
        log = self._about("log", "-z", f"--format={_LOG_FORMAT}", "--date=format-local:%Y-%m-%dT%H:%M:%SZ", *arguments)
        records = (record.split("\x1f", 9) for record in log.split("\0") if record)
        return [
            GitCommit(sha, tree, parents.split(), GitPerson(*people[:3]), GitPerson(*people[3:]), message.rstrip("\n"))
            for sha, tree, parents, *people, message in records
        ]

    def commit(self, sha: str) -> GitCommit:
        return self.log("-1", sha)[0]

    def entries(self, sha: str, *arguments: str) -> list[GitEntry]:
        listing = self._about("ls-tree", "--long", "-z", sha, *arguments)
        rows = re.findall(r"\d+ (blob|tree) (\w+) +(?:-|(\d+))\t([^\0]+)", listing)
        return [GitEntry(path, kind == "tree", object_id, int(size or 0)) for kind, object_id, size, path in rows]

    def entry(self, sha: str, path: str) -> GitEntry | None:
        return next(iter(self.entries(sha, "--", path)), None)

    def diff(self, *revisions: str) -> str:
        return self._about("diff-tree", "--patch", "-M", "--root", "--no-commit-id", *revisions) + "\n"

    def changes(self, *revisions: str) -> list[GitChange]:
        listing = self._about("diff-tree", "-r", "-z", "-M", "--root", "--no-commit-id", *revisions)
        rows = re.findall(r":\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0", listing)
        patches = iter(re.split(r"^diff --git ", self.diff(*revisions), flags=re.MULTILINE)[1:])
        changes = []
        for old, new, previous_path, status, path in rows:
            if status == "T":
                next(patches)  # A change of type is printed as a removal and an addition.
            _, marker, hunks = next(patches).partition("\n@@")
            patch = (marker + hunks).strip("\n")
            changes.append(
                GitChange(path, previous_path, _STATUSES[status or "R"], old if status == "D" else new, patch)
            )
        return changes

    def write_tree(self, parent: str | None, files: Mapping[str, str | bytes]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.run("read-tree", parent or "--empty", env=index)
            entries = []
            for path, content in files.items():
                blob = self._library.create_blob(content.encode() if isinstance(content, str) else content)
                entries += ["--cacheinfo", f"100644,{blob},{path}"]
            self.run("update-index", "--add", *entries, env=index)
            return self.text("write-tree", env=index)

    def write_commit(self, tree: str, parents: Sequence[str], message: str, author: str) -> str:
        people = {
            "GIT_AUTHOR_NAME": author,
            "GIT_AUTHOR_EMAIL": f"{author}@users.noreply.github.com",
            "GIT_COMMITTER_NAME": "GitHub",
            "GIT_COMMITTER_EMAIL": "noreply@github.com",
        }
        options = [word for parent in parents for word in ("-p", parent)]
        sha = self.text("commit-tree", *options, tree, stdin=message.encode(), env=people)
        self.signed.add(sha)
        return sha
