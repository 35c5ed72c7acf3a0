"""Runs a command once no other is running, and notes how long it took: stopwatch.py LOG LABEL COMMAND..."""

import fcntl
import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    path, label, *command = sys.argv[1:]
    with Path(path).open("a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        started = time.perf_counter()
        status = os.spawnv(os.P_WAIT, command[0], command)
        print(label, time.perf_counter() - started, file=log)
    sys.exit(status)
