import subprocess
import sys
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import pytest

from benchmarks.parts.recording import Command, Recording
from benchmarks.parts.rows import Row, with_rows
from benchmarks.story import critical_path_seconds, serial_seconds
from stages.framework.engine.checkpoint import Checkpoint, Step

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in ROOT.glob("benchmarks/[!_]*.py"))


def test_every_benchmark_loads():
    assert [name for name in NAMES if not hasattr(import_module(f"benchmarks.{name}"), "measure")] == []


def test_an_unknown_benchmark_is_refused_with_the_known_ones():
    ran = subprocess.run([sys.executable, "-m", "benchmarks", "nope"], cwd=ROOT, capture_output=True, text=True)

    assert ran.returncode == 2
    assert f"no benchmark nope. Choose from {', '.join(NAMES)}." in ran.stderr


def test_the_critical_path_counts_only_what_must_follow_and_the_serial_time_counts_all():
    needs = {"plan": [], "task_1": ["plan"], "task_2": ["plan"], "join_1": ["task_1", "task_2"]}
    steps = {name: Step(id=name, stage=name, needs=before) for name, before in needs.items()}
    run = Checkpoint(
        repository_id=1, number=1, title="", route="", started_by="", started_at=datetime.now(UTC), steps=steps
    )
    calls = ["plan/planner", *["task_1/builder"] * 2, "task_1/simplifier", "task_1/spec_checker", "task_2/builder"]
    commands = [
        Command("task_1", after_requests=2, runs_tests=True, seconds=0.1),
        Command("task_1", after_requests=3, runs_tests=True, seconds=0.3),
        Command("task_1", after_requests=3, runs_tests=True, seconds=0.2),
        Command("task_2", after_requests=6, runs_tests=True, seconds=1),
        Command("join_1", after_requests=6, runs_tests=False, seconds=10),
    ]
    recording = Recording(run, [f"1/{call}/1" for call in calls], commands)

    assert critical_path_seconds(recording) == pytest.approx(4 * 2 + 0.1 + 0.3)
    assert serial_seconds(recording) == pytest.approx(6 * 2 + 11.6)


def test_recording_rewrites_the_measured_rows_and_their_verdicts_alone():
    page = "`github_writes` in prose\n| `github_writes` | Writes | 1 | one run | met |\n| `a` | A | 1 | one run |\n"
    rows = {"github_writes": Row.of("github_writes", [31, 29, 1200], busy=True), "a": Row.of("a", [0.12345], False)}

    assert with_rows(f"{page}| `b` | B | 2 | one run |\n", rows).splitlines() == [
        "`github_writes` in prose",
        "| `github_writes` | Writes | 31 | 29 to 1,200 in 3 runs, busy machine | at most 30: missed |",
        "| `a` | A | 0.123 | one run |",
        "| `b` | B | 2 | one run |",
    ]
