"""Format a diff for reviewers: with line numbers, and split into pages instead of cut short."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pathspec import GitIgnoreSpec
from unidiff.patch import PatchSet

from stages.toolkit.git.repository import Repository

PAGE_CHARACTERS = 100_000
LONGEST_LINE = 5_000  # a longer one marks a minified or generated file
_NOT_FOR_READING = [
    *("*.lock", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum"),
    *("*.min.js", "*.min.css", "*.map", "*_pb2.py", "*.pb.go"),
]


@dataclass(frozen=True)
class PagedDiff:
    pages: list[str]
    hunks: dict[str, list[range]]  # by path, the new file's lines that the diff shows
    unread: list[str]  # the changed files that are left out

    def shows(self, path: str, start: int, end: int) -> bool:
        """Whether the diff shows any of these lines."""
        hunks = self.hunks.get(path)
        return hunks is not None and (not hunks or any(start < hunk.stop and end >= hunk.start for hunk in hunks))


async def paged_diff(repository: Repository, old: str, new: str, trusted: str) -> PagedDiff:
    """Return the diff, without generated files.

    `.gitattributes` is read from `trusted`, so that a change cannot mark itself as generated.
    """
    attributes = await repository.read_text(trusted, ".gitattributes") or ""
    generated = re.findall(r"(?m)^\s*([^\s#]\S*)\s.*(?<![-!])linguist-generated(?!=false)", attributes)
    left_out = GitIgnoreSpec.from_lines(_NOT_FOR_READING + generated)
    # git lists a diff's files in the order of `changes`, whose names need no unquoting.
    changes = await repository.changes(old, new)
    patches = _patches(await repository.diff(old, new))
    pages, hunks, unread = [""], {}, []
    for change, patch in zip(changes, patches, strict=True):
        lines = list(_numbered(patch))
        if left_out.match_file(change.path) or any(len(line) > LONGEST_LINE for line in lines):
            unread.append(change.path)
            continue
        all_hunks = [hunk for file in patch for hunk in file if hunk.target_length]
        hunks[change.path] = [range(hunk.target_start, hunk.target_start + hunk.target_length) for hunk in all_hunks]
        source = f" from {change.old_path}" if change.old_path else ""
        _fill(pages, f"\n=== {change.path} ({change.status}{source})\n", lines)
    return PagedDiff([page for page in pages if page], hunks, unread)


def _patches(diff: str) -> list[PatchSet]:
    by_header: dict[str, str] = {}
    for part in re.split(r"(?m)^(?=diff --git )", diff)[1:]:  # a file whose type changed has two parts
        header, _, rest = part.partition("\n")
        hunks = rest[found.start() :] if (found := re.search(r"(?m)^@@ ", rest)) else ""
        by_header[header] = by_header.get(header, "") + (f"--- a\n+++ b\n{hunks}" if hunks else "")
    return [PatchSet([f"{line}\n" for line in text.split("\n")[:-1]]) for text in by_header.values()]


def _numbered(patch: PatchSet) -> Iterator[str]:
    for hunk in (hunk for file in patch for hunk in file):
        yield f"@@ {hunk.section_header}".rstrip()
        yield from (f"{line.target_line_no or ''}{line.line_type}{line.value.rstrip()}" for line in hunk)


def _fill(pages: list[str], heading: str, lines: list[str]) -> None:
    """Append one file's lines to the pages, starting new pages as needed."""
    size = len(heading) + sum(len(line) + 1 for line in lines)
    if pages[-1] and len(pages[-1]) + size > PAGE_CHARACTERS:
        pages.append("")
    parts, used = [heading], len(pages[-1])
    for line in lines:
        if used + len(line) > PAGE_CHARACTERS:
            pages[-1] += "".join(parts)
            pages.append("")
            parts, used = [heading], 0
        parts.append(f"{line}\n")
        used += len(line) + 1
    pages[-1] += "".join(parts)
