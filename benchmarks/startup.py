"""How soon `arcus --help` answers, beside a Python that does nothing."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks import Figures

ROUNDS = 15


def measure() -> Figures:
    commands = {"help": [str(Path(sys.executable).with_name("arcus")), "--help"], "python": [sys.executable, "-c", ""]}
    rounds = [{name: _timed(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    return {
        "help_seconds": median(each["help"][0] for each in rounds),
        "help_cpu_seconds": median(each["help"][1] for each in rounds),
        "help_vs_bare_python": median(each["help"][0] / each["python"][0] for each in rounds),
    }


def _timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    started, used = time.perf_counter(), _children_cpu()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started, _children_cpu() - used


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
