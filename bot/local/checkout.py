"""A person's checkout, copied into Arcus's own repository. Nothing in the checkout is written to."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from stages.toolkit.git.repository import ARCUS, Remote, Repository
from stages.toolkit.sandbox.checkout import NEVER_COMMITTED
from stages.toolkit.sandbox.contents import within_limit

USUAL_BASES = ("origin/HEAD", "main", "master", "trunk", "develop")
# The checkout's own settings decide line endings and what is ignored. `git lfs` would write to its folder.
_WHILE_READING = (
    *("filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false"),
    *("core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default", "core.sparseCheckout=false"),
)


class BadCheckout(Exception):
    """Its text gives the cause and the next step."""


@dataclass(frozen=True)
class LocalCheckout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        if not shutil.which("git"):
            raise BadCheckout("git is not installed. Install it, and try again.")
        try:
            checkout = cls(Path(cls(folder).git("rev-parse", "--show-toplevel").removesuffix("\n")))
        except BadCheckout as error:
            raise BadCheckout(f"{folder} is not a git checkout. Run this inside one.\n{error}") from error
        if checkout.git("rev-parse", "--is-shallow-repository").strip() == "true":
            raise BadCheckout(
                "This is a shallow clone, so the change's history is incomplete. "
                "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
            )
        if not checkout.commit("HEAD"):
            raise BadCheckout("This branch has no commit to compare with. Make the first one, and try again.")
        return checkout

    def commit(self, name: str) -> str | None:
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
        raise BadCheckout(f"{cause} name one with --base. The branches include: {', '.join(branches.split())}.")

    async def copy(self, repository: Repository, commit: str) -> None:
        await repository.fetch(Remote(str(self.root)), f"+{commit}:refs/checkout/{commit}")

    async def snapshot(self, repository: Repository) -> str:
        """A commit of the files as they are now, uncommitted and untracked ones included."""
        head = self.git("rev-parse", "HEAD").strip()
        await self.copy(repository, head)
        pointers = {path: pointer for path, (_, pointer) in (await repository.pointers(head)).items()}
        fetched = within_limit(set(pointers.values()))
        unread = {path for path, to in pointers.items() if to not in fetched and _size(self.root / path) == to.size}
        tree = self._write_tree(head, repository.path, unread)
        tree = await repository.with_pointers(head, tree, [each.path for each in await repository.changes(head, tree)])
        if tree == await repository.tree(head):
            return head
        return await repository.commit(tree, [head], "Uncommitted changes", ARCUS)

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
            git = partial(self.git, *(part for setting in _WHILE_READING for part in ("-c", setting)), env=env)
            git("read-tree", "--reset", head)
            committed = git("ls-files", "-z").split("\0")
            paths = {*committed, *(row[2:] for row in listed), *untracked} - outside_the_cone - unread
            names = "".join(f"{path}\0" for path in sorted(paths) if path and not path.endswith("/"))
            git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)
            tree = git("write-tree").strip()
            index.replace(kept)
        return tree

    def git(self, *arguments: str, env: dict[str, str] | None = None, stdin: str = "", may_fail: bool = False) -> str:
        settings = (
            "core.fsmonitor=false",
            "core.splitIndex=false",
            "core.safecrlf=false",
            f"core.hooksPath={os.devnull}",
        )
        done = subprocess.run(
            ["git", *(part for setting in settings for part in ("-c", setting)), *arguments],
            cwd=self.root,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            input=os.fsencode(stdin),
            capture_output=True,
            check=False,
        )
        if done.returncode and not may_fail:
            raise BadCheckout(f"git failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
