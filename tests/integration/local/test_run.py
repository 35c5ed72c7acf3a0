"""`arcus run`, through the real command."""

import asyncio
import os
import pty
import re
import signal
from collections import Counter
from pathlib import Path

from bot.demo.model.turns import answer, hold
from tests.support import calc
from tests.support.laptop import PATIENCE, arcus, commit, ended, git, started, until_asked

STORY = "# Add double\n\nI want to double numbers.\n"


class Keyboard:
    def __init__(self):
        self.own_end, self.far_end = pty.openpty()
        self.output = asyncio.StreamReader(limit=1 << 22)
        asyncio.get_running_loop().add_reader(self.own_end, self._read)

    def _read(self):
        try:
            self.output.feed_data(os.read(self.own_end, 65536))
        except OSError:  # the command has ended
            self.output.feed_eof()
            asyncio.get_running_loop().remove_reader(self.own_end)

    async def read_until(self, words="arcus>"):
        try:
            shown = await asyncio.wait_for(self.output.readuntil(words.encode()), PATIENCE)
        except asyncio.IncompleteReadError as error:
            raise AssertionError(error.partial.decode()) from None
        return " ".join(re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()).split())

    async def type(self, line, until="arcus>"):
        os.write(self.own_end, f"{line}\n".encode())
        return await self.read_until(until)


async def test_on_a_terminal_it_asks_and_ends_with_a_branch_beside_uncommitted_work(checkout, env, model, tmp_path):
    model.script["*/spec_writer/*"] = [calc.spec(questions=[calc.QUESTION])]
    model.script["*/request_reader/*"] = [answer(target="plan", title="Use addition")]
    (checkout / "STORY.md").write_bytes(b"\xef\xbb\xbf" + STORY.replace("\n", "\r\n").encode())
    (checkout / "calc/add.py").write_text("half-written work")
    git(checkout, "add", "calc/add.py")
    before, editor = git(checkout, "status", "--porcelain"), tmp_path / "editor"
    env |= {"GIT_EDITOR": f"sed -i.bak -f {editor}", "TERM": "xterm", "COLUMNS": "100"}

    keyboard = Keyboard()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), keyboard.far_end)
    async with started(checkout, env, "run", "story.md", "--budget", "0.001", "--rigor", "bare", **streams) as process:
        os.close(keyboard.far_end)
        shown = await keyboard.read_until()
        assert "left alone" in shown and "the budget is reached" in shown and not model.requests
        shown = await keyboard.type("/budget 20")
        assert "Write the spec" in shown and "What about floats?" in shown

        assert "I act only on commands" in await keyboard.type("cancel old orders too")
        assert "Did you mean /approve?" in await keyboard.type("aprove")
        assert "Confirm the plan" in await keyboard.type("answer 1: a")
        assert "Revised for maintainer: use addition" in await keyboard.type("/revise use addition")
        editor.write_text("s/R1/R7/")
        assert "I cannot use the edit" in await keyboard.type("/edit")
        editor.write_text("s/R7/R1/; s/Add double/Add doubling/")
        shown = await keyboard.type("/edit")
        assert "I took in the edit" in shown and "1. Add doubling" in shown

        shown = await keyboard.type("APPROVE", until="To change it")
        await asyncio.wait_for(keyboard.output.read(), PATIENCE)
        assert await process.wait() == 0
    os.close(keyboard.own_end)

    assert "approved by maintainer" in shown and "Branch: arcus/add-double-1" in shown
    description = Path(re.search(r"Description: (\S+)", shown)[1]).read_text()
    assert "test_double.py::Test::test_it` | ❌ failed" in description
    assert git(checkout, "show", "arcus/add-double-1:calc/double.py") == calc.DOUBLE.strip()
    assert "Add doubling" in git(checkout, "show", "arcus/add-double-1:.arcus/specs/add-double/plan.md")
    assert "#1" not in git(checkout, "log", "arcus/add-double-1")  # it would point at a stranger's issue
    assert (git(checkout, "status", "--porcelain"), git(checkout, "branch", "--show-current")) == (before, "main")
    assert "half-written" not in str([request.body for request in model.requests])


async def test_unattended_it_outlives_a_kill_and_ctrl_c_on_a_linked_worktrees_branch(checkout, env, model, tmp_path):
    worktree, story = tmp_path / "feature", tmp_path / "STORY.md"
    git(checkout, "worktree", "add", "-qb", "feature", worktree)
    own_commit = commit(worktree, {"NOTES.md": "mine"})
    story.write_text(STORY)
    building, reviewing = asyncio.Event(), asyncio.Event()
    model.script["*/spec_writer/*"] = [calc.spec(small=calc.small())]
    model.script["*/task_1/builder/1"] = [hold(building, turn) for turn in calc.builder()]
    model.script["*/reviewer_*/*"] = [hold(reviewing, *calc.review())]

    done = await arcus(worktree, env, "run", story)
    assert done.status == 3 and done.says("Confirm the plan") and done.says(f"arcus run {story} --say /approve"), done

    story.write_text(f"{STORY}And halve them.")
    done = await arcus(worktree, env, "run", story)
    assert done.status == 2 and done.says("add --restart"), done
    story.write_text(STORY)

    async with started(worktree, env, "run", story, "--say", "/approve") as process:
        await until_asked(model, process, "builder")
        process.kill()
    building.set()

    async with started(worktree, env, "run", story) as process:
        await until_asked(model, process, "reviewer")
        process.send_signal(signal.SIGINT)
        done = await ended(process)
    assert done.status == 130 and done.says("No finished work is lost"), done
    reviewing.set()

    (worktree / "NOTES.md").write_text("mine, and not committed")
    done = await arcus(worktree, env, "run", story)
    assert done.status == 0 and done.says("Branch: feature"), done
    assert (worktree / "calc/double.py").read_text() == calc.DOUBLE
    assert git(worktree, "status", "--porcelain") == "M NOTES.md"
    assert git(worktree, "merge-base", own_commit, "feature") == own_commit
    asked = Counter(request.call.split("/")[2] for request in model.requests if request.turn == 0)
    assert {role for role, times in asked.items() if times > 1} == {"builder", "reviewer_all"}  # those cut short


async def test_a_title_in_any_script_and_options_in_any_case_work_in_the_c_locale(checkout, env):
    (checkout / "STORY.md").write_text("# Größe 倍増\n\nI want to double numbers.\n", "utf-8")
    env |= {"LC_ALL": "C", "PYTHONUTF8": "0"}

    done = await arcus(checkout, env, "run", "STORY.md", "--mode", "Gated", "--rigor", "BARE")

    assert done.status == 3 and done.says("Confirm the plan"), done
    assert git(checkout, "branch", "--list", "arcus/*") == "arcus/größe-倍増-1"


async def test_a_data_folder_that_sandboxes_can_read_is_refused(checkout, env, tmp_path):
    (checkout / "STORY.md").write_text("# Doubling\n\nI want to double numbers.\n")
    env |= {"RUSTUP_HOME": str(tmp_path / "rustup"), "ARCUS_DATA_DIR": str(tmp_path / "rustup/toolchains/data")}

    done = await arcus(checkout, env, "run", "STORY.md")

    assert done.status == 2 and done.says("Every sandbox can read"), done
