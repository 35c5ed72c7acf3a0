"""services.py SERVICES COMMAND...: starts each service, waits until it is ready, and execs COMMAND.

A service is ready when its command exits with 0, or when it stays in the foreground and listens on a TCP port.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

PATIENCE_SECONDS = 60
SETTLE_SECONDS = 0.3  # Servers open their port a moment before they accept work.
LISTENING = "0A"


def listens(session: int) -> bool:
    """Whether any process of this session listens on a TCP port."""
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    sockets = {f"socket:[{row[9]}]" for row in rows if row[3] == LISTENING}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(process.name)) != session:
                continue
            if sockets & {str(descriptor.readlink()) for descriptor in process.glob("fd/*")}:
                return True
    return False


def wait_for(service: "subprocess.Popen[bytes]") -> str | None:
    """Wait until the service is ready. Returns what went wrong, if anything."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while service.poll() is None:
        if listens(service.pid):
            time.sleep(SETTLE_SECONDS)
            return None
        if time.monotonic() > deadline:
            return f"neither ended nor opened a port in {PATIENCE_SECONDS} s"
        time.sleep(0.02)
    return f"exited with {service.returncode}" if service.returncode else None


def main() -> None:
    for script in json.loads(sys.argv[1]):
        with tempfile.TemporaryFile() as log:
            service = subprocess.Popen(
                [sys.argv[2], "-c", script], stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
            if problem := wait_for(service):
                log.seek(0)
                said = log.read().decode(errors="replace")
                sys.exit(f"{said}\nThe service `{script}` {problem}. Fix it under [commands] services.")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a command would inherit that.
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
