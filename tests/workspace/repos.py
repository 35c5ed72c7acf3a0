"""Builds commits for tests."""

from stages.workspace.git import ARCUS
from stages.workspace.objects import EMPTY_TREE


async def commit_files(repository, files, parent=None, message="Change"):
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    tree = await repository.with_files(parent or EMPTY_TREE, contents)
    return await repository.commit(tree, [parent] if parent else [], message, ARCUS)
