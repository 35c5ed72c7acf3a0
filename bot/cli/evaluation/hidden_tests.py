"""Holds a task's hidden tests, and judges commits by them.

A sandbox can read every object of its repository. So the tests, and the history after the base with the real fix in
it, stay in repositories that no agent works in.
"""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bot.cli.evaluation.tasks import BrokenTask, EvalTask
from bot.cli.evaluation.test_names import ResultsByName
from stages.toolkit.config.load import load_config
from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.git.repository import ARCUS, GitError, Remote, Repository
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.workspace import Workspace

MAX_NAMED = 3


@dataclass(frozen=True)
class HiddenTests:
    task: EvalTask
    project: Project
    with_tests: str  # the base's tree with the test patch applied
    patched: list[str]

    @classmethod
    async def open(cls, task: EvalTask, workspace: Workspace, source: str) -> Self:
        repository = workspace.repository
        base = await _base(repository, task, source)
        with_tests = await _applied(repository, base, task.test_patch, "test_patch")
        changes = await repository.changes(base, with_tests)
        patched = [path for change in changes for path in (change.path, change.old_path) if path]
        return cls(task, await Project.open(workspace, base, await load_config(repository, base)), with_tests, patched)

    async def check_task(self) -> None:
        """Check that the task's tests can fail and pass here, before any money is spent."""
        task, repository = self.task, self.project.repository
        before = await self._run(self.with_tests)
        if before.fault:
            raise BrokenTask(f"Its tests cannot be run. {before.fault_message}")
        results = await self._results(before)
        if not results.not_passing(task.fail_to_pass, may_skip=False):
            raise BrokenTask("Its FAIL_TO_PASS tests pass before any change.")
        if task.patch:
            fixed = await _applied(repository, self.project.base, task.patch, "patch")
            failing, when = await self.failing(fixed), "with the task's own patch"
        else:  # those in a file that imports what is still to be written cannot be looked for yet
            missing = [] if before.load_errors else results.absent(task.fail_to_pass)
            failing, when = missing + results.not_passing(task.pass_to_pass, may_skip=True), "on the base"
        if failing:
            named = ", ".join(failing[:MAX_NAMED])
            raise BrokenTask(f"{len(failing)} of its tests fail or are not found {when}: {named}. See docs/eval.md.")

    async def failing(self, rev: str) -> list[str]:
        """The task's tests that fail on `rev`, with the task's test files in place of the change's own."""
        tree = await self.project.repository.with_paths_from(rev, self.with_tests, self.patched)
        try:
            results = await self._results(await self._run(tree))
        except SetupFailed:  # it worked on the base, so the change has broken it
            results = ResultsByName([], {})
        failing = results.not_passing(self.task.fail_to_pass, may_skip=False)
        return failing + results.not_passing(self.task.pass_to_pass, may_skip=True)

    async def _results(self, suite: SuiteResult) -> ResultsByName:
        in_python = {test.path for test in suite.tests if test.path and test.path.endswith(".py")}
        return ResultsByName(suite.tests, await self.project.repository.read_many(self.with_tests, in_python))

    async def _run(self, tree: str) -> SuiteResult:
        """Run the files that the test ids name, or the whole suite if an id names no file."""
        named = {each.partition("::")[0] for each in (*self.task.fail_to_pass, *self.task.pass_to_pass)}
        files = set(await self.project.repository.files(self.with_tests))
        return await self.project.test(tree, only=sorted(named) if named <= files else ())


def source_of(task: EvalTask, tasks_file: Path, github_url: str) -> str:
    """Where to fetch the task's repository: an address, a folder beside the tasks, or OWNER/NAME on GitHub."""
    if re.match(r"(https?|file)://", task.repo):
        return task.repo
    if (folder := tasks_file.parent / Path(task.repo).expanduser()).is_dir():
        return str(folder.resolve())
    if re.fullmatch(r"[\w-]+/[\w.-]+", task.repo):
        return f"{github_url}/{task.repo}"
    raise BrokenTask(f"Its repo, {task.repo!r}, is neither OWNER/NAME, nor an https address, nor a folder.")


def origin_of(source: str) -> ContentSource:
    async def remote() -> Remote:
        return Remote(source)

    return ContentSource(remote)


async def _base(repository: Repository, task: EvalTask, source: str) -> str:
    wanted = task.base_commit.lower()
    if not await repository.has(wanted):
        whole = len(wanted) in (40, 64)  # git can ask for a commit only by its whole id
        await repository.fetch(
            Remote(source), f"+{wanted}:refs/bases/{wanted}" if whole else "+refs/heads/*:refs/all/*"
        )
    base = await repository.resolve(wanted)
    if base is None:
        raise BrokenTask(f"{task.repo} has no commit {wanted}.")
    if task.arcus_toml is None:
        return base
    tree = await repository.with_files(base, {CONFIG_PATH: task.arcus_toml.encode()})
    return await repository.commit(tree, [base], "Configure Arcus", ARCUS)


async def _applied(repository: Repository, rev: str, patch: str, field: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        env, ended = {"GIT_INDEX_FILE": f"{folder}/index"}, patch.removesuffix("\n") + "\n"
        await repository.git("read-tree", rev, env=env)
        try:
            await repository.git("apply", "--cached", "--allow-empty", stdin=ended.encode(), env=env)
        except GitError as error:
            raise BrokenTask(f"Its {field} does not apply to its base. {error}") from None
        return (await repository.git("write-tree", env=env)).text
