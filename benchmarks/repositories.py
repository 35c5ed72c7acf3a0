"""A small story in repositories of 100, 5,000 and 50,000 files, or in the clones that ARCUS_BENCH_CLONES lists.

That variable holds paths, separated as in PATH. The story brings its own one-test suite and its model answers at
once, so the figures are Arcus's own costs. Each ends with the number of files.
"""

import asyncio
import os
import time
from collections.abc import Awaitable
from pathlib import Path

import psutil

from benchmarks import Figures
from benchmarks.parts.depot import REPOSITORY, play
from benchmarks.parts.histories import commit, generated, git
from benchmarks.parts.testbed import Testbed, open_testbed
from bot.demo.model.turns import answer
from bot.demo.stories.moves import built, case, picks, requirements, tests_in, write
from stages.planning.file_ranking import matching_files
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.find import find_sandbox
from stages.toolkit.sandbox.workspace import Workspace

SIZES = (100, 5_000, 50_000)
STORY = "Add `monthly_totals` to the report of each order.\n\nToday a client adds up every entry of a month by hand."
TEST = "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {}\n"
NEW_TEST = TEST.format("from probe.totals import TOTAL\n\n        self.assertEqual(TOTAL, 3)")
COMMANDS = {"setup": "true", "test": "python -m unittest discover -s probe -t ."}
PROBE = {
    ".github/arcus.toml": "[commands]\n"
    + "".join(f'{name} = "{COMMANDS.get(name, "")}"\n' for name in (*COMMANDS, "format", "lint", "types", "build")),
    "probe/__init__.py": "",
    "probe/test_old.py": TEST.format("self.assertEqual(1 + 1, 2)"),
    "requirements.txt": "",
}
TASK = {"number": 1, "title": "Total", "description": "Add it.", "requirements": ["R1"], "weight": "light"}
SPEC = {"title": "Total", "kind": "refactor", "summary": "A total.", "requirements": requirements("It SHALL be 3.")}
SCRIPT = {
    "*/context_picker/*": [picks("probe/test_old.py")],
    "*/spec_writer/*": [answer(**SPEC)],
    "*/planner/*": [answer(approach="One name.", tasks=[TASK | {"files": ["probe/totals.py", "probe/test_new.py"]}])],
    "*/critic_*/*": [answer(flags=[])],
    "*/test_planner/*": [answer(cases=[case(1, "Happy Path", "R1", "It is 3.")])],
    "*/tester/1": [write("probe/test_new.py", NEW_TEST), tests_in("probe/test_new.py", T1="Test::test_it")],
    "*/builder/1": [write("probe/totals.py", "TOTAL = 3\n"), built("add the total", "Adds it.")],
    "*/spec_checker/*": [answer(notes=[])],
    "*/reviewer_*/*": [answer(findings=[])],
}


async def timed(name: str, work: Awaitable[object], process: psutil.Process) -> Figures:
    """Time the work. The CPU time is that of the process and of its git."""
    started, used = time.perf_counter(), sum(process.cpu_times()[:4])
    await work
    return {
        f"{name}_seconds": time.perf_counter() - started,
        f"{name}_cpu_seconds": sum(process.cpu_times()[:4]) - used,
    }


def fill(bare: Path, source: Path | int) -> int:
    """Fill the repository, and return the number of files."""
    if isinstance(source, Path):
        git(bare, "fetch", "--update-shallow", "--no-tags", str(source.resolve()), "HEAD:refs/heads/main")
    else:
        commit(bare, generated(source))
    count = git(bare, "ls-tree", "-rz", "--name-only", "main").count("\0")
    commit(bare, PROBE, "refs/heads/main^0")
    return count


async def parts_alone(testbed: Testbed, bare: Path) -> Figures:
    repository, folder, own = Repository(bare), testbed.folder / "alone", psutil.Process()
    figures = await timed("context_search", matching_files(repository, "main", STORY), own)
    with Workspace(repository, find_sandbox(), folder / "work", folder / "downloads").worktree() as worktree:
        figures |= await timed("new_worktree", worktree.reset("main"), own)
        await asyncio.sleep(1)  # Git reads again every file that is as young as its index.
        await worktree.reset("main")
        figures |= await timed("reused_worktree", worktree.reset("main"), own)
        return figures | await timed("snapshot", worktree.snapshot(), own)


async def measure_one(source: Path | int) -> Figures:
    async with open_testbed() as testbed:
        hosted = await testbed.github.add_repository(REPOSITORY, {})
        count = await asyncio.to_thread(fill, hosted.git.path, source)
        testbed.model.script |= SCRIPT
        await testbed.serve()
        figures: Figures = {}
        for nth in ("first", "later"):
            figures |= await timed(f"{nth}_run", play(testbed, hosted), testbed.process("worker"))
        figures["worker_megabytes"] = testbed.process("worker").memory_info().rss / 2**20
        await testbed.at_rest()
        figures |= await parts_alone(testbed, hosted.git.path)
    return {f"{name}_{count}": figure for name, figure in figures.items()}


async def measure() -> Figures:
    clones = [Path(path) for path in os.environ.get("ARCUS_BENCH_CLONES", "").split(os.pathsep) if path]
    figures: Figures = {}
    for source in clones or SIZES:
        figures |= await measure_one(source)
    return figures
