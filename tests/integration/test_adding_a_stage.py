"""The example in docs/contributing.md: a stage with a gate needs one module, one prompt and the manifest."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A code block whose first line is a comment with its file's path.
FILE = re.compile(r"(?s)```\w+\n\{?# ((?:stages|prompts)/\S+)(?: #\})?\n(.*?)```")
LOAD = """
from prompts.loader import render
from stages.registry import load_pipeline
from stages.toolkit.config.load import parse_config

print(load_pipeline().gate["risk_list"].subject)
print(*parse_config('stop_after = ["risk_list"]').stop_after)
print(render("risk_writer", {"plan": "Double it.", "requests": []}).inputs)
"""


def test_the_documented_stage_loads_with_no_other_edit(tmp_path):
    for package in ("stages", "prompts"):
        shutil.copytree(ROOT / package, tmp_path / package)
    files = dict(FILE.findall((ROOT / "docs/contributing.md").read_text()))
    assert set(files) == {"stages/planning/risk_list.py", "prompts/risk_writer.md", "stages/pipeline.toml"}
    for path, text in files.items():
        with (tmp_path / path).open("a") as file:
            file.write(f"\n{text}")

    loaded = subprocess.run([sys.executable, "-c", LOAD], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert loaded.stdout == "list of risks\nrisk_list\n<plan>\nDouble it.\n</plan>\n", loaded.stderr
