"""Builds commits for tests."""

import hashlib

from bot.demo.github.lfs import stored_at
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.objects import EMPTY_TREE, LINK
from stages.toolkit.git.repository import ARCUS

LFS_RULE = "*.bin filter=lfs diff=lfs merge=lfs -text\n"


async def commit_files(repository, files, parent=None, message="Change"):
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    tree = await repository.with_files(parent or EMPTY_TREE, contents)
    return await repository.commit(tree, [parent] if parent else [], message, ARCUS)


async def commit_links(repository, targets, parent=None):
    """Commits a symbolic link at each path."""
    plain = await commit_files(repository, targets, parent)
    entries = {path: entry._replace(mode=LINK) for path, entry in (await repository.find(plain, targets)).items()}
    return await repository.commit(await repository.with_entries(plain, entries), [plain], "Link", ARCUS)


def declared(urls):
    """A .gitmodules as an editor on Windows saves it."""
    rows = (f'[submodule "{path}"]\r\n\tPath = {path}\r\n\turl = {url} \r\n' for path, url in urls.items())
    return "\ufeff" + "".join(rows)


def in_lfs(hosted, content):
    """Stores a file with one of the stand-in's repositories, and returns its pointer."""
    pointer = Pointer(len(content), hashlib.sha256(content).hexdigest())
    stored_at(hosted, pointer.oid).parent.mkdir(exist_ok=True)
    stored_at(hosted, pointer.oid).write_bytes(content)
    return pointer.text


def add_symbolic_links(hosted, targets):
    """Commits, to one of the stand-in's repositories, a symbolic link at each path."""
    git = hosted.git
    head, index = git.resolve("main"), {"GIT_INDEX_FILE": str(git.path / "links")}
    git.run("read-tree", head, env=index)
    for path, target in targets.items():
        blob = git.text("hash-object", "-w", "--stdin", stdin=target.encode())
        git.run("update-index", "--add", "--cacheinfo", f"{LINK},{blob},{path}", env=index)
    git.run("update-ref", "HEAD", git.write_commit(git.text("write-tree", env=index), [head], "Link", "maintainer"))


def link(hosted, submodules, files=None):
    """Commits, to one of the stand-in's repositories, these files and each path's (repository, address)."""
    git, urls = hosted.git, {path: url for path, (_, url) in submodules.items()}
    head, index = git.resolve("main"), {"GIT_INDEX_FILE": str(git.path / "links")}
    git.run("read-tree", git.write_tree(head, {".gitmodules": declared(urls), **(files or {})}), env=index)
    for path, (module, _) in submodules.items():
        git.run("update-index", "--add", "--cacheinfo", f"160000,{module.git.resolve('main')},{path}", env=index)
    git.run("update-ref", "HEAD", git.write_commit(git.text("write-tree", env=index), [head], "Link", "maintainer"))
