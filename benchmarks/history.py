"""Real commits, replayed through the checks that need no test run, with what would stop each.

    python -m benchmarks.history FOLDER

FOLDER holds clones, which are only read. `scripts/bench history` takes it from ARCUS_BENCH_HISTORY.

The commits are chosen by a fixed rule. A commit counts if it has one parent and touches code or tests. Each clone
gives its newest such commit, in the order of the clones' names, then its second newest, and so on.

With no test run, every new test is taken to have run and every function to be fully covered.
"""

import argparse
import asyncio
import os
import re
import subprocess
from dataclasses import dataclass
from difflib import unified_diff
from itertools import zip_longest
from pathlib import Path

from benchmarks import Figures
from stages.toolkit.config.schema import VerifyTable
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.paths import TestSide
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.complexity import Complexity
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.secrets import scan_commits
from stages.toolkit.verify.weakening.check import WeakeningCheck

COMMITS = 100
SEARCHED_COMMITS = 600  # In each clone.
SHOWN_PROBLEMS = 5
SHOWN_LINES = 10
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|c|cc|cpp|h|hpp|java|kt)$")
DEFAULTS = VerifyTable()
TEST_SIDE = TestSide(DEFAULTS)


@dataclass(frozen=True)
class RealCommit:
    clone: Path
    oid: str
    parent: str
    subject: str


def commits_of(clone: Path) -> list[RealCommit]:
    """The clone's commits that have one parent and touch code or tests, newest first."""
    log = ["git", "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%H %P%n%s", f"-{SEARCHED_COMMITS}"]
    listing = subprocess.run(log, cwd=clone, check=True, capture_output=True, text=True, errors="replace").stdout
    commits = []
    for entry in listing.split("\0")[1:]:
        oids, subject, *paths = entry.split("\n")
        oid, *parents = oids.split()
        if parents and any(CODE.search(path) or TEST_SIDE.holds(path) for path in paths if path):
            commits.append(RealCommit(clone, oid, parents[0], subject))
    return commits


def choose_commits(folder: Path, count: int, skip: int = 0) -> list[RealCommit]:
    clones = sorted(git_folder.parent for git_folder in folder.glob("*/.git"))
    if not clones:
        raise SystemExit(f"{folder} holds no clones. Clone some repositories into it.")
    rounds = zip_longest(*map(commits_of, clones))
    return [commit for commits in rounds for commit in commits if commit][skip : skip + count]


async def what_stops(commit: RealCommit) -> list[Problem]:
    repository = Repository(commit.clone.resolve() / ".git")
    change = await Change.between(repository, commit.parent, commit.oid, TEST_SIDE.holds)
    weakening = await WeakeningCheck.of(repository, change, Comparison(change))
    problems = [
        *weakening.problems_in_files(),
        *weakening.problems_after_runs(ran=lambda _: True, collected=set()),
        *(await scan_commits(repository, commit.parent, commit.oid)).problems,
        *Complexity.of(change, DEFAULTS.crap_threshold).problems(now=None, before=None),
    ]
    return [problem for problem in dict.fromkeys(problems) if problem.blocking]


def show(commit: RealCommit, problems: list[Problem], with_diffs: bool) -> None:
    print(f"{commit.clone.name} {commit.oid[:10]} {commit.subject}")
    for problem in problems[:SHOWN_PROBLEMS]:
        print(f"  {problem}")
        if with_diffs:
            before, after = (problem.before or "").splitlines(), (problem.after or "").splitlines()
            for line in list(unified_diff(before, after, n=0, lineterm=""))[3 : 3 + SHOWN_LINES]:
                print(f"      {line[:160]}")
    if len(problems) > SHOWN_PROBLEMS:
        print(f"  and {len(problems) - SHOWN_PROBLEMS} more")


async def replay(commits: list[RealCommit], with_diffs: bool = False) -> Figures:
    """List each commit that would be stopped. Whether a finding is true is for the reader to judge."""
    stopped = findings = 0
    for commit in commits:
        if problems := await what_stops(commit):
            stopped += 1
            findings += len(problems)
            show(commit, problems, with_diffs)
    return {"replayed_commits": len(commits), "stopped_commits": stopped, "findings": findings}


async def measure() -> Figures:
    folder = os.environ.get("ARCUS_BENCH_HISTORY")
    if not folder:
        raise ValueError("Set ARCUS_BENCH_HISTORY to a folder of clones.")
    return await replay(choose_commits(Path(folder), COMMITS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--commits", type=int, default=COMMITS, metavar="N", help="how many commits to replay")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="pass over the first N, for a fresh sample")
    parser.add_argument("--diffs", action="store_true", help="show the lines that each finding is about")
    given = parser.parse_args()
    figures = asyncio.run(replay(choose_commits(given.folder, given.commits, given.skip), given.diffs))
    print(", ".join(f"{name}: {figure}" for name, figure in figures.items()))


if __name__ == "__main__":
    main()
