"""`arcus verify --base HEAD^ --proof`, with no configuration and no model, on 30 popular repositories.

parts/popular.toml lists them, each with a commit that changes both code and tests. They are cloned from GitHub, unless
the folder that ARCUS_BENCH_POPULAR names holds a clone under the repository's name. A repository works if its tests
run, at least 90% of those that are not skipped pass, and the verdict is about the change (exit code 0 or 1).
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from benchmarks import Figures
from benchmarks.parts.histories import git

POPULAR = Path(__file__).parent / "parts/popular.toml"
LEAST_PASSING = 0.9


def works(report: dict[str, Any]) -> bool:
    counts = (report["suite"] or {}).get("counts", {})
    ran = sum(count for status, count in counts.items() if status != "skipped")
    undecided = any(result["verdict"] == "escalate" for result in report["results"])
    return ran > 0 and counts.get("passed", 0) >= LEAST_PASSING * ran and not undecided


def verify(name: str, commit: str, folder: Path) -> dict[str, Any]:
    source = f"https://github.com/{name}"
    if clones := os.environ.get("ARCUS_BENCH_POPULAR"):
        clone = Path(clones, name.partition("/")[2])
        source = str(clone) if clone.exists() else source
    git(folder, "clone", "--no-checkout", source, "checkout")
    git(folder / "checkout", "checkout", commit)
    command = [sys.executable, "-m", "bot", "verify", "--base", "HEAD^", "--proof", "--json"]
    env = {**os.environ, "ARCUS_DATA_DIR": str(folder / "data")}
    finished = subprocess.run(command, cwd=folder / "checkout", env=env, capture_output=True, check=False)
    return json.loads(finished.stdout or '{"suite": null, "results": [], "proofs": []}')


def measure() -> Figures:
    reports = []
    for name, commit in tomllib.loads(POPULAR.read_text()).items():
        with tempfile.TemporaryDirectory() as folder:
            reports.append(verify(name, commit, Path(folder)))
        print(f"{name}: {'works' if works(reports[-1]) else 'does not work'}", file=sys.stderr)
    return {
        "popular_repositories_working": sum(map(works, reports)),
        "popular_repositories_proved": sum(bool(report["proofs"]) for report in reports),
    }
