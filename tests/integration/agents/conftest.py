import pytest

from bot.demo.model.server import ScriptedModel
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named


@pytest.fixture
async def model():
    async with ScriptedModel().serving() as model:
        yield model


@pytest.fixture(params=["anthropic", "openai", "openai-chat"])
def environ(request, model):
    return model.environment(request.param)


@pytest.fixture(scope="session", params=["bubblewrap", "nono"])
def sandbox(request):
    return sandbox_named(request.param)


@pytest.fixture
async def worktree(tmp_path, sandbox):
    repository = await Repository.open(tmp_path / "repository.git")
    commit = await commit_files(repository, {"shop/cart.py": "def total():\n    return 0\n", ".gitignore": "*.log\n"})
    with Workspace(repository, sandbox, tmp_path / "workspace", tmp_path / "downloads").worktree() as worktree:
        await worktree.reset(commit)
        yield worktree
