import itertools
import os
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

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


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve_folder():
    """Serves a folder as the operator's Maven mirror. Gives its address, and the options that let set-up reach it."""
    with ExitStack() as servers:

        def serve(folder):
            server = servers.enter_context(
                ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
            )
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            servers.callback(server.shutdown)
            address = f"http://127.0.0.1:{server.server_port}"
            return address, {"environ": {"PATH": os.environ["PATH"], "MAVEN_MIRROR_URL": address}}

        yield serve
