"""What Arcus copies from a person's clone or from a remote, and what git says about it inside the sandbox."""

import shutil

import pytest

from bot.local.checkout import BadCheckout, LocalCheckout
from stages.toolkit.git.repository import Remote, Repository
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.laptop import a_checkout, commit, git
from tests.support.sandboxes import SANDBOXES, sandbox_named

CLONES = {
    "whole": [],
    "blobless": ["--filter=blob:none"],
    "treeless": ["--filter=tree:0"],
    "shallow": ["--depth=3", "--no-single-branch"],
    "shallow and blobless": ["--depth=3", "--no-single-branch", "--filter=blob:none"],
}


@pytest.fixture
def origin(tmp_path):
    folder = a_checkout(tmp_path / "origin", {"src/deep/a": "first"})
    git(folder, "config", "uploadpack.allowFilter", "true")
    commit(folder, {"src/deep/a": "released"})
    git(folder, "tag", "-am", "Release", "v2.0.0")
    git(folder, "switch", "-qc", "change")
    commit(folder, {"src/deep/a": "draft"})
    commit(folder, {"src/deep/a": "final"})
    return folder


@pytest.fixture
async def repository(tmp_path):
    return await Repository.open(tmp_path / "repository")


def clone(origin, kind):
    git(origin.parent, "clone", "-q", *CLONES[kind], origin.as_uri(), "clone")
    return LocalCheckout.around(origin.parent / "clone")


async def copy_change(checkout, repository):
    _, tip = checkout.base("main")
    await checkout.copy(repository, tip, old_files=False)
    head = await checkout.snapshot(repository)
    return await checkout.start_of_change(repository, tip, head), head


async def inside(repository, rev, script, sandbox=None):
    folder = repository.path.parent
    with Workspace(repository, sandbox_named(sandbox), folder / "work", folder / "downloads").worktree() as worktree:
        await worktree.reset(rev)
        return (await worktree.run(script)).output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", CLONES)
async def test_a_change_is_copied_with_its_tags_and_the_clone_is_not_written_to(origin, repository, kind):
    checkout = clone(origin, kind)
    before = contents(checkout.root)
    start, head = await copy_change(checkout, repository)
    assert [await repository.read(rev, "src/deep/a") for rev in (start, f"{head}^")] == [b"released", b"draft"]
    assert await inside(repository, head, "git describe") == git(origin, "describe") + "\n"
    assert contents(checkout.root) == before


@pytest.mark.parametrize("kind", ["blobless", "treeless"])
async def test_a_run_gets_the_old_files_of_a_partial_clone(origin, repository, kind):
    checkout = clone(origin, kind)
    await checkout.copy(repository, head := checkout.commit("HEAD"))
    assert "+first" in await inside(repository, head, "git log -p")


async def test_a_partial_clone_needs_no_remote_for_an_uncommitted_change(origin, repository):
    git(origin, "switch", "-q", "main")
    checkout = clone(origin, "blobless")
    shutil.rmtree(origin)
    (checkout.root / "b").write_text("new")
    assert await repository.changed_paths(*await copy_change(checkout, repository)) == ["b"]


async def test_a_local_clone_of_a_partial_clone_needs_no_old_files(origin, repository):
    git(origin, "switch", "-q", "main")
    git(origin.parent, "clone", "-q", str(clone(origin, "blobless").root), "second")
    checkout = LocalCheckout.around(origin.parent / "second")
    (checkout.root / "b").write_text("new")
    assert await repository.changed_paths(*await copy_change(checkout, repository)) == ["b"]


async def test_the_advice_for_a_partial_clone_whose_remote_is_away_works(origin, repository):
    checkout = clone(origin, "blobless")
    away = origin.rename(origin.with_name("away"))
    with pytest.raises(BadCheckout, match="git fetch --refetch --no-filter"):
        await copy_change(checkout, repository)
    away.rename(origin)
    git(checkout.root, "fetch", "--refetch", "--no-filter")
    shutil.rmtree(origin)
    assert await repository.changed_paths(*await copy_change(checkout, repository)) == ["src/deep/a"]


async def test_history_arrives_once_a_shallow_clone_has_it(origin, repository):
    checkout = clone(origin, "shallow")
    git(checkout.root, "fetch", "--depth=1")
    with pytest.raises(BadCheckout, match="git fetch --unshallow"):
        await copy_change(checkout, repository)
    git(checkout.root, "fetch", "--unshallow")
    _, head = await copy_change(checkout, repository)
    assert len(await repository.log(head)) == 4


async def test_tags_follow_the_remote_as_they_are_added_moved_and_deleted(origin, repository):
    async def tags_inside():
        await repository.fetch_tags(remote, await repository.remote_refs(remote, "refs/tags/*"))
        return await inside(repository, "refs/main", "git tag --points-at HEAD; echo of; git tag")

    remote = Remote(str(origin))
    git(origin, "tag", "-am", "Not in the history of main", "v3.0.0")
    git(origin, "tag", "nightly", "main^")
    await repository.fetch(remote, "main:refs/main")
    assert (await tags_inside()).split() == ["v2.0.0", "of", "nightly", "v2.0.0"]
    git(origin, "tag", "-d", "v2.0.0")
    git(origin, "tag", "-f", "nightly", "main")
    git(origin, "tag", "-am", "Again", "v2.0.0/é", "main^")
    assert (await tags_inside()).split() == ["nightly", "of", "nightly", "v2.0.0/é"]


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_what_tools_ask_of_git_works_in_the_sandbox(origin, repository, sandbox):
    start, _ = await copy_change(clone(origin, "whole"), repository)
    script = 'git ls-files; git describe --dirty; git status --short; test "$(git rev-parse --show-toplevel)" = "$PWD"'
    assert await inside(repository, start, f"{script} && echo root", sandbox) == "src/deep/a\nv2.0.0\nroot\n"
