"""Asks tox what its test environment would install and run.

Arguments: the command, the name and the blob of the base's configuration file, and the environments that it names.
"""

from __future__ import annotations

import configparser
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from ranking import NOT_THE_MAIN_TESTS, PYTHON_FACTOR, rank  # type: ignore[import-not-found]
from replay import ToolAnswer, ToolStep, apply, read_blob  # type: ignore[import-not-found]

KEYS = ("deps", "extras", "dependency_groups", "set_env", "change_dir", "commands_pre", "commands")
ATTEMPTS = 4


def main(command: str, file: str, oid: str, *named: str) -> None:
    scratch = Path(tempfile.mkdtemp())
    (scratch / file).write_bytes(read_blob(oid))
    work = scratch / "work"

    def tox(*words: str) -> str:
        places = ["-c", str(scratch / file), "--root", str(Path.cwd()), "--workdir", str(work)]
        argv = [sys.executable, "-m", "tox", *words, *places, "--colored", "no"]
        env = {**os.environ, "UV_PYTHON_DOWNLOADS": "never"}
        return subprocess.run(argv, stdout=subprocess.PIPE, text=True, env=env, check=False).stdout

    # CI names one environment for each Python. The list has the one for ours.
    names = [name for name in named if not PYTHON_FACTOR.search(name) and not NOT_THE_MAIN_TESTS.search(name)]
    listed = [line for line in tox("list", "-d", "--no-desc").splitlines() if re.fullmatch(r"[\w.-]+", line)]
    ranked = rank([*listed, *named], sys.version_info[:2])
    everyday = [name for name in ranked if not NOT_THE_MAIN_TESTS.search(name)]
    names += [*everyday[: ATTEMPTS // 2], "py", *ranked]  # Plain `py` lacks what a listed environment's factors add.
    for name in list(dict.fromkeys(names))[:ATTEMPTS]:
        answer = read_answer(tox("config", "-e", name, "-k", *KEYS), str(work))
        if answer.runs_tests:
            apply(answer, command)
            return
    sys.exit("tox named no environment that runs tests.")


def read_answer(output: str, work: str) -> ToolAnswer:
    # tox tests an installed copy. Here the tree's own code takes its place.
    source = "src" if Path("src").is_dir() else "."
    output = re.sub(rf"{re.escape(work)}/[^/\s]+/lib/[^/\s]+/site-packages", f"{Path.cwd()}/{source}", output)
    output = re.sub(rf"{re.escape(work)}/[^/\s]+(?=/bin\b)", "@VENV@", output)
    output = re.sub(rf"{re.escape(work)}(/[^/\s']+/(tmp|log)\b|/[^/\s'.][^/\s']*(?=/))?", "@TMP@", output)
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string("[before]\n" + output[max(output.find("[testenv:"), 0) :])
    section = parser[parser.sections()[-1]]

    def lines(key: str) -> list[str]:
        found = (line.strip() for line in (section.get(key) or "").splitlines())
        return [line for line in found if line and not line.startswith("#")]

    answer = ToolAnswer(extras=lines("extras"))
    for line in lines("deps"):
        answer.add_install(line.split(" ", 1) if line.startswith("-") else [line])
    answer.requirements += [["--group", name] for name in lines("dependency_groups")]
    env = {name: value for name, _, value in (line.partition("=") for line in lines("set_env"))}
    folder = "".join(lines("change_dir"))
    for line in lines("commands_pre") + lines("commands"):
        words = shlex.split(line.lstrip("-! "))
        answer.add_step(ToolStep(words, env, folder if Path(folder).is_absolute() and Path(folder).is_dir() else "."))
    return answer


if __name__ == "__main__":
    main(*sys.argv[1:])
