"""scripts/try-install goes further: it installs the wheel, and plays the demo with it."""

import subprocess
import sys
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[3]
PACKAGES = ("bot", "handlers", "stages", "prompts")


def test_the_wheel_holds_every_file_of_the_packages():
    """A pattern in .gitignore is enough to leave one out."""
    found = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    wanted = {path.relative_to(ROOT) for path in found if "__pycache__" not in path.parts and path.name[0] != "."}
    included = {Path(file.distribution_path) for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert {Path("bot/app.yml"), Path("stages/pipeline.toml")} <= wanted
    assert wanted - included == set()


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bot", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported and imported & {"pydantic", "httpx", "redis", "git", "pygit2"} == set()
