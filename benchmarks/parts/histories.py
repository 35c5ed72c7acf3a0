"""Repositories of a given size to measure on: the operator's own, or generated ones."""

import os
import random
import subprocess
from collections.abc import Mapping
from pathlib import Path

WORDS = ("order", "price", "total", "entry", "month", "report", "client", "stock", "route", "batch", "queue", "label")


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    identity = ("-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com")
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, env=env, input=stdin, capture_output=True, check=True).stdout.decode()


def commit(folder: Path, files: Mapping[str, str], parent: str = "") -> None:
    """Moves `main` to a commit that adds these files."""
    rows = [b"commit refs/heads/main\ncommitter maintainer <maintainer@example.com> now\ndata 9\nAdd files\n"]
    rows += [f"from {parent}\n".encode()] if parent else []
    for path, text in files.items():
        rows.append(b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text.encode()), text.encode()))
    git(folder, "fast-import", "--quiet", "--force", "--date-format=now", stdin=b"".join(rows))


def generated(count: int) -> dict[str, str]:
    """Python modules of about 1.5 kB, twenty to a folder."""
    chance = random.Random(count)

    def module() -> str:
        names = (chance.sample(WORDS, 3) for _ in range(16))
        return "\n\n".join(
            f"def {a}_{b}_{n}({c}):\n    return {c}.{b} * {chance.randrange(10**6)} + len({c}.{a}s)\n"
            for n, (a, b, c) in enumerate(names)
        )

    return {f"src/area{n // 1000}/part{n // 20}/{WORDS[n % len(WORDS)]}{n}.py": module() for n in range(count)}
