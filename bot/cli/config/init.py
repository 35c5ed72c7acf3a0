"""`arcus init`: a short `.github/arcus.toml`, from what the checkout holds."""

import asyncio
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import tomli_w

from bot.cli.config.reference import in_force
from bot.cli.verify.wording import printable
from bot.local.cache import cache_for
from bot.local.checkout import BadCheckout, LocalCheckout
from stages.toolkit.config.choices import Mode, Rigor
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.repository import GitError, Repository
from stages.toolkit.project.commands import Commands, find_commands
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.read_layout import read_layout

_NO_TESTS = """# Arcus found no test command, and can prove nothing without one. Name it here.
# test = "make test\""""


def init() -> int:
    try:
        checkout = LocalCheckout.around(Path.cwd())
        file = checkout.root / CONFIG_PATH
        if os.path.lexists(file):
            print(f"{CONFIG_PATH} exists, and is left as it is. `arcus config` checks it.", file=sys.stderr)
            return 1
        text = first_config(asyncio.run(_layout(checkout)))
        file.parent.mkdir(exist_ok=True)
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
    except (BadCheckout, GitError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"{printable(text)}\nWrote {CONFIG_PATH}. Commit it, and try it with `arcus doctor .`")
    return 0


async def _layout(checkout: LocalCheckout) -> Layout:
    repository = await Repository.open(cache_for(checkout.root) / "repository.git")
    return await read_layout(repository, await repository.tree(await checkout.snapshot(repository)))


def first_config(layout: Layout) -> str:
    defaults = in_force(RepoConfig())
    lines = [
        "# Every setting is optional. `arcus config` shows them all, and checks this file.",
        f"{_setting('mode', defaults['mode'])} # when to wait for a person: {', '.join(get_args(Mode))}",
        f"{_setting('rigor', defaults['rigor'])} # how hard the work is challenged: {', '.join(get_args(Rigor))}",
        f"{_setting('budget_usd', defaults['budget_usd'])} # for one run",
        "",
        "[commands]",
        *_command_lines(layout),
    ]
    return "\n".join(lines) + "\n"


def _command_lines(layout: Layout) -> Iterator[str]:
    found = find_commands(layout, RepoConfig())
    scripts = _scripts(found)
    if "test" not in scripts:
        yield _NO_TESTS
    for name, script in scripts.items():
        sources = dict.fromkeys(command.source for kind, command in found.found() if kind == name and command.source)
        setting = _setting(name, script) + (f" # from {' '.join(', '.join(sources).split())}" if sources else "")
        written = find_commands(layout, RepoConfig.model_validate({"commands": {name: script}}))
        yield setting if _effect(written) == _effect(found) else f"# {setting}"


def _scripts(commands: Commands) -> dict[str, str]:
    checks = {name: " && ".join(each.from_root for each in found) for name, found in commands.checks.items()}
    return {name: script for name, script in [("test", commands.test_command), *checks.items()] if script}


def _effect(commands: Commands) -> object:
    """Written down, a command can lose its folder or its runner, and with that its results."""
    places = [(name, command.folder, command.script) for name, command in commands.found()]
    return places, _scripts(commands), [suite.runner.name for suite in commands.suites]


def _setting(name: str, value: object) -> str:
    return tomli_w.dumps({name: value}).strip()
