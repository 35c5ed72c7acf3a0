"""Reads a check's output: the errors that it places in the tree's files, or why it could not run."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from stages.toolkit.project.first_error import first_error
from stages.toolkit.project.shell import join

# `a.py:3:1: text`, `a.ts(3,1): text`, `a.py:3 text`
PLACE_FIRST = re.compile(r"\s*(?P<path>[^\s:(][^:(]*)(?::(?P<line>\d+)(?::\d+)*:?|\((?P<row>\d+),\d+\):|:)(?P<text>.*)")
# `--> a.rs:3:1` or `,-[a.js:3:1]`, under the line that says what is wrong
PLACE_BELOW = re.compile(r"\s*(?:-->|[,╭]\S*?\[) ?(?P<path>[^:]+):(?P<line>\d+)")
# `  3:1  error  text`, in a list under the file's name
PLACE_IN_LIST = re.compile(r"\s+(?:\S\s+)?(?P<line>\d+):\d+\s+(?P<text>.*)")
MENTION = re.compile(r"(?P<path>[\w@./-]+\w)(?::(?P<line>\d+))?")
ADVICE = re.compile(r"(?i)\W*(note|hint|help|info|information|warning)\b")
RUNS_OR_CRASHES = re.compile(r"\s*(File \"|at |\+ |\$ |> )")  # A stack trace, or a command that is echoed.
FROM_PRE_COMMIT = re.compile(
    r".*\.{3}(\(.*\))?(Failed|Passed|Skipped)$|- (hook id|exit code|files were)|\[INFO\]|An unexpected error has"
)
MAX_CONTEXT_LINES = 8
MAX_LINE = 500


@dataclass(frozen=True)
class Diagnostic:
    """One thing that a tool says about one file."""

    path: str
    line: int | None
    text: str
    context: str = ""  # What it printed underneath, such as the line of code.

    @property
    def is_advice(self) -> bool:
        return bool(ADVICE.match(self.text))

    @property
    def wording(self) -> str:
        """The text without what changes when code moves: positions, lengths and counts."""
        return " ".join(re.sub(r"\b\d+", "", self.text.replace(self.path, "")).split())


def read_diagnostics(output: str, paths: Collection[str], folder: str = "") -> list[Diagnostic]:
    """`paths` are the tree's files, and `folder` is where the command ran."""
    lines = [line[:MAX_LINE].rstrip() for line in output.splitlines()]
    found = list(_placed(lines, _Tree(paths, folder)))
    ends = [*(number for number, _ in found[1:]), len(lines)]
    return [
        Diagnostic(each.path, each.line, each.text, _context(lines[number + 1 : end]))
        for (number, each), end in zip(found, ends, strict=False)
    ]


@dataclass(frozen=True)
class _Tree:
    paths: Collection[str]
    folder: str

    def find(self, name: str) -> str | None:
        candidates = (join(self.folder, name.strip()), join("", name.strip()))
        return next((path for path in candidates if path in self.paths), None)


def _placed(lines: list[str], tree: _Tree) -> Iterator[tuple[int, Diagnostic]]:
    listed = None  # The file whose name heads the current list.
    heading = ""  # The last line that could say what is wrong, for a place that follows it.
    for number, line in enumerate(lines):
        following = lines[number + 1] if number + 1 < len(lines) else ""
        if (below := PLACE_BELOW.match(line)) and (path := tree.find(below["path"])):
            yield number, Diagnostic(path, int(below["line"]), heading)
        elif listed and (item := PLACE_IN_LIST.match(line)):
            yield number, Diagnostic(listed, int(item["line"]), " ".join(item["text"].split()))
        elif (first := PLACE_FIRST.match(line)) and (path := tree.find(first["path"])):
            row = first["line"] or first["row"]
            if first["text"].strip() or not PLACE_IN_LIST.match(following):
                yield number, Diagnostic(path, int(row) if row else None, first["text"].strip(" -") or line.strip())
            listed = path
        elif path := tree.find(line):
            listed = path
            if not following.startswith(" "):
                yield number, Diagnostic(path, None, "this file is listed")
        elif not PLACE_BELOW.match(following) and (mentioned := _mention(line, tree)):
            yield number, mentioned
        heading = line.strip() or heading


def _mention(line: str, tree: _Tree) -> Diagnostic | None:
    """A sentence that names a file, such as `would reformat a.py`. Indented lines and diffs only quote code."""
    if line.startswith((" ", "\t", "+", "-")) or re.match(r"\d+ +[|│]", line) or RUNS_OR_CRASHES.match(line):
        return None
    for match in MENTION.finditer(line):
        if re.search(r"[./]", match["path"]) and (path := tree.find(match["path"])):
            return Diagnostic(path, int(match["line"]) if match["line"] else None, line)
    return None


def _context(lines: list[str]) -> str:
    kept = []
    for line in lines[:MAX_CONTEXT_LINES]:
        if not re.match(r"[\s\d+@-]", line):
            break
        kept.append(line)
    return "\n".join(kept)


def read_sarif(output: str, paths: Collection[str]) -> list[Diagnostic] | None:
    """The results of a SARIF log that concern these paths, or None if the output is no such log."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        log, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
        found = []
        for result in (result for run in log["runs"] for result in run["results"]):
            for place in (location["physicalLocation"] for location in result.get("locations", [])[:1]):
                parts = unquote(place["artifactLocation"]["uri"]).split("/")
                endings = ("/".join(parts[start:]) for start in range(len(parts)))
                if path := next((ending for ending in endings if ending in paths), None):
                    line = place.get("region", {}).get("startLine")
                    text = f"{result.get('ruleId', '')} {result['message'].get('text', '')}".strip()
                    found.append(Diagnostic(path, int(line) if line else None, text))
        return found
    return None


def why_it_failed(output: str) -> str:
    """The line that best says why a check's command failed, leaving out what pre-commit adds."""
    return first_error("\n".join(line for line in output.splitlines() if not FROM_PRE_COMMIT.match(line)))
