"""The agent programs that Arcus can run in place of its own loop, and finding one on this machine."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Kind:
    title: str
    command: str
    package: str  # on npm
    protocol: str


CLAUDE_CODE = Kind("Claude Code", "claude", "@anthropic-ai/claude-code", "anthropic")
CODEX = Kind("Codex", "codex", "@openai/codex", "openai")
KINDS = {"claude-code": CLAUDE_CODE, "codex": CODEX}


def kind_named(name: str) -> Kind | None:
    """In any letter case, with or without the hyphen, or by its command."""
    return next((kind for key, kind in KINDS.items() if letters(name) in (letters(key), kind.command)), None)


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@dataclass(frozen=True)
class Program:
    kind: Kind
    path: Path

    @classmethod
    def find(cls, kind: Kind, search_path: str) -> "Program | None":
        found = shutil.which(kind.command, path=search_path)
        return cls(kind, Path(found).resolve()) if found else None

    @property
    def installation(self) -> Path:
        """What the sandbox must be able to read. Never the folder around a lone file, which may be a home."""
        if packages := [folder for folder in self.path.parents if folder.name == "node_modules"]:
            return packages[-1]  # the program proper is in a package of its own
        bundle = self.path.parent.parent
        return bundle if (bundle / "codex-package.json").is_file() else self.path
