import asyncio
import os
import socket
import uuid

import psutil
import pytest

from stages.toolkit.git.repository import FileChange, Repository
from stages.toolkit.sandbox.find import CommandLimits
from stages.toolkit.sandbox.toolchains import Toolchains
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import SANDBOXES, sandbox_named

FILES = {"a é.txt": "one\r\n", "src/b.py": "b = 1\n", ".gitignore": "*.log\n", ".gitattributes": "* text=auto\n"}
LIMITS = CommandLimits(memory_bytes=200 << 20, output_bytes=5 << 20, kept_bytes=2000)


@pytest.fixture(params=SANDBOXES)
async def workspace(request, tmp_path):
    repository = await Repository.open(tmp_path / "repository")
    return Workspace(repository, sandbox_named(request.param), tmp_path / "work", tmp_path / "downloads", LIMITS)


@pytest.fixture
async def base(workspace):
    return await commit_files(workspace.repository, FILES, message="First")


@pytest.fixture
async def worktree(workspace, base):
    with workspace.worktree() as worktree:
        await worktree.reset(base)
        yield worktree


def running(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if (process.info["cmdline"] or [""])[0] == mark]


async def test_a_command_has_its_input_output_and_status(worktree):
    finished = await worktree.run("cat; echo é >&2; yes | head -1; exit 3", stdin=b"in ")
    assert (finished.exit_code, finished.output, finished.limit_hit) == (3, "in é\ny\n", None)
    assert (await worktree.run("echo " + "x" * 200_000)).exit_code == 126


async def test_nothing_outside_the_worktree_is_within_reach(worktree, workspace, base, tmp_path):
    (secret := tmp_path / "secret").write_text("sesame")
    with workspace.worktree() as neighbour:
        await neighbour.reset(base)
        script = f"ln -s {secret} link; cat link {secret} {neighbour.path}/src/b.py; echo lost > {secret}; env"
        output = (await worktree.run(script)).output
    assert "sesame" not in output
    assert "b = 1" not in output
    assert "PYTEST_CURRENT_TEST" in os.environ
    assert "PYTEST_CURRENT_TEST" not in output
    assert secret.read_text() == "sesame"


async def test_the_environment_of_arcus_itself_cannot_be_read(worktree):
    assert not (await worktree.run(f"head -c 1 /proc/{os.getpid()}/environ")).ok


async def test_there_is_no_network(worktree):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        finished = await worktree.run(f'python3 -c "import socket; socket.create_connection({listener.getsockname()})"')
    assert "ConnectionRefusedError" in finished.output or "PermissionError" in finished.output


async def test_a_reader_cannot_write(worktree, workspace, base):
    assert not (await worktree.run("echo 2 > src/b.py || touch new || rm src/b.py", writable=False)).ok
    assert await worktree.snapshot() == await workspace.repository.tree(base)


async def test_git_reads_inside_and_writes_nothing(worktree, workspace, base):
    worktree.parent = base
    await worktree.reset(await workspace.repository.with_files(base, {"new": b""}))
    read = await worktree.run("echo 'b = 2' >> src/b.py; git log --format=%s && git diff && git blame src/b.py")
    assert read.ok
    assert read.output.startswith("Work so far\nFirst\n")
    assert "+b = 2" in read.output
    for command in ("add .", "config core.pager x", "update-ref HEAD HEAD~"):
        assert not (await worktree.run(f"git {command}")).ok


async def test_a_snapshot_holds_the_work_and_a_reset_undoes_it(worktree, workspace, base):
    script = """
        mkdir -p node_modules/x lib/__pycache__ && touch node_modules/x/i.js lib/__pycache__/a.pyc run.log
        mv src moved && ln -s moved src && echo 'exit' > 'new *.sh' && chmod +x new*
        git init -q nested && touch nested/file
    """
    assert (await worktree.run(script)).ok
    tree = await worktree.snapshot()
    assert set(await workspace.repository.changes(base, tree)) == {
        FileChange("moved/b.py", "renamed", "src/b.py"),
        FileChange("src", "added"),
        FileChange("new *.sh", "added"),
    }
    assert (await workspace.repository.entries(tree))["new *.sh"].mode == "100755"

    await worktree.run("chmod 0 moved nested")
    await worktree.reset(base)
    assert sorted(path.name for path in worktree.path.iterdir()) == [
        ".git",
        ".gitattributes",
        ".gitignore",
        "a é.txt",
        "src",
    ]
    assert (worktree.path / "a é.txt").read_bytes() == b"one\r\n"
    assert await worktree.snapshot() == await workspace.repository.tree(base)


async def test_an_edit_of_the_same_size_in_the_same_second_is_seen(worktree, workspace, base):
    await worktree.run("echo 'b = 2' > src/b.py")
    assert await workspace.repository.read(await worktree.snapshot(), "src/b.py") == b"b = 2\n"
    await worktree.reset(base)
    assert (worktree.path / "src/b.py").read_text() == "b = 1\n"


async def test_limits(worktree):
    assert (await worktree.run("sleep 60", timeout=0.1)).limit_hit == "time"
    assert (
        await worktree.run("python3 -c 'import time; a = b\"x\" * (300 << 20); time.sleep(60)'")
    ).limit_hit == "memory"
    assert (await worktree.run("yes")).limit_hit == "output"
    long = await worktree.run("seq 100000")
    assert long.ok
    assert long.output.startswith("1\n2\n")
    assert long.output.endswith("99999\n100000\n")
    assert len(long.output) < 2100


@pytest.mark.parametrize("ending", ["exit", "timeout", "cancel"])
async def test_no_process_is_left_behind(worktree, ending):
    mark = uuid.uuid4().hex
    script = f"(setsid bash -c 'trap \"\" TERM; exec -a {mark} sleep 60' &); until [ -e go ]; do sleep 0.01; done"
    seconds = [60]
    task = asyncio.create_task(worktree.run(script, timeout=lambda: seconds[0]))
    while not running(mark):
        await asyncio.sleep(0.01)
    {"exit": (worktree.path / "go").touch, "timeout": lambda: seconds.insert(0, 0), "cancel": task.cancel}[ending]()
    await asyncio.wait([task])
    assert not running(mark)


def test_a_worktree_has_one_user_at_a_time_and_is_used_again(workspace):
    with workspace.worktree() as first, workspace.worktree() as second:
        assert first.path != second.path
    with workspace.worktree() as third:
        assert third.path == first.path


def test_toolchains_under_the_home_are_granted_and_never_the_home(tmp_path):
    home = tmp_path / "home"
    programs = [
        "bin/go",
        ".cargo/bin/cargo",
        ".local/bin/node",
        "sdk/go1.22/bin/go",
        ".nvm/versions/node/v22/bin/node",
        "deno",
    ]
    for program in programs:
        (home / program).parent.mkdir(parents=True, exist_ok=True)
        (home / program).touch(0o755)
    path = os.pathsep.join(str((home / program).parent) for program in programs)
    readable = Toolchains.find({"HOME": str(home), "PATH": path}).readable
    assert {str(path.relative_to(home)) for path in readable if path.is_relative_to(home)} == {
        *("bin", ".cargo/bin", ".local/bin", "sdk/go1.22", ".nvm/versions/node/v22"),
        *(".rustup/toolchains", ".rustup/settings.toml"),
    }
