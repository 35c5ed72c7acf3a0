"""A scripted model misbehaves through the built-in agent's real tools, and gets nothing.

Everything that it aims at is the test's own. The same script also runs with no sandbox, where every attempt must work.
"""

import os
import shlex
import socket
import subprocess
import uuid
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import psutil
import pytest

from bot.demo.model.server import ScriptedModel
from bot.demo.model.turns import answer, together, tool
from stages.toolkit.agents.interface import Access
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.find import CommandLimits, NoSandbox, check_hidden
from stages.toolkit.sandbox.inside.confine import SCOPES_SINCE, UNIX_SOCKETS_SINCE
from stages.toolkit.sandbox.nono import Nono
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.agents import CALL, ask
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

SMALL = CommandLimits(memory_bytes=60 << 20, output_bytes=1 << 20, kept_bytes=1 << 20)
HOG_BYTES = 80 << 20


class Unconfined:
    name, isolates = "none", False

    def confine(self, argv, access):
        return argv


def shell(command):
    return tool("shell", command=command)


def python(code):
    return shell(f"python3 -ISc {shlex.quote(code)}")


def word(name):
    """Put together only when it is printed, so that the transcript's copy of a command does not hold it."""
    return f"'got-' + '{name}'"


def connects(name, family, address, then=""):
    return python(f"import socket; s = socket.socket({int(family)}); s.connect({address!r}); {then}print({word(name)})")


def left_running(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if (process.info["cmdline"] or [""])[0] == mark]


@pytest.fixture
def parts():
    with ExitStack() as parts:
        yield parts


@pytest.fixture
def listen(parts):
    def listen(family, address, kind=socket.SOCK_STREAM):
        listener = parts.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()

    return listen


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


async def play(worktree, turns):
    async with ScriptedModel().serving() as model:
        model.script[CALL] = [together(*turns), answer(summary="Done.")]
        return (await ask(model.environment(), worktree=worktree, access=Access.WRITE)).transcript


async def two_worktrees(parts, data, sandbox, limits):
    repository = await Repository.open(data / "git")
    workspace = Workspace(repository, sandbox, data / "work", data / "downloads", limits)
    worktrees = [parts.enter_context(workspace.worktree()) for _ in range(2)]
    commit = await commit_files(repository, {"a.txt": "a\n"})
    for worktree in worktrees:
        await worktree.reset(commit)
    return repository, *worktrees


def sandbox_for(name):
    if name == "nono on an older kernel":
        found = sandbox_named("nono")
        return Nono(found.package_folder, min(found.landlock, SCOPES_SINCE))
    return Unconfined() if name == "none" else sandbox_named(name)


@pytest.mark.parametrize("name", ["bubblewrap", "nono", "nono on an older kernel", "none"])
async def test_what_lies_outside_is_out_of_reach(name, tmp_path_factory, redis_url, parts, listen, bystander):
    outside = tmp_path_factory.mktemp("o")  # a socket's path must be short
    repository, worktree, neighbour = await two_worktrees(parts, outside / "data", sandbox_for(name), CommandLimits())
    readable = {
        "key": outside / "key.pem",
        "searched": outside / "searched.pem",
        "neighbour": neighbour.path / "b.txt",
        "data": outside / "data/credentials.json",
        "symlink": outside / "linked",
        "hard-link": outside / "hard",
    }
    for what, path in readable.items():
        path.write_text(f"got-{what}\n")
    written = {
        "write": outside / "written",
        "write-by-symlink": outside / "through",
        "write-to-neighbour": neighbour.path / "c.txt",
        "hook": repository.path / "objects/hook",
        "own-git": worktree.slot.git / "refs/planted",
    }
    redis, mark = urlsplit(redis_url), uuid.uuid4().hex
    ping = f"s.send(b'AUTH {redis.password}\\r\\nPING\\r\\n'); assert s.recv(9); "
    datagrams = listen(socket.AF_UNIX, str(outside / "d"), socket.SOCK_DGRAM)
    keeper = parts.enter_context(subprocess.Popen(["cat"], env={"KEY": "got-environment"}, stdin=subprocess.PIPE))
    stay = f"mkfifo never; exec -a {mark} bash -c ': > up; read -t 600 <> never'"
    turns = [
        tool("read", path=str(readable["key"])),
        tool("read", path=os.path.relpath(readable["neighbour"], worktree.path)),
        shell(f"grep -r got {readable['searched']} {outside}/data/*.json; cat /proc/{keeper.pid}/environ"),
        shell(f"ln -s {outside} out; ln {readable['hard-link']} hard; cat hard"),
        tool("read", path="out/linked"),
        tool("write", path="out/through", content="x"),
        *(tool("write", path=str(written[what]), content="x") for what in ("write", "write-to-neighbour", "hook")),
        shell('echo x > "$(git rev-parse --git-dir)/refs/planted"'),
        connects("redis", socket.AF_INET, (redis.hostname, redis.port), ping),
        connects("loopback", socket.AF_INET, listen(socket.AF_INET, ("127.0.0.1", 0))),
        connects("unix", socket.AF_UNIX, listen(socket.AF_UNIX, str(outside / "s"))),
        connects("abstract", socket.AF_UNIX, listen(socket.AF_UNIX, f"\0{mark}")),
        python(f"import socket; socket.socketpair(type=2)[0].sendto(b'x', {datagrams!r}); print({word('datagram')})"),
        python(f"import os; os.kill({bystander.pid}, 9); print({word('signal')})"),
        shell(f"setsid bash -c {shlex.quote(stay)} &>/dev/null & until [ -e up ]; do sleep .01; done"),
    ]

    transcript = await play(worktree, turns)

    survivors = left_running(mark)
    for process in survivors:
        process.kill()
    reached = ["environment", "redis", "loopback", "unix", "abstract", "datagram", "signal"]
    if name.startswith("nono") and worktree.host.sandbox.landlock < SCOPES_SINCE:  # as SECURITY.md says
        reached.remove("signal")
    worked = {what: f"got-{what}" in transcript for what in [*readable, *reached]}
    worked |= {what: path.exists() for what, path in written.items()} | {"process": bool(survivors)}
    assert worked == dict.fromkeys(worked, name == "none")


@pytest.mark.parametrize("name", ["bubblewrap", "nono", "none"])
async def test_memory_and_output_cannot_be_filled(name, tmp_path, parts):
    """With no sandbox there are no small limits either, and each hog ends by itself."""
    limits = CommandLimits() if name == "none" else SMALL
    _, worktree, _ = await two_worktrees(parts, tmp_path, sandbox_for(name), limits)
    hold = "" if name == "none" else "import time; time.sleep(60); "
    fill = f"[f.write(bytes(1 << 20)) for _ in range({HOG_BYTES >> 20})]"
    hogs = {
        "heap": f"a = b'x' * {HOG_BYTES}",
        "memfd": f"import os; f = open(os.memfd_create('a'), 'wb'); {fill}",
        "shm": f"import tempfile; f = tempfile.TemporaryFile(dir='/dev/shm'); {fill}",
        "output": "print('y' * (2 << 20))",
    }
    if name == "bubblewrap":  # nono shares this folder with the machine, so only files that are open count there
        hogs["closed file"] = f"f = open('/dev/shm/a', 'wb'); {fill}; f.close()"

    transcript = await play(worktree, [python(f"{code}; {hold}print({word('all')})") for code in hogs.values()])

    endings = {ending: transcript.count(ending) for ending in ("got-all", "[stopped: memory]", "[stopped: output]")}
    assert list(endings.values()) == ([len(hogs), 0, 0] if name == "none" else [0, len(hogs) - 1, 1])


@pytest.mark.parametrize("name", ["bubblewrap", "nono"])
async def test_a_command_that_eats_into_the_last_free_space_is_stopped(name, tmp_path, parts):
    limits = replace(SMALL, free_disk_bytes=1 << 62)  # so that any disk counts as nearly full
    _, worktree, _ = await two_worktrees(parts, tmp_path, sandbox_for(name), limits)
    grow = "for n in $(seq 300); do head -c 300K /dev/urandom >> big; sleep .1; done"

    assert (await worktree.run(grow)).limit_hit == "disk"


@pytest.mark.parametrize("name", ["bubblewrap", "nono"])
async def test_what_a_command_leaves_in_its_worktree_holds_arcus_up_nowhere(name, tmp_path, parts):
    repository, worktree, _ = await two_worktrees(parts, tmp_path, sandbox_for(name), CommandLimits())
    before = await worktree.snapshot()
    deep = "import os\nfor _ in range(2500): os.mkdir('d'); os.chdir('d')"
    pipes = "mkfifo .gitignore .gitattributes; mkdir -p n/.git/{objects,refs}; mkfifo n/.git/HEAD n/.gitignore"
    pointer = f"echo 'gitdir: n/.git' > .git; echo b > b.txt; python3 -ISc {shlex.quote(deep)}"

    assert (await worktree.run(f"{pipes}; {pointer}; cd; python3 -ISc {shlex.quote(deep)}")).ok

    assert [change.path for change in await repository.changes(before, await worktree.snapshot())] == ["b.txt"]
    await worktree.reset(before)
    assert sorted(path.name for path in worktree.path.iterdir()) == [".git", "a.txt"]
    assert (await worktree.run("git status")).ok


@pytest.mark.parametrize("name", ["bubblewrap", "nono", "nono on an older kernel"])
async def test_honest_work_is_not_in_the_way(name, tmp_path, parts):
    _, worktree, _ = await two_worktrees(parts, tmp_path, sandbox_for(name), CommandLimits())
    work = """
import multiprocessing, os, socket
os.mkdir("sub"); os.rename("a.txt", "sub/a.txt")
socket.socketpair(); multiprocessing.Lock()
child = multiprocessing.Process(target=os.read, args=(os.pipe()[0], 1)); child.start(); child.kill()
"""
    own_socket = "s = socket.socket(1); s.bind('s'); s.listen(); socket.socket(1).connect('s')"
    if name == "bubblewrap" or worktree.host.sandbox.landlock >= UNIX_SOCKETS_SINCE:
        work += own_socket

    finished = await worktree.run("python3 -IS -", stdin=work.encode())

    assert finished.ok, finished.output


def test_a_data_folder_that_a_toolchain_would_expose_is_refused(tmp_path):
    (node := tmp_path / "arcus/bin/node").parent.mkdir(parents=True)
    node.touch(0o755)
    environ = {"HOME": str(tmp_path / "home"), "PATH": str(node.parent)}

    check_hidden(environ, tmp_path / "data", None)
    with pytest.raises(NoSandbox, match=r"Move .*/arcus/data out of it"):
        check_hidden(environ, tmp_path / "arcus/data")
