"""`arcus verify --proof`, with the base cached, against one plain run of a suite that computes for 20 s or more."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import Figures

SUITE_SECONDS = 21
TESTS = 100
PYPROJECT = """\
[project]
name = "sums"
version = "1.0"

[dependency-groups]
dev = ["pytest"]

[tool.pytest.ini_options]
pythonpath = ["."]
"""
PRODUCT = "def squares(count):\n    return sum(n * n for n in range(count))\n"
SUITE = """\
import pytest

import sums


@pytest.mark.parametrize("count", range({size}, {size} + {tests}))
def test_squares(count):
    assert sums.squares(count) == (count - 1) * count * (2 * count - 1) // 6
"""


def timed(folder: Path, *command: str) -> float:
    env = {**os.environ, "ARCUS_DATA_DIR": str(folder.parent / "data")}
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def size_for(seconds: float) -> int:
    """How many squares this machine adds up in that time, at its fastest."""
    sample, fastest = 500_000, float("inf")
    for _ in range(10):
        started = time.process_time()
        sum(n * n for n in range(sample))
        fastest = min(fastest, time.process_time() - started)
    return int(sample * seconds / fastest)


def measure() -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "sums"
        (folder / "tests").mkdir(parents=True)
        suite = SUITE.format(size=size_for(SUITE_SECONDS / TESTS), tests=TESTS)
        for path, text in {"pyproject.toml": PYPROJECT, "sums.py": PRODUCT, "tests/test_sums.py": suite}.items():
            (folder / path).write_text(text)
        git = ("git", "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com")
        for arguments in (("init", "-b", "main"), ("add", "-A"), ("commit", "-m", "Start")):
            timed(folder, *git, *arguments)
        verify = (sys.executable, "-m", "bot", "verify")
        timed(folder, *verify)  # Sets up the base, and caches its results.

        # The costly case: code and tests both change, so the base's tests must run on the new code too.
        (folder / "sums.py").write_text(f"{PRODUCT}\n\ndef cube(n):\n    return n**3\n")
        (folder / "tests/test_sums.py").write_text(f"{suite}\n\ndef test_cube():\n    assert sums.cube(2) == 8\n")
        plain = timed(folder, sys.executable, "-m", "pytest", "-q")
        verified = timed(folder, *verify, "--proof")
    return {"verify_vs_suite": verified / plain, "suite_seconds": plain, "verify_seconds": verified}
