"""Commits and changed files, and how git's listings of them are read."""

from dataclasses import dataclass
from typing import Literal

from stages.toolkit.git.process import GitOutput

ChangeStatus = Literal["added", "modified", "deleted", "renamed"]
_STATUSES: dict[str, ChangeStatus] = {"A": "added", "M": "modified", "T": "modified", "D": "deleted", "R": "renamed"}
LOG_FORMAT = "%H%n%an%n%s%n%b"


@dataclass(frozen=True)
class FileChange:
    path: str
    status: ChangeStatus
    old_path: str | None = None  # of a renamed file


@dataclass(frozen=True)
class LoggedCommit:
    sha: str
    subject: str
    body: str
    author_name: str


def parse_changes(output: GitOutput) -> list[FileChange]:
    """Read the output of `git diff-tree -z --name-status`."""
    fields = iter(output.fields)
    changes = []
    for status in fields:
        old_path = next(fields) if status.startswith("R") else None
        changes.append(FileChange(next(fields), _STATUSES[status[0]], old_path))
    return changes


def parse_log(output: GitOutput) -> list[LoggedCommit]:
    """Read the output of `git log -z` in `LOG_FORMAT`."""
    commits = []
    for record in output.stdout.split(b"\0")[:-1]:
        sha, author, subject, body = record.decode(errors="replace").split("\n", 3)
        commits.append(LoggedCommit(sha, subject, body.strip(), author))
    return commits
