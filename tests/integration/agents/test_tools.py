import asyncio
import json
import uuid

import pytest

from bot.demo.model.turns import answer, garbled, together, tool
from stages.toolkit.agents.files import MAX_FILE_BYTES, PIECE_BYTES
from stages.toolkit.agents.interface import Access
from tests.support.agents import CALL, ask
from tests.support.repos import commit_files
from tests.support.service import has_ended, started_with, until

DONE = answer(summary="done")


@pytest.fixture
def use(model, worktree):
    """Plays the turns, and returns what each tool call told the model."""

    async def use(*turns, access=Access.WRITE):
        model.script[CALL] = [*turns, DONE]
        await ask(model.environment("openai-chat"), worktree=worktree, access=access)
        return [message["content"] for message in model.requests[-1].body["messages"] if message["role"] == "tool"]

    return use


async def test_a_builder_finds_reads_changes_and_runs(model, environ, worktree):
    model.script[CALL] = [
        together(tool("search", pattern=r"def \w+"), tool("read", path="shop/cart.py")),
        tool("edit", path="shop/cart.py", old="return 0", new="return 42"),
        tool("write", path="new folder/it's $(here).txt", content="好\n"),
        tool("shell", command="cat shop/cart.py new*/*; exit 3"),
        DONE,
    ]
    result = await ask(environ, worktree=worktree, access=Access.WRITE)
    assert "shop/cart.py:1:def total():" in result.transcript
    assert "1\tdef total():\n2\t    return 0" in result.transcript
    assert "return 42\n好\n[exit 3]" in result.transcript
    assert (worktree.path / "new folder/it's $(here).txt").read_text() == "好\n"


async def test_edits_in_one_reply_all_land(use, worktree):
    edits = [tool("edit", path="n.txt", old=f"<{n}>", new=f"{n}") for n in range(5)]
    await use(together(tool("write", path="n.txt", content="<0><1><2><3><4>"), *edits))
    assert (worktree.path / "n.txt").read_text() == "01234"


async def test_an_answer_beside_a_failed_edit_is_not_taken(use):
    told = await use(together(tool("edit", path="shop/cart.py", old="return 1", new="x"), answer(summary="early")))
    assert "Nearest" in told[0]
    assert "Not taken" in told[1]


async def test_a_file_keeps_its_bom_line_endings_encoding_and_mode(use, worktree):
    file = worktree.path / "old.bat"
    file.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9")
    file.chmod(0o755)
    told = await use(tool("read", path="old.bat"), tool("edit", path="old.bat", old="one\ntwo", new="1\n2"))
    assert told[0] == "1\tone\n2\ttwo\n3\tcaf\ufffd"
    assert file.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9"
    assert file.stat().st_mode & 0o777 == 0o755

    await use(tool("write", path="old.bat", content="a\nb\n"))
    assert file.read_bytes() == b"\xef\xbb\xbfa\r\nb\r\n"


@pytest.mark.parametrize(
    "first_line, encoding", [("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("# coding: cp1252\n", "cp1252")]
)
async def test_a_file_that_names_its_encoding_is_edited_in_it(use, worktree, first_line, encoding):
    (file := worktree.path / "a.txt").write_bytes(f"{first_line}café\n".encode(encoding))
    await use(tool("edit", path="a.txt", old="café", new="ação"))
    assert file.read_bytes() == f"{first_line}ação\n".encode(encoding)


async def test_a_file_in_an_unknown_encoding_takes_only_ascii(use, worktree):
    (file := worktree.path / "a.txt").write_bytes(b"caf\xe9\nold\n")
    told = await use(tool("edit", path="a.txt", old="old", new="ção"), tool("write", path="a.txt", content="caf\ufffd"))
    assert ["would mix two encodings" in text for text in told] == [True, True]
    assert file.read_bytes() == b"caf\xe9\nold\n"


async def test_an_ignored_file_is_kept_if_planned_and_otherwise_the_agent_is_told_at_once(use, worktree):
    worktree.planned = ["./new/planned.log", "new", "../outside.log", "absent.log"]
    told = await use(*(tool("write", path=f"new/{name}.log", content="") for name in ("planned", "stray")))
    assert told[0] == "Written."
    assert "git ignores it" in told[1]
    assert await worktree.host.repository.files_under(await worktree.snapshot(), "new") == ["new/planned.log"]


async def test_search_finds_new_files_and_committed_ones_that_gitignore_names(use, worktree):
    await worktree.reset(await commit_files(worktree.host.repository, {".gitignore": "*.log\n", "kept.log": "hit\n"}))
    for name in ("new é*.txt", "ignored.log"):
        (worktree.path / name).write_text("hit\n")
    assert await use(tool("search", pattern="hit")) == ["kept.log:1:hit\nnew é*.txt:1:hit\n"]


async def test_a_large_file_is_edited_whole(use, worktree):
    filler = "好" * PIECE_BYTES
    (worktree.path / "large.txt").write_text(f"{filler}\nold\n")
    await use(tool("edit", path="large.txt", old="old", new="new"))
    assert (worktree.path / "large.txt").read_text() == f"{filler}\nnew\n"


async def test_what_was_cut_from_long_output_can_be_read(use):
    cut, rest = await use(tool("shell", command="seq 50000"), tool("read", path="output:1", offset=25000, limit=1))
    assert len(cut) < 11_000
    assert 'read path="output:1"' in cut
    assert cut.endswith("50000\n[exit 0]")
    assert rest.startswith("25000\t25000\n")


async def test_search_sees_new_files_and_not_ignored_ones(use, worktree):
    for name in ("新.py", "notes.md", "run.log"):
        (worktree.path / name).write_text("-needle\n")
    told = await use(tool("search", pattern="-needle"), tool("search", pattern="needle", path="*.py"))
    assert told == ["notes.md:1:-needle\n新.py:1:-needle\n", "新.py:1:-needle\n"]


async def test_each_mistake_is_explained(use, worktree):
    (worktree.path / "logo.png").write_bytes(b"\x89PNG\0")
    (worktree.path / "dump.sql").write_bytes(b"x" * (MAX_FILE_BYTES + 1))
    mistakes = {
        "No such file": tool("read", path="missing.py"),
        "It is a folder": tool("read", path="shop"),
        "binary": tool("read", path="logo.png"),
        "is over": tool("read", path="dump.sql"),
        "only 2 lines": tool("read", path="shop/cart.py", offset=9),
        "path: Field required": tool("read", file="shop/cart.py"),
        "no NUL": tool("read", path="a\0b"),
        "parenthes": tool("search", pattern="total("),
        "No match": tool("search", pattern="absent"),
        "Cannot write shop": tool("write", path="shop", content=""),
        "stopped: time": tool("shell", command="sleep 60", seconds=1),
        "Invalid JSON": garbled("shell", '{"command": "ls'),
    }
    for expected, told in zip(mistakes, await use(together(*mistakes.values())), strict=True):
        assert expected in told


async def test_a_reader_cannot_write(use, worktree):
    write = garbled("write", json.dumps({"path": "shop/cart.py", "content": ""}))
    told = await use(write, tool("shell", command="echo > shop/cart.py"), access=Access.READ)
    assert "no such tool" in told[0]
    assert told[1].endswith("[exit 1]")
    assert (worktree.path / "shop/cart.py").read_text() == "def total():\n    return 0\n"


async def test_a_symlink_leads_nowhere(use, worktree, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    (worktree.path / "link").symlink_to(outside)
    told = await use(
        tool("read", path="link"),
        tool("read", path=str(outside)),
        tool("search", pattern="priv"),
        tool("edit", path="link", old="priv", new="x"),
        tool("write", path="link", content="x"),
    )
    assert "private" not in "".join(told)
    assert outside.read_text() == "private"


async def test_cancelling_a_call_ends_its_command(use, worktree):
    mark = uuid.uuid4().hex
    call = asyncio.create_task(use(tool("shell", command=f"touch started; sleep 600; echo {mark}")))
    while not (worktree.path / "started").exists():
        await asyncio.sleep(0.01)
    commands = started_with(mark)
    assert commands
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until(lambda: all(map(has_ended, commands)))


def wordy_turns():
    return [*(tool("shell", command=f"seq -f 'turn{turn}-%g' 800") for turn in range(12)), DONE]


async def test_a_long_history_is_compacted_and_the_transcript_is_not(model, environ, worktree):
    model.script[CALL] = wordy_turns()
    result = await ask(environ, {"compact_at_tokens": 18_000}, worktree=worktree, access=Access.READ)
    last = json.dumps(model.requests[-1].body)
    assert [text in last for text in ("The work.", "turn0-%g", "turn0-800", "turn11-800")] == [True, True, False, True]
    assert "turn0-800" in result.transcript


async def test_an_overflow_of_the_context_is_recovered_from(model, environ, worktree):
    model.script[CALL], model.context_tokens = wordy_turns(), 10_000
    result = await ask(environ, worktree=worktree, access=Access.READ)
    assert len(model.requests) > result.usage.requests == 13
