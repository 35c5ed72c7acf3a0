"""Recognise a change that touches only documentation."""

from collections.abc import Collection
from pathlib import PurePosixPath

from stages.toolkit.verify.change import PROSE_SUFFIXES


def only_docs(paths: Collection[str]) -> bool:
    return bool(paths) and all(PurePosixPath(path).suffix.lower() in PROSE_SUFFIXES for path in paths)
