"""confine.py NONO_FOLDER GRANTS COMMAND...: runs COMMAND under nono, and ends whatever it leaves behind.

This process stays outside the sandbox and adopts its orphans, so a child that calls setsid is still found.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

LINUX = sys.platform == "linux"
SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES = 1, 36, 38
CAPABILITY_VERSION = 0x20080522
libc = ctypes.CDLL(None, use_errno=True)


def confine(nono_folder: str, grants: dict[str, Any]) -> None:
    # The package around this module imports pydantic, which would add 0.2 s to every command.
    sys.path.append(nono_folder)
    nono = importlib.import_module("_nono_py")
    capabilities = nono.CapabilitySet()
    for kind, mode in (("read", nono.AccessMode.READ), ("write", nono.AccessMode.READ_WRITE)):
        for path in filter(os.path.exists, grants[kind]):
            (capabilities.allow_path if Path(path).is_dir() else capabilities.allow_file)(path, mode)
    capabilities.block_network()
    if grants["port"]:
        capabilities.allow_localhost_port(grants["port"])
    if not LINUX:
        nono.apply(capabilities)
        return
    nono.apply_seccomp(capabilities)
    # Landlock leaves root its capabilities.
    no_capabilities = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    if libc.prctl(SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or libc.capset(*no_capabilities):
        raise OSError(ctypes.get_errno(), "Could not drop capabilities")


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def finish(status: int) -> NoReturn:
    with suppress(ChildProcessError):
        while LINUX:
            os.waitpid(-1, os.WNOHANG)
            for orphan in children():
                os.kill(orphan, signal.SIGKILL)
    os._exit(status)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: finish(128 + number))
    if LINUX:
        libc.prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        libc.prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGTERM, 0, 0, 0)
    command = os.fork()
    if command == 0:
        confine(sys.argv[1], json.loads(sys.argv[2]))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a command would inherit that.
        os.execv(sys.argv[3], sys.argv[3:])
    while (ended := os.wait())[0] != command:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    finish(128 - status if status < 0 else status)


if __name__ == "__main__":
    main()
