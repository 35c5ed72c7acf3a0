"""Three-way merges of trees, from a merge base that the caller names."""

import re
from dataclasses import dataclass
from pathlib import Path

from stages.toolkit.git.objects import Objects
from stages.toolkit.git.process import git

# Conflict markers name the commits that are merged. With a fixed time, the same merge always gives the same tree.
_FIXED_TIME = 946_684_800


@dataclass(frozen=True)
class MergeResult:
    tree: str  # Files that conflict hold conflict markers.
    conflicts: list[str]
    markers: re.Pattern[str]  # Matches this merge's markers, and none that a file held before.
    is_clean: bool


def merge_trees(git_dir: Path, objects: Objects, base: str, ours: str, theirs: str) -> MergeResult:
    """Combine the changes from `base` to `ours` and from `base` to `theirs`. It blocks."""

    def commit(rev: str, *parents: str) -> str:
        return objects.commit(rev, parents, ".\n", "Arcus", "arcus@localhost", _FIXED_TIME)

    # Before 2.40, merge-tree cannot be told the merge base, so it is given a history that has only that one.
    start = commit(base)
    left, right = commit(ours, start), commit(theirs, start)
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    output = git(git_dir, "merge-tree", *options, left, right, accept=(0, 1))
    tree, *paths = output.fields
    markers = re.compile(f"<{{7,}} {left}|>{{7,}} {right}")
    return MergeResult(tree, [path for path in paths if path], markers, is_clean=output.status == 0)
