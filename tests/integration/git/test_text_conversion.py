"""Line endings and encodings that `.gitattributes` asks for."""

import random

import pytest

from bot.local.checkout import LocalCheckout
from stages.framework.runtime.encodings import refuse_mixed_encodings
from stages.framework.runtime.stops import Refused
from stages.toolkit.git.repository import ARCUS, Remote, Repository
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.laptop import a_checkout, commit, git
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

ATTRIBUTES = "*.csv text eol=crlf\n*.py text\n*.ps1 text eol=crlf working-tree-encoding=UTF-16LE\n"
RULES = ["text", "text=auto", "-text eol=crlf", "eol=crlf", "eol=lf", "text=auto eol=crlf", "crlf=input", "binary"]


@pytest.fixture
async def repository(tmp_path):
    return await Repository.open(tmp_path / "repository")


@pytest.fixture
async def base(repository):
    files = {"old.csv": "a\n", "mixed.csv": "a\r\nb\n", "crlf.py": "a\r\n", "old.ps1": "é\n"}
    return await commit_files(repository, {".gitattributes": ATTRIBUTES, **files})


@pytest.fixture
async def worktree(repository, base, tmp_path):
    with Workspace(repository, sandbox_named(None), tmp_path / "work", tmp_path / "downloads").worktree() as worktree:
        worktree.parent = base
        await worktree.reset(base)
        yield worktree


async def test_a_worktree_holds_what_a_checkout_would(worktree):
    assert (worktree.path / "old.csv").read_bytes() == b"a\r\n"
    assert (worktree.path / "old.ps1").read_bytes() == "é\r\n".encode("utf-16-le")
    assert await worktree.declared_encoding("new/file.ps1") == "utf-16-le"


async def test_a_fresh_clone_of_the_work_is_clean(repository, base, worktree, tmp_path):
    written = {"new.csv": b"a\r\n", "old.ps1": "ç\r\n".encode("utf-16-le"), "utf8.ps1": "çã\r\n".encode()}
    for path, content in written.items():
        (worktree.path / path).write_bytes(content)
    tree = await worktree.snapshot()
    assert await repository.read_many(tree, written) == {
        "new.csv": b"a\n",
        "old.ps1": "ç\n".encode(),
        "utf8.ps1": "çã\n".encode(),
    }
    head = await commit_files(
        repository, {"mixed.csv": None, "crlf.py": None}, await repository.commit(tree, [base], "Work", ARCUS)
    )
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "origin")
    await repository.push(Remote(str(tmp_path / "origin")), f"{head}:refs/heads/main")
    git(tmp_path, "clone", "-q", "origin", "clone")
    git(tmp_path / "clone", "add", "--renormalize", ".")
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


async def test_an_untouched_blob_never_changes_though_it_breaks_the_rule(repository, base, worktree):
    await worktree.run("touch *; chmod +x mixed.csv")
    tree = await worktree.snapshot()
    assert await repository.changed_paths(base, tree) == ["mixed.csv"]
    assert await repository.read(tree, "mixed.csv") == b"a\r\nb\n"


async def test_a_change_cannot_choose_its_own_attributes(repository, base, worktree):
    await worktree.reset(await commit_files(repository, {".gitattributes": "* -text\n"}, base))
    (worktree.path / "new.csv").write_bytes(b"a\r\n")
    assert await repository.read(await worktree.snapshot(), "new.csv") == b"a\n"


async def test_an_untouched_file_in_a_persons_checkout_is_no_change(repository, tmp_path):
    folder = a_checkout(tmp_path / "checkout", {"crlf.py": "a\r\n"})
    head = commit(folder, {".gitattributes": ATTRIBUTES})
    assert await LocalCheckout.around(folder).snapshot(repository) == head


async def test_git_itself_converts_in_the_same_way(repository, tmp_path):
    def random_files():
        pieces = [b"a", b"a" * 130, b"\n", b"\r\n", b"\r\n", b"\r", b"\0", b"\x01", b"\x1a"]
        return {path: b"".join(chance.choices(pieces, k=chance.randrange(5))) for path in paths}

    chance = random.Random(0)
    paths = [f"{number}.{rule}" for number in range(60) for rule in range(len(RULES))]
    rules = "".join(f"*.{number} {rule}\n" for number, rule in enumerate(RULES))
    base = await commit_files(repository, {".gitattributes": rules, **random_files()})
    git(tmp_path, "init", "-q", "clone")
    await repository.push(Remote(str(clone := tmp_path / "clone")), f"{base}:refs/heads/pushed")
    git(clone, "checkout", "-q", "pushed")
    checked_out = {path: (clone / path).read_bytes() for path in paths}
    assert await repository.read_many(await repository.as_checked_out(base, base), paths) == checked_out

    edits = {path: content for path, content in random_files().items() if content != checked_out[path]}
    for path, content in edits.items():
        (clone / path).unlink()
        (clone / path).write_bytes(content)
    git(clone, "add", "--", *edits)
    ours = await repository.as_committed(base, await repository.with_files(base, edits), edits, base)
    assert ours == git(clone, "write-tree")


async def test_work_that_mixes_encodings_is_refused_and_only_that_file_is_put_back(repository):
    before = await commit_files(repository, {"old.txt": b"caf\xe9\n", "other": "1"})
    after = await commit_files(repository, {"old.txt": b"caf\xe9\n" + "ção".encode(), "other": "2"}, before)
    with pytest.raises(Refused, match=r"old\.txt") as refusal:
        await refuse_mixed_encodings(repository, before, after)
    assert await repository.changed_paths(before, refusal.value.restart_from) == ["other"]
