"""The agent programs that Arcus can run in place of its own loop, and finding one on this machine."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ProgramKind:
    title: str
    command: str
    package: str  # on npm
    protocol: str


CLAUDE_CODE = ProgramKind("Claude Code", "claude", "@anthropic-ai/claude-code", "anthropic")
CODEX = ProgramKind("Codex", "codex", "@openai/codex", "openai")
KINDS = {"claude-code": CLAUDE_CODE, "codex": CODEX}


def kind_named(name: str) -> ProgramKind | None:
    """Find a program by its name or its command, in any letter case and with or without the hyphen."""
    for key, kind in KINDS.items():
        if normalized_name(name) in (normalized_name(key), kind.command):
            return kind
    return None


def normalized_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@dataclass(frozen=True)
class Program:
    """An agent program that is installed on this machine."""

    kind: ProgramKind
    path: Path

    @classmethod
    def find(cls, kind: ProgramKind, search_path: str) -> "Program | None":
        found = shutil.which(kind.command, path=search_path)
        return cls(kind, Path(found).resolve()) if found else None

    @property
    def installation(self) -> Path:
        """The path that the sandbox must be able to read. For a lone file it is not the folder, which may be a home."""
        if packages := [folder for folder in self.path.parents if folder.name == "node_modules"]:
            return packages[-1]  # the program proper is in a package of its own
        bundle = self.path.parent.parent
        return bundle if (bundle / "codex-package.json").is_file() else self.path
