"""Submodules and Git LFS, against the stand-in."""

import asyncio
import hashlib
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.github.lfs import stored_at
from bot.demo.github.server import StandInGitHub
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.objects import SUBMODULE, TreeEntry
from stages.toolkit.git.repository import ARCUS, GitError, PushRefused, Remote, Repository
from stages.toolkit.sandbox.content_source import ContentSource, Unavailable, address
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.verify.secrets import scan_commits
from tests.support.repos import LFS_RULE, commit_files, declared, in_lfs, link
from tests.support.sandboxes import sandbox_named

OWN = "https://github.com/acme/app.git"


@pytest.fixture
async def github(tmp_path):
    github = StandInGitHub(tmp_path / "github")
    async with github.serving():
        yield github


@pytest.fixture
def clone(github, tmp_path):
    """A worker's copy of acme/app, and its default branch."""

    async def clone_it(name="one", shared=(), environ=os.environ):
        async def remote():
            return Remote(f"{github.url}/acme/app.git", "maintainer")

        async def token_for(full_name):
            return "maintainer" if full_name in shared else None

        repository = await Repository.open(tmp_path / name / "git")
        await repository.fetch(await remote(), "+refs/heads/main:refs/github/main")
        folders, origin = (tmp_path / name / "work", tmp_path / name / "downloads"), ContentSource(remote, token_for)
        workspace = Workspace(repository, sandbox_named(None), *folders, environ=environ, origin=origin)
        return workspace, await repository.resolve("refs/github/main")

    return clone_it


async def test_a_worktree_is_filled_in_and_a_snapshot_keeps_links_and_pointers(github, clone):
    inner = await github.add_repository("other/inner", {"deep.txt": "deep\n"})
    lib = await github.add_repository("acme/lib", {".gitattributes": LFS_RULE, "lib.py": "1\n"}, private=True)
    link(lib, {"inner": (inner, "../../other/inner")}, {"w.bin": in_lfs(lib, b"weights ")})
    app = await github.add_repository("acme/app", {"data/.gitattributes": f"\ufeff{LFS_RULE[:-1]}\r\n"}, private=True)
    files = {"data/a b.bin": in_lfs(app, b"\0one "), "not.bin": in_lfs(app, b"no rule gives this to LFS")}
    link(app, {"vendor/my lib": (lib, "git@127.0.0.1:acme/lib.git")}, files)
    workspace, base = await clone(shared=["acme/lib"])
    repository = workspace.repository
    with workspace.worktree() as worktree:
        await worktree.reset(base)
        said = await worktree.run("cat data/*.bin vendor/*/w.bin vendor/*/inner/*; git status -s; head -c7 not.bin")
        assert said.output == "\0one weights deep\nversion"
        await worktree.run("touch data/*.bin; echo 2 > vendor/*/lib.py; rm -r vendor/*/inner; git init -q vendor/*")
        assert await worktree.snapshot() == await repository.tree(base)
        await worktree.run("rm -r vendor; mv data/*.bin data/moved.bin")
        tree = await worktree.snapshot()
        assert [(change.old_path, change.path) for change in await repository.changes(base, tree)] == [
            ("data/a b.bin", "data/moved.bin")
        ]
        await worktree.reset(base)
        assert (await worktree.run("cat vendor/*/lib.py")).output == "1\n"
    assert not (repository.path / "shallow").exists()


async def test_a_new_lfs_file_is_scanned_travels_between_workers_and_arrives_before_its_pointer(github, clone):
    app = await github.add_repository("acme/app", {".gitattributes": LFS_RULE}, private=True)
    (first, base), (second, _) = await clone(), await clone("two")
    content = b"key = ghp_" + b"a1B2c3D4e5" * 3 + b"f6G7h8"
    with first.worktree() as worktree:
        await worktree.reset(base)
        await worktree.run("cat > new.bin; chmod +x new.bin; touch empty.bin", stdin=content)
        commit = await first.repository.commit(await worktree.snapshot(), [base], "Add", ARCUS)
    repository, remote = second.repository, await second.filler.origin.remote()
    await repository.unbundle(await first.repository.bundle(commit, [base]))
    pointer = Pointer(len(content), hashlib.sha256(content).hexdigest())
    assert await repository.read_many(commit, ["new.bin", "empty.bin"]) == {"new.bin": pointer.text, "empty.bin": b""}
    assert (await repository.entries(commit))["new.bin"].mode == "100755"
    assert [problem.path for problem in (await scan_commits(repository, base, commit)).problems] == ["new.bin"]

    github.faults.lfs_is_full = True
    with pytest.raises(PushRefused, match="exceeded its LFS budget"):
        await repository.push(remote, f"{commit}:refs/heads/work")
    assert "work" not in app.git.branches()
    github.faults.lfs_is_full = False
    await repository.push(remote, f"{commit}:refs/heads/work")
    assert stored_at(app, pointer.oid).read_bytes() == content
    assert (await repository.bundle(commit, [base])).startswith(b"PACK")


async def test_what_cannot_be_had_is_named_and_an_outage_is_an_error(github, clone):
    secret = await github.add_repository("acme/secret", {"key": "1"}, private=True)
    app = await github.add_repository("acme/app", {".gitattributes": LFS_RULE})
    files = {"lost.bin": Pointer(1, "0" * 64).text, "huge.bin": Pointer(3 << 30, "1" * 64).text}
    link(app, {"unshared": (secret, "../secret.git")}, files | {"spoilt.bin": in_lfs(app, b"right")})
    stored_at(app, hashlib.sha256(b"right").hexdigest()).write_bytes(b"wrong, and longer")
    workspace, base = await clone()
    github.faults.bad_gateway("POST /lfs/download")
    with pytest.raises(GitError, match="502"):
        await workspace.filler.fill(base, base)
    missing = (await workspace.filler.fill(base, base)).missing
    causes = {"huge.bin": "2 GB", "lost.bin": "not have", "spoilt.bin": "not match", "unshared": "SHARED_REPOSITORIES"}
    assert {path: cause for path, cause in causes.items() if cause in missing[path]} == causes
    with workspace.worktree() as worktree:
        await worktree.reset(base)
        assert await worktree.snapshot() == await workspace.repository.tree(base)


async def test_a_hostile_gitmodules_or_lfsconfig_leads_nowhere(github, clone, tmp_path):
    visits = []
    secret = await github.add_repository("acme/secret", {"key": "1"}, private=True)
    app = await github.add_repository("acme/app", {".gitattributes": LFS_RULE}, private=True)
    async with await asyncio.start_server(lambda _, writer: visits.append(writer.close()), "127.0.0.1") as server:
        trap = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        urls = [f"{trap}/acme/app.git", str(secret.git.path), secret.git.path.as_uri(), f"ext::touch {tmp_path}/ran"]
        files = {".lfsconfig": f"[lfs]\nurl = {trap}\n", "a.bin": in_lfs(app, b"content")}
        link(app, {f"m{number}": (secret, url) for number, url in enumerate(urls)}, files)
        workspace, base = await clone(shared=["acme/secret"])
        repository, commit = workspace.repository, secret.git.resolve("main")
        filled = await workspace.filler.fill(base, base)
        assert (list(filled.missing), await repository.read(filled.tree, "a.bin")) == (
            ["m0", "m1", "m2", "m3"],
            b"content",
        )

        # A pull request names what the base does not.
        head = await commit_files(repository, {".gitmodules": declared({"m0": "../secret", "m1": f"{trap}/b/c"})}, base)
        head = await repository.with_entries(head, {"m0": TreeEntry(SUBMODULE, commit)})
        missing = (await workspace.filler.fill(head, base)).missing
        assert "the base must use it" in missing["m0"] and "another host" in missing["m1"]
    assert not visits and not (tmp_path / "ran").exists() and not await repository.has(commit)


async def test_another_host_is_reached_through_the_proxy_and_gets_no_token(github, clone, tmp_path):
    elsewhere = StandInGitHub(tmp_path / "elsewhere")
    async with elsewhere.serving():
        public = await elsewhere.add_repository("acme/lib", {"lib.py": "1"})
        private = await elsewhere.add_repository("acme/app", {"key": "2"}, private=True)
        modules = {"lib": (public, f"{elsewhere.url}/acme/lib"), "app": (private, f"{elsewhere.url}/acme/app.git")}
        link(await github.add_repository("acme/app", {"a": ""}), modules)
        # The proxy reaches a private address only where the operator keeps a registry.
        workspace, base = await clone(shared=["acme/app"], environ={"PIP_INDEX_URL": f"{elsewhere.url}/simple"})
        filled = await workspace.filler.fill(base, base)
    assert (list(filled.missing), await workspace.repository.read(filled.tree, "lib/lib.py")) == (["app"], b"1")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("../lib.git", "https://github.com/acme/lib.git"),
        ("../../other/lib/", "https://github.com/other/lib"),
        ("git@GitHub.com:acme/lib.git", "https://github.com/acme/lib.git"),
        ("ssh://git@github.com:22/acme/lib", "https://github.com/acme/lib"),
        ("git://github.com/acme/lib", "https://github.com/acme/lib"),
        ("HTTP://user:pass@www.github.com/acme/lib", "https://github.com/acme/lib"),
        ("https://github.com@example.com/acme/lib", "https://example.com/acme/lib"),
        ("https://github.com:8443/acme/lib", "https://github.com:8443/acme/lib"),
    ],
)
def test_addresses_as_people_write_them(url, expected):
    assert address(OWN, "lib", url) == expected


PIECES = [
    "https://",
    "../",
    "github.com",
    "/",
    "a",
    ":",
    "@",
    "-",
    "%2e",
    "?",
    "#",
    "\n",
    "file://",
    "ext::",
    "[",
    "\\",
]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_address_is_refused_or_plain_https(url):
    try:
        found = address(OWN, "lib", url)
    except Unavailable:
        return
    assert found.startswith("https://") and not set(found) & set("@?#%\n\\[") and "/../" not in f"{found}/"
