import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from stages.delivery.upkeep.ci_logs import MAX_LOG_BYTES, excerpt
from stages.toolkit.git.objects import MAX_READ_BYTES
from stages.toolkit.git.repository import GitError, Repository
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

ROOT = Path(__file__).parents[2]
FIGURES = re.findall(r"\[\$?([\d,]+) ?(\w*)\]\(\.\./([\w/]+)\.py#([\w.]+)\)", (ROOT / "docs/limits.md").read_text())
UNITS = {"kB": 10**3, "MB": 10**6, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "minutes": 60}
# These bound how much is shown or how hard Arcus tries, and turn no input away.
NOT_LIMITS = {
    "bot/publisher/checks": "SUGGESTIONS",
    "bot/publisher/issues": "ISSUE_TITLE",
    "bot/cli/evaluation/hidden_tests": "NAMED",
    "bot/messages/waits": "DETAIL_BYTES",
    "bot/local/story": "TITLE NAME",
    "bot/cli/verify/terminal": "PROBLEMS PROOFS LINES",
    "bot/cli/verify/wording": "ALLOWED_BY_NAME",
    "stages/framework/engine/transition": "LAPSES",
    "stages/toolkit/config/error_messages": "ERRORS_SHOWN",
    "stages/toolkit/base/excerpts": "MESSAGE",
    "stages/toolkit/verify/weakening/data_files": "SHOWN_LINES",
    "stages/toolkit/verify/weakening/suppressions": "COMPARED",
    "stages/toolkit/verify/checks": "PROBLEMS",
    "stages/toolkit/project/checks/output": "CONTEXT_LINES LINE",
    "stages/toolkit/project/checks/run": "ENDING ARGUMENT_CHARACTERS",
    "stages/toolkit/project/first_error": "CHARACTERS",
    "stages/toolkit/project/languages/python/tasks": "TEMPLATES",
    "stages/toolkit/project/runners/compile_errors": "LINES",
    "stages/toolkit/verify/proof": "CONFIRMED_ALONE",
    "stages/toolkit/verify/suite": "RERUN_BY_NAME",
    "stages/toolkit/verify/syntax/effects": "SEPARATED",
    "stages/toolkit/verify/syntax/inlining": "ROWS",
    "stages/campaign/grill": "ROUNDS",
    "stages/toolkit/project/languages/rust/cargo_test": "ATTEMPTS MODULE_DEPTH",
    "stages/framework/runtime/ports": "DETAIL",
    "stages/framework/runtime/stops": "PROBLEMS",
    "stages/delivery/steward": "UNATTENDED_FIXES",
    "stages/delivery/upkeep/ci": "PATHS",
    "stages/building/merge_base": "DIFF_CHARACTERS",
    "stages/toolkit/git/lfs/pointer": "POINTER_BYTES",
}


def test_each_figure_in_the_table_is_the_one_in_the_code():
    def part(whole, name):
        return whole[int(name)] if name.isdigit() else getattr(whole, name)

    stated = {(file, name): int(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit, file, name in FIGURES}

    assert stated == {key: reduce(part, key[1].split("."), import_module(key[0].replace("/", "."))) for key in stated}
    assert len(FIGURES) == (ROOT / "docs/limits.md").read_text().count(".py#")


def test_each_limit_in_the_code_is_in_the_table():
    sources = [path for top in ("bot", "handlers", "stages") for path in (ROOT / top).rglob("*.py")]
    declared = {
        (str(path.relative_to(ROOT).with_suffix("")), name)
        for path in sources
        if "demo" not in path.relative_to(ROOT).parts
        for names in re.findall(r"(?m)^([A-Z_, ]+) = ", path.read_text())
        for name in re.findall(r"\bMAX_\w+", names)
    }
    excused = {(file, f"MAX_{name}") for file, names in NOT_LIMITS.items() for name in names.split()}

    missing = declared - excused - {(file, name) for _, _, file, name in FIGURES}

    assert not missing, "Give each a row in docs/limits.md, or list it in NOT_LIMITS."


async def test_files_that_are_too_large_together_are_neither_read_nor_committed(tmp_path):
    repository, size = await Repository.open(tmp_path / "git"), 1 << 20
    names = [str(number) for number in range(MAX_READ_BYTES // size + 1)]
    blob = (await repository.git("hash-object", "-w", "--stdin", stdin=bytes(size))).text
    tree = await repository.git("mktree", stdin="".join(f"100644 blob {blob}\t{name}\n" for name in names).encode())
    with pytest.raises(GitError, match="over 1 GB together"):
        await repository.read_many(tree.text, names)

    with Workspace(repository, sandbox_named(None), tmp_path / "work", tmp_path / "downloads").worktree() as worktree:
        await worktree.reset(await commit_files(repository, {"a": ""}))
        await worktree.run("truncate -s 90M b c d")  # which takes no room
        with pytest.raises(GitError, match="over 256 MB"):
            await worktree.snapshot()


async def test_a_log_that_never_ends_is_given_up():
    chunk = b"x" * (MAX_LOG_BYTES >> 10)

    async def endless():
        yield b"error: the first\n"
        while True:
            yield chunk

    assert await excerpt(endless()) == "error: the first\n[the rest of the log is too long to read]"
