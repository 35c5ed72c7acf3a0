"""A pointer: the few lines that git holds in place of a file that Git LFS stores."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*"
)


class Pointer(NamedTuple):
    size: int
    oid: str

    @classmethod
    def parse(cls, content: bytes) -> "Pointer | None":
        found = _POINTER.fullmatch(content)
        return cls(int(found[2]), found[1].decode()) if found else None

    @classmethod
    def to(cls, path: Path) -> "Pointer":
        with path.open("rb") as file:
            return cls(path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())

    @property
    def text(self) -> bytes:
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{self.oid}\nsize {self.size}\n".encode()

    @property
    def name(self) -> str:
        return f"{self.oid}-{self.size}"

    @classmethod
    def named(cls, name: str) -> "Pointer":
        oid, size = name.split("-")
        return cls(int(size), oid)
