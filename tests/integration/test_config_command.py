import subprocess
import sys

import pytest

from stages.toolkit.config.load import parse_config
from stages.toolkit.config.schema import CONFIG_PATH


def config(folder, *arguments):
    command = [sys.executable, "-m", "bot", "config", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_it_prints_the_checkouts_file_with_the_defaults_as_a_file_that_reads_back(tmp_path):
    for folder in (".git", ".github", "src"):
        (tmp_path / folder).mkdir()
    assert "these are the defaults" in config(tmp_path).stdout
    (tmp_path / CONFIG_PATH).write_bytes(b'\xef\xbb\xbfMode = "AFK"\r\n[[rules]]\r\nforbid = "print"\r\n')
    done = config(tmp_path / "src")
    shown = parse_config(done.stdout)
    assert (done.returncode, shown.mode, shown.rigor, shown.rules[0].forbid) == (0, "afk", "full", "print")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "mine.toml cannot be read"),
        ('\nrigor = "thorouh"', "mine.toml, line 2: rigor: 'thorouh' is not one of"),
        ('rigor = "bare"\nnorth_star_critical = true', 'north_star_critical = true cannot go with rigor = "bare"'),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, text, words):
    if text:
        (tmp_path / "mine.toml").write_text(text)
    done = config(tmp_path, "mine.toml")
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr
