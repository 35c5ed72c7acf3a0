import pytest

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named
from tests.support.verify_samples import edited


class History:
    """A project, and a line of commits that starts at its base."""

    def __init__(self, project, files):
        self.project, self.files = project, files
        self.base = self.head = project.base

    async def commit(self, *edits):
        files = edited(self.files, *edits)
        changed = {path: files.get(path) for path in files | self.files if files.get(path) != self.files.get(path)}
        self.files, self.head = files, await commit_files(self.project.repository, changed, self.head)
        return self.head


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One workspace serves every test, so that each sample project is set up once."""
    return tmp_path_factory.mktemp("verify")


@pytest.fixture
def start(shared_folder):
    async def start_from(files, *edits, limits=None, **config):
        files = edited(files, *edits)
        repository = await Repository.open(shared_folder / "repository")
        workspace = Workspace(repository, sandbox_named(None), shared_folder / "work", shared_folder / "cache", limits)
        base = await commit_files(repository, files)
        return History(await Project.open(workspace, base, RepoConfig.model_validate(config)), files)

    return start_from
