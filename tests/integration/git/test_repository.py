import asyncio

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stages.toolkit.git.objects import EMPTY_TREE
from stages.toolkit.git.repository import FileChange, GitError, PushRefused, Remote, Repository
from tests.support.repos import commit_files

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
async def repository(tmp_path):
    return await Repository.open(tmp_path / "repository")


async def test_files_come_back_byte_for_byte(repository):
    files = {"a b/é.txt": b"\xef\xbb\xbfone\r\n", "-x*\n.bin": b"\0\xff", ".gitattributes": b"* text\n", "empty": b""}
    commit = await commit_files(repository, files)
    assert sorted(await repository.files(commit)) == sorted(files)
    assert await repository.read_many(commit, [*files, "absent", "a b"]) == files
    assert await repository.read_text(commit, "a b/é.txt") == "one\r\n"
    assert await repository.read(commit, "a b") is None
    assert await repository.read(commit, "absent") is None


NAMES = st.sampled_from(["a", "a.b", "a0", "é", "\udcff"])
EDITS = st.dictionaries(st.lists(NAMES, min_size=1, max_size=3).map("/".join), st.sampled_from([None, b"1"]))


@settings(derandomize=True, max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(EDITS, min_size=1, max_size=3))
async def test_git_itself_agrees_with_the_trees_that_are_written(repository, rounds):
    tree, expected = EMPTY_TREE, set()
    for edits in rounds:
        tree = await repository.with_files(tree, edits)
        written = {path for path, content in edits.items() if content}
        expected = {path for path in expected - edits.keys() if not any(path.startswith(f"{w}/") for w in written)}
        expected = {path for path in expected | written if not any(w.startswith(f"{path}/") for w in written)}
    assert await repository.files(tree) == (await repository.git("ls-tree", "-rz", "--name-only", tree)).fields
    assert set(await repository.files(tree)) == expected
    await repository.git("fsck", "--strict")


async def test_unknown_revisions(repository):
    assert await repository.resolve("main") is None
    assert await repository.resolve("--all") is None
    assert not await repository.has("1" * 40)
    with pytest.raises(GitError, match="no commit or tree"):
        await repository.tree("1" * 40)


@pytest.mark.parametrize(
    "path", ["../outside", ".git/config", "/absolute", "a/.GIT /x", ".g\u200cit/x", "a/" * 300 + "b"]
)
async def test_a_path_outside_the_tree_is_refused(repository, path):
    with pytest.raises(GitError, match=r"Not a path|folders deep"):
        await commit_files(repository, {path: "x"})


async def test_changes_diff_and_log(repository):
    old = await commit_files(repository, {"moved": LINES, "gone": "x\n", "[e]": "1\n", "e": "1\n"})
    edits = {"moved": None, "here": LINES, "gone": None, "[e]": "2\n", "e": "3\n", "new": "y\n"}
    new = await commit_files(repository, edits, old, "Subject\n\nBody")
    assert set(await repository.changes(old, await repository.tree(new))) == {
        FileChange("here", "renamed", "moved"),
        FileChange("gone", "deleted"),
        FileChange("[e]", "modified"),
        FileChange("e", "modified"),
        FileChange("new", "added"),
    }
    assert (await repository.diff(old, new, ["[e]"])).endswith("-1\n+2\n")
    [commit] = await repository.log(f"{old}..{new}")
    assert (commit.sha, commit.subject, commit.body, commit.author_name) == (new, "Subject", "Body", "Arcus")
    assert await repository.merge_base(old, new) == old
    assert await repository.is_ancestor(old, new)
    assert not await repository.is_ancestor(new, old)


async def test_grep_ranks_files_by_hits(repository):
    commit = await commit_files(repository, {"one": "Cart\n", "two é": "cart\na.b\n", "none": "axb\n"})
    assert list((await repository.grep(commit, ["CART", "a.b", ""], 5)).items()) == [("two é", 2), ("one", 1)]
    assert await repository.grep(commit, ["absent"], 5) == {}


async def test_paths_are_taken_from_another_tree(repository):
    source = await commit_files(repository, {"t/a": "old", "x/y": "file in a folder"})
    target = await commit_files(repository, {"t/a": "new", "t/b": "new", "tt": "kept", "x": "file"})
    tree = await repository.with_paths_from(target, source, ["t/a", "t/b", "x/y", "x"])
    assert await repository.files(tree) == ["t/a", "tt", "x/y"]
    assert await repository.read(tree, "t/a") == b"old"
    assert await repository.files(await repository.without(target, "t")) == ["tt", "x"]


async def test_apply_merges_or_reports_a_conflict(repository):
    old = await commit_files(repository, {"f": LINES})
    top, bottom, clash = [
        await commit_files(repository, {"f": LINES.replace(line, text)}, old)
        for line, text in [("line 0", "top"), ("line 19", "bottom"), ("line 0", "clash")]
    ]
    merged = await repository.apply(old, top, await repository.tree(bottom))
    assert await repository.read_text(merged, "f") == LINES.replace("line 0", "top").replace("line 19", "bottom")
    assert await repository.apply(old, top, clash) is None


async def test_push_fetch_and_bundle(repository, tmp_path):
    origin, clone = await Repository.open(tmp_path / "origin"), await Repository.open(tmp_path / "clone")
    remote = Remote(str(origin.path))
    first = await commit_files(repository, {"f": "1"})
    await repository.push(remote, f"{first}:refs/heads/main")
    assert await clone.remote_refs(remote, "refs/heads/*") == {"refs/heads/main": first}
    await asyncio.gather(*(clone.fetch(remote, "+refs/heads/*:refs/remotes/origin/*") for _ in range(4)))

    second = await commit_files(repository, {"f": "2"}, first)
    await clone.unbundle(await repository.bundle(second, [first, "1" * 40]))
    assert await clone.read(second, "f") == b"2"

    unrelated = await commit_files(repository, {"g": "1"})
    with pytest.raises(PushRefused) as refusal:
        await repository.push(remote, f"{unrelated}:refs/heads/main")
    assert refusal.value.behind
    with pytest.raises(GitError, match="never forces"):
        await repository.push(remote, f"+{unrelated}:refs/heads/main")
