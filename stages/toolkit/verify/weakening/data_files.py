"""Edits to the expectations that live outside a test's code: snapshots, data files and doctests."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import unified_diff

from stages.toolkit.project.languages.python.doctests import in_text
from stages.toolkit.project.paths import MANIFEST
from stages.toolkit.verify.change import PROSE_SUFFIXES, Change, FileVersion
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening.code_lines import pieces_of
from stages.toolkit.verify.weakening.tool_settings import holds_settings

MAX_SHOWN_LINES = 2000
_ABOUT_THE_FOLDER = re.compile(r"(?i)readme(\.\w+)?|license\w*(\.\w+)?|\.git\w+|py\.typed|contributing\.md")
_REQUIREMENTS_SOURCE = re.compile(r"[\w-]*requirements[\w-]*\.in")  # What pip-compile reads.


def changed_data(change: Change) -> Iterator[Problem]:
    """Test files with no grammar that lost or changed something. If an addition breaks a test, the runs show it."""
    for file in change.files:
        old, new = file.old, file.new
        if not old or not _is_test_data(old):
            continue
        if new is None:
            has_moved = any(other.test_side and other.content == old.content for other in change.new)
            if old.content and not has_moved:
                message = "this file, which tests rely on, was removed"
                yield Problem(message=message, path=old.path, before=old.text, needs_consent=True)
        elif not _holds_all_of(old, new):
            before, after = _differing_lines(old, new)
            message = "this file, which tests rely on, was edited"
            yield Problem(message=message, path=new.path, before=before, after=after, needs_consent=True)


def _is_test_data(version: FileVersion) -> bool:
    if not version.test_side or version.source or _ABOUT_THE_FOLDER.fullmatch(version.name):
        return False
    lists_dependencies = MANIFEST.search(version.path) or _REQUIREMENTS_SOURCE.fullmatch(version.name)
    return not lists_dependencies and not holds_settings(version.path)


def _holds_all_of(old: FileVersion, new: FileVersion) -> bool:
    if not old.text:
        return not old.content or old.content == new.content
    if old.suffix == ".json":
        try:
            return _contains(json.loads(old.text), json.loads(new.text))
        except (ValueError, RecursionError):
            pass  # A test's data may be broken on purpose.
    remaining = iter(pieces_of(new))  # `in` consumes it, so the old pieces must come in their order.
    return all(piece in remaining for piece in pieces_of(old))


def _contains(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _contains(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        before, after = (Counter(json.dumps(row, sort_keys=True) for row in rows) for rows in (old, new))
        return not before - after
    return old == new


def _differing_lines(old: FileVersion, new: FileVersion) -> tuple[str, str]:
    lines = list(unified_diff(old.lines[:MAX_SHOWN_LINES], new.lines[:MAX_SHOWN_LINES], n=1, lineterm=""))[2:]
    before, after = ("\n".join(line[1:] for line in lines if line[0] in f" {sign}") for sign in "-+")
    return before, after


def changed_doctests(change: Change, runs_doctests: Callable[[FileVersion], bool]) -> Iterator[Problem]:
    remaining = Counter(key for version in change.new for key, _ in doctests_in(version))
    for file in change.files:
        if file.old is None or not runs_doctests(file.old):
            continue
        examples = doctests_in(file.old)
        lost = Counter(key for key, _ in examples) - remaining
        if lost:
            known = {key for key, _ in examples}
            yield Problem(
                message="a doctest was edited or removed",
                path=(file.new or file.old).path,
                before="\n".join(text for key, text in examples if key in lost),
                after="\n".join(text for key, text in doctests_in(file.new) if key not in known) if file.new else None,
                needs_consent=True,
            )


def doctests_in(version: FileVersion) -> list[tuple[str, str]]:
    """Each example in the file, twice: without layout for comparing, and as written for showing."""
    if version.source and (examples := version.source.syntax.doc_examples):
        return examples.find(version.source.root)
    return list(in_text(version.text)) if version.suffix in (*PROSE_SUFFIXES, ".txt") else []
