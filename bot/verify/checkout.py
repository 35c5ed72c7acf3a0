"""A person's checkout, copied into Arcus's own repository. Nothing in the checkout is written to."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stages.workspace.checkout import NEVER_COMMITTED
from stages.workspace.git import ARCUS, Remote, Repository

USUAL_BASES = ("origin/HEAD", "main", "master", "trunk", "develop")


class CannotVerify(Exception):
    """Its text gives the cause and the next step."""


@dataclass(frozen=True)
class LocalCheckout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        if not shutil.which("git"):
            raise CannotVerify("git is not installed. Install it, and try again.")
        try:
            checkout = cls(Path(cls(folder).git("rev-parse", "--show-toplevel").removesuffix("\n")))
        except CannotVerify as error:
            raise CannotVerify(f"{folder} is not a git checkout. Run this inside one.\n{error}") from error
        if checkout.git("rev-parse", "--is-shallow-repository").strip() == "true":
            raise CannotVerify(
                "This is a shallow clone, so the change's history is incomplete. "
                "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
            )
        if not checkout.commit("HEAD"):
            raise CannotVerify("This branch has no commit to compare with. Make the first one, and try again.")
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
        raise CannotVerify(f"{cause} name one with --base. The branches include: {', '.join(branches.split())}.")

    async def copy(self, repository: Repository, commit: str) -> None:
        await repository.fetch(Remote(str(self.root)), f"+{commit}:refs/checkout/{commit}")

    async def snapshot(self, repository: Repository) -> str:
        """A commit of the files as they are now, uncommitted and untracked ones included."""
        head = self.git("rev-parse", "HEAD").strip()
        await self.copy(repository, head)
        listed = self.git("ls-files", "-z", "-t").split("\0")[:-1]
        outside_the_cone = {row[2:] for row in listed if row[0] == "S" and not os.path.lexists(self.root / row[2:])}
        with tempfile.TemporaryDirectory() as folder:
            # The checkout's own settings decide line endings and what is ignored. A new index trusts no cached flag.
            env = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_OBJECT_DIRECTORY": str(repository.path / "objects")}
            self.git("read-tree", head, env=env)
            excluded = [f"--exclude={pattern}" for pattern in NEVER_COMMITTED]
            untracked = self.git("ls-files", "-z", "--others", "--exclude-standard", *excluded).split("\0")
            committed = self.git("ls-files", "-z", env=env).split("\0")
            paths = {*committed, *(row[2:] for row in listed), *untracked} - outside_the_cone
            names = "".join(f"{path}\0" for path in sorted(paths) if path and not path.endswith("/"))
            self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", env=env, stdin=names)
            tree = self.git("write-tree", env=env).strip()
        if tree == await repository.tree(head):
            return head
        return await repository.commit(tree, [head], "Uncommitted changes", ARCUS)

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
            raise CannotVerify(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)
