"""A person's checkout, copied into Arcus's own repository. Nothing in the checkout is written to."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from stages.toolkit.base import files
from stages.toolkit.git.process import in_thread, one_per_line, run_git
from stages.toolkit.git.repository import ARCUS, Remote, Repository
from stages.toolkit.git.tags import parse_refs
from stages.toolkit.sandbox.checkout import NEVER_COMMITTED
from stages.toolkit.sandbox.tree_filler import within_limit

USUAL_BASES = ("origin/HEAD", "main", "master", "trunk", "develop")
SHALLOW = (
    "This is a shallow clone, so the change's history is incomplete. "
    "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
)
_ALWAYS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
_WITHOUT_LFS = ("filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.smudge=", "filter.lfs.required=false")
# No setting may hide an edit from a snapshot, and `git lfs` would write to the checkout's folder.
_WHILE_READING = (
    *_WITHOUT_LFS,
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.sparseCheckout=false",
)
# The variables that hold a person's settings. Others, such as a git hook's GIT_INDEX_FILE, are ignored.
_PERSONAL = ("GIT_CONFIG_", "GIT_EDITOR", "GIT_COMMITTER_", "GIT_SSH", "GIT_ASKPASS", "GIT_CEILING_", "GIT_NO_LAZY_")


class BadCheckout(Exception):
    """The checkout cannot be used. The text gives the cause and the next step."""


@dataclass(frozen=True)
class LocalCheckout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        """The checkout that holds this folder."""
        if not shutil.which("git"):
            raise BadCheckout("git is not installed. Install it, and try again.")
        try:
            checkout = cls(Path(cls(folder).git("rev-parse", "--show-toplevel").removesuffix("\n")))
        except BadCheckout as error:
            raise BadCheckout(f"{folder} is not a git checkout. Run this inside one.\n{error}") from error
        if not checkout.commit("HEAD"):
            raise BadCheckout("This branch has no commit to compare with. Make the first one, and try again.")
        return checkout

    def commit(self, name: str) -> str | None:
        """The commit that a name stands for, if any."""
        found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", may_fail=True)
        return found.strip() or None

    def base(self, name: str | None) -> tuple[str, str]:
        """The name and commit of the branch, here or on `origin`. With no name, those of the default branch."""
        for wanted in [name.strip()] if name else USUAL_BASES:
            for spelling in (wanted, f"origin/{wanted}"):
                if commit := self.commit(spelling):
                    return spelling, commit
        branches = self.git("for-each-ref", "--count=8", "--format=%(refname:short)", "refs/heads", "refs/remotes")
        cause = f"There is no base {name!r} here. Fetch it, or" if name else "The default branch is not known, so"
        message = f"{cause} name one with --base. The branches include: {', '.join(branches.split())}."
        raise BadCheckout(f"{message} {SHALLOW}" if self._shallow_commits() else message)

    async def copy(self, repository: Repository, commit: str, old_files: bool = True) -> None:
        """Copy a commit, its history and the tags in it to `repository`.

        What a partial clone lacks is fetched from its remote: without `old_files`, only this commit's own files.
        """
        if shallow := self._shallow_commits():
            files.write_atomically(repository.path / "shallow", "".join(f"{sha}\n" for sha in shallow))
        else:
            (repository.path / "shallow").unlink(missing_ok=True)
        if shallow or self._is_partial():  # Git cannot fetch from these without changing them, or at all.
            history = self.git("rev-list", commit, "--").split()
            await self._copy_objects(repository, await repository.lacking(history))
            await self._copy_files(repository, history if old_files else [commit])
        else:
            await repository.fetch(Remote(str(self.root)), f"+{commit}:refs/checkout/{commit}")
        tags = self.git("show-ref", "--tags", "--dereference", may_fail=True)
        listing = parse_refs(os.fsencode(tags).decode(errors="replace"))
        await self._copy_objects(repository, repository.tags.objects_to_fetch(listing))
        repository.tags.save(listing)

    async def start_of_change(self, repository: Repository, tip: str, head: str) -> str | None:
        """The commit at which `head` left the branch at `tip`, with the files of every commit since then copied."""
        if shallow := self._shallow_commits():
            on_one_side = (await repository.git("rev-list", f"{tip}...{head}", "--")).text.split()
            if set(shallow) & set(on_one_side):  # The two may meet in the history that was cut off.
                raise BadCheckout(SHALLOW)
        start = await repository.merge_base(tip, head)
        if start and (shallow or self._is_partial()):
            change = (await repository.git("rev-list", "--boundary", f"{start}..{head}", "--")).text.split()
            await self._copy_files(repository, [start, *(commit.removeprefix("-") for commit in change)])
        return start

    def _git_path(self, name: str) -> Path:
        return self.root / self.git("rev-parse", "--git-path", name).removesuffix("\n")

    def _shallow_commits(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        file = self._git_path("shallow")
        return file.read_text().split() if file.exists() else []

    def _is_partial(self) -> bool:
        if any(self._git_path("objects/pack").glob("*.promisor")):  # A local clone of one has no such setting.
            return True
        signs = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return bool(self.git("config", "--get-regexp", signs, may_fail=True))

    async def _copy_files(self, repository: Repository, commits: list[str]) -> None:
        """Copy the trees and blobs of these commits. Each round finds what the trees of the last one name."""
        listing = ("rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", "--stdin")
        with tempfile.TemporaryDirectory(dir=repository.path) as fetched:
            while missing := (await repository.git(*listing, stdin=one_per_line(commits))).text.split():
                oids = [line.removeprefix("?") for line in missing]
                try:
                    await in_thread(partial(self._pack, oids, repository.path, Path(fetched)))
                except BadCheckout as error:
                    raise BadCheckout(
                        "This is a partial clone, and files that it lacks could not be fetched. Run `git fetch "
                        f"--refetch --no-filter` when its remote can be reached, or clone without `--filter`.\n{error}"
                    ) from error

    async def _copy_objects(self, repository: Repository, oids: list[str]) -> None:
        if oids:
            with tempfile.TemporaryDirectory(dir=repository.path) as fetched:
                await in_thread(lambda: self._pack(oids, repository.path, Path(fetched)))

    def _pack(self, oids: list[str], git_dir: Path, fetched: Path) -> None:
        """Write these objects as a pack in `git_dir`. What git must first fetch goes to `fetched`, not the checkout."""
        files.write_atomically(fetched / "info" / "alternates", f"{self._git_path('objects')}\n")
        env = {"GIT_OBJECT_DIRECTORY": str(fetched), "GIT_TERMINAL_PROMPT": "0"}
        target = git_dir / "objects" / "pack" / "pack"
        self.git("pack-objects", "--quiet", "--window=0", str(target), stdin="\n".join(oids) + "\n", env=env)

    async def snapshot(self, repository: Repository) -> str:
        """A commit of the files as they are now, uncommitted and untracked ones included."""
        head = self.git("rev-parse", "HEAD").strip()
        await self.copy(repository, head, old_files=False)
        pointers = {path: pointer for path, (_, pointer) in (await repository.pointers(head)).items()}
        fetched = within_limit(set(pointers.values()))
        unread = {path for path, to in pointers.items() if to not in fetched and _size(self.root / path) == to.size}
        tree = self._write_tree(head, repository.path, unread)
        changed = [each.path for each in await repository.changes(head, tree)]
        tree = await repository.with_pointers(head, tree, changed)
        tree = await repository.with_paths_from(tree, head, await self._only_converted(repository, head, tree, changed))
        if tree == await repository.tree(head):
            return head
        return await repository.commit(tree, [head], "Uncommitted changes", ARCUS)

    async def _only_converted(self, repository: Repository, head: str, tree: str, changed: list[str]) -> list[str]:
        """List the files that nobody touched, but that git rewrote because their blobs break a rule on line endings."""
        old, new = await repository.find(head, changed), await repository.find(tree, changed)
        modified = [path for path in old if path in new and old[path].mode == new[path].mode and old[path].is_file]
        blobs = await repository.read_many(head, modified)
        same_size = [path for path, blob in blobs.items() if _size(self.root / path) == len(blob)]
        return [path for path in same_size if (self.root / path).read_bytes() == blobs[path]]

    def _write_tree(self, head: str, git_dir: Path, unread: set[str]) -> str:
        listed = self.git("ls-files", "-z", "-t").split("\0")[:-1]
        outside_the_cone = {row[2:] for row in listed if row[0] == "S" and not os.path.lexists(self.root / row[2:])}
        excluded = [f"--exclude={pattern}" for pattern in NEVER_COMMITTED]
        untracked = self.git("ls-files", "-z", "--others", "--exclude-standard", *excluded).split("\0")
        # The checkout's index can be told to overlook a file. Arcus keeps its own, to read only what has changed.
        kept = git_dir / "checkout.index"
        with tempfile.TemporaryDirectory(dir=git_dir) as folder:
            index = Path(folder, "index")
            with suppress(FileNotFoundError):
                shutil.copy2(kept, index)
            env = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(git_dir / "objects")}
            git = partial(self.git, *_as_options(_WHILE_READING), env=env)
            git("read-tree", "--reset", head)
            committed = git("ls-files", "-z").split("\0")
            paths = {*committed, *(row[2:] for row in listed), *untracked} - outside_the_cone - unread
            names = "".join(f"{path}\0" for path in sorted(paths) if path and not path.endswith("/"))
            git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)
            tree = git("write-tree").strip()
            index.replace(kept)
        return tree

    def git(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: str = "", may_fail: bool = False
    ) -> str:
        """Run git in the checkout, with no hooks, and return its output.

        Unlike in Arcus's own repository, the person's configuration is read: it decides line endings, what is ignored
        and how a remote is reached. So a filter that they have set up runs as it does for `git status`. Without it,
        every file that git-crypt encrypts, say, would count as changed.
        """
        settings = _ALWAYS if shutil.which("git-lfs") else (*_ALWAYS, *_WITHOUT_LFS)
        personal = {name: value for name, value in os.environ.items() if name.startswith(_PERSONAL)}
        variables = {**personal, "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
        output = run_git(self.root, [*_as_options(settings), *arguments], variables, os.fsencode(stdin))
        if output.status and not may_fail:
            raise BadCheckout(f"git failed: {output.stderr}")
        return os.fsdecode(output.stdout)


def _as_options(settings: tuple[str, ...]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
