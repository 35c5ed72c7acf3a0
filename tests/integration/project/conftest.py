import itertools

import pytest

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named


@pytest.fixture
def open_project(tmp_path):
    """Makes a repository whose base has these files."""
    numbers = itertools.count()

    async def open_it(files, sandbox=None, workspace_options=None, **config):
        folder = tmp_path / f"projé {next(numbers)}"
        repository = await Repository.open(folder / "repository")
        options = workspace_options or {}
        workspace = Workspace(repository, sandbox_named(sandbox), folder / "work", tmp_path / "downloads", **options)
        return await Project.open(workspace, await commit_files(repository, files), RepoConfig.model_validate(config))

    return open_it
