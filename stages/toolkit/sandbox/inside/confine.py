"""confine.py NONO_FOLDER GRANTS COMMAND...: runs COMMAND under nono, and ends whatever it leaves behind.

This process stays outside the sandbox and adopts its orphans, so a child that calls setsid is still found.
"""

import ctypes
import errno
import importlib
import json
import os
import signal
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

LINUX = sys.platform == "linux"
SET_PARENT_DEATH_SIGNAL, SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES = 1, 22, 36, 38
CAPABILITY_VERSION = 0x20080522
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
SCOPES_SINCE, UNIX_SOCKETS_SINCE = 6, 9  # versions of Landlock: Linux 6.12 and 7.1
REFER, RESOLVE_UNIX, ABSTRACT_SOCKETS_AND_SIGNALS = 1 << 13, 1 << 16, 0b11
# For each machine, what seccomp calls it, and its numbers for socket and socketpair.
SYSTEM_CALLS = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
libc = ctypes.CDLL(None, use_errno=True)


def landlock_version() -> int:
    return max(int(libc.syscall(CREATE_RULESET, None, 0, 1)), 0) if LINUX else 0


def checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Could not {what}")
    return result


def isolate_from_other_processes(landlock: int) -> None:
    """Close what nono leaves open: signals to other processes, and their Unix sockets."""
    if landlock < UNIX_SOCKETS_SINCE:
        deny_unix_sockets()
    if landlock < SCOPES_SINCE:
        return
    # Every ruleset forbids moving files between folders, unless it grants that.
    handled = REFER | (RESOLVE_UNIX if landlock >= UNIX_SOCKETS_SINCE else 0)
    attributes = struct.pack("=QQQ", handled, 0, ABSTRACT_SOCKETS_AND_SIGNALS)
    ruleset = checked(libc.syscall(CREATE_RULESET, attributes, len(attributes), 0), "make a Landlock ruleset")
    beneath_root = struct.pack("=Qi", REFER, os.open("/", os.O_PATH))
    checked(libc.syscall(ADD_RULE, ruleset, 1, beneath_root, 0), "add a Landlock rule")
    checked(libc.syscall(RESTRICT_SELF, ruleset, 0), "apply a Landlock ruleset")


def deny_unix_sockets() -> None:
    """Allow only connected pairs of stream sockets, which take no address. A seccomp filter cannot read one."""
    machine, socket, socketpair = SYSTEM_CALLS[os.uname().machine]
    load, mask, if_equal, if_at_least, answer = 0x20, 0x54, 0x15, 0x35, 0x06
    number, architecture, first_argument, second_argument = 0, 4, 16, 24
    unix, stream, packets, io_uring_setup, x32 = 1, 1, 5, 425, 0x40000000
    program: list[tuple[int, int, str, str]] = [  # each with where to go if it holds, and if not
        (load, architecture, "", ""),
        (if_equal, machine, "", "deny"),
        (load, number, "", ""),
        (if_at_least, x32, "deny", ""),
        (if_equal, io_uring_setup, "deny", ""),  # it makes sockets with no system call
        (if_equal, socketpair, "pair", ""),
        (if_equal, socket, "", "allow"),
        (load, first_argument, "", ""),
        (if_equal, unix, "deny", "allow"),
        (load, second_argument, "", ""),
        (mask, 0xF, "", ""),
        (if_equal, stream, "allow", ""),
        (if_equal, packets, "allow", "deny"),
        (answer, 0x7FFF0000, "", ""),
        (answer, 0x00050000 | errno.EACCES, "", ""),
    ]
    places = {"pair": 9, "allow": 13, "deny": 14}
    code = b"".join(
        struct.pack("=HBBI", operation, *(places[to] - at - 1 if to else 0 for to in jumps), value)
        for at, (operation, value, *jumps) in enumerate(program)
    )
    buffer = ctypes.create_string_buffer(code)
    described = struct.pack("HP", len(program), ctypes.addressof(buffer))
    checked(libc.prctl(SET_SECCOMP, 2, described, 0, 0), "apply a seccomp filter")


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
    checked(libc.prctl(SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or libc.capset(*no_capabilities), "drop capabilities")
    isolate_from_other_processes(grants["landlock"])


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def finish(status: int) -> NoReturn:
    """Kill children until none is left, and exit."""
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
