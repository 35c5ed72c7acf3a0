"""The Action's decision, run by bash with a stand-in for GitHub's command line."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.integration.verify.test_run_all import needs

ROOT = Path(__file__).parents[3]
GH = """#!/bin/sh
case "$*" in
  */maintainer/permission*) echo write ;;
  *) echo read ;;
esac
"""


@pytest.mark.parametrize(
    "author, kind, labeller, advises",
    [
        ("outsider", "User", "", True),
        ("agent[bot]", "Bot", "", False),  # The label is left over from before a push.
        ("Robot", "User", "", False),
        ("agent[bot]", "Bot", "maintainer", True),
        ("agent[bot]", "Bot", "triager", False),
        ("agent[bot]", "Bot", "agent[bot]", False),
    ],
)
def test_a_bot_needs_a_writers_label(tmp_path, author, kind, labeller, advises):
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"]
    env = {"AUTHOR": author, "AUTHOR_TYPE": kind, "BOTS": "robot other", "LABELLER": labeller}
    env |= {"LABELLED": "true", "GITHUB_OUTPUT": str(tmp_path / "output")}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], env=env | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}, check=True
    )
    assert (tmp_path / "output").read_text() == f"advise={str(advises).lower()}\n"


@needs("actionlint")
def test_the_documented_workflow_passes_actionlint(tmp_path):
    [workflow] = [t.content for t in MarkdownIt().parse((ROOT / "docs/verify.md").read_text()) if t.info == "yaml"]
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows/arcus.yml").write_text(workflow.replace("OWNER/arcus@main", "./"))
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
