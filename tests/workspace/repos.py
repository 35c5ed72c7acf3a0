"""Builds commits for tests."""

from stages.workspace.git import ARCUS


async def commit_files(repository, files, parent=None, message="Change"):
    start = parent or (await repository.git("mktree")).text
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    tree = await repository.with_files(start, contents)
    return await repository.commit(tree, [parent] if parent else [], message, ARCUS)
