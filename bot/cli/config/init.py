"""`arcus init`: a short `.github/arcus.toml`, from what the checkout holds."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import tomli_w

from bot.cli.config.reference import in_force
from bot.cli.interruption import until_interrupted
from bot.cli.setup_agent import terminal_setup_agent
from bot.cli.verify.wording import printable
from bot.local.cache import cache_for, workspace_for
from bot.local.checkout import LocalCheckout
from stages.planning.setup.search import try_base
from stages.toolkit.agents.interface import AgentFailed
from stages.toolkit.config.choices import Mode, Rigor
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.commands import Commands, find_commands
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.project import Project
from stages.toolkit.project.read_layout import read_layout
from stages.toolkit.sandbox.find import NoSandbox

_NO_TESTS = """# Arcus found no test command, and can prove nothing without one. Name it here.
# test = "make test\""""


def init(use_agent: bool) -> int:
    return until_interrupted(_init(use_agent), "Nothing was written.")


async def _init(use_agent: bool) -> int:
    checkout = LocalCheckout.around(Path.cwd())
    file = checkout.root / CONFIG_PATH
    if os.path.lexists(file):
        print(f"{CONFIG_PATH} exists, and is left as it is. `arcus config` checks it.", file=sys.stderr)
        return 1
    repository = await Repository.open(cache_for(checkout.root) / "repository.git")
    head = await checkout.snapshot(repository)
    recipe = await _find_recipe(checkout, repository, head, use_agent)
    text = first_config(await read_layout(repository, await repository.tree(head)), recipe)
    file.parent.mkdir(exist_ok=True)
    with file.open("x", encoding="utf-8") as new:
        new.write(text)
    print(f"{printable(text)}\nWrote {CONFIG_PATH}. Commit it, and try it with `arcus doctor .`")
    return 0


async def _find_recipe(
    checkout: LocalCheckout, repository: Repository, head: str, use_agent: bool
) -> SetupRecipe | None:
    """With a model, try the tests and ask the set-up agent if they do not run. A failure here only gets a message."""
    async with terminal_setup_agent(use_agent) as agent:
        if agent is None:
            return None
        await agent.report("Setting up and running the tests. `--no-agent` writes the file without that.")
        try:
            project = await Project.open(workspace_for(checkout.root, repository), head, RepoConfig())
            tried = await try_base(project, agent)
        except (NoSandbox, AgentFailed) as failure:
            await agent.report(str(failure))
            return None
        await agent.report(tried.explain())
        return tried.search.recipe


def first_config(layout: Layout, recipe: SetupRecipe | None = None) -> str:
    defaults = in_force(RepoConfig())
    lines = [
        "# Every setting is optional. `arcus config` shows them all, and checks this file.",
        f"{_setting('mode', defaults['mode'])} # when to wait for a person: {', '.join(get_args(Mode))}",
        f"{_setting('rigor', defaults['rigor'])} # how hard the work is challenged: {', '.join(get_args(Rigor))}",
        f"{_setting('budget_usd', defaults['budget_usd'])} # for one run",
        "",
    ]
    if recipe:
        lines += ["# The set-up agent proposed these, and Arcus saw the tests run with them.", recipe.toml().strip()]
    else:
        lines += ["[commands]", *_command_lines(layout)]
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
        # A written list of hooks would miss those that the repository adds later.
        has_hooks = any(check.hook for check in found.checks if check.kind == name)
        yield setting if _effect(written) == _effect(found) and not has_hooks else f"# {setting}"


def _scripts(commands: Commands) -> dict[str, str]:
    kinds = dict.fromkeys(check.kind for check in commands.checks)
    checks = {
        kind: " && ".join(check.command.from_root for check in commands.checks if check.kind == kind) for kind in kinds
    }
    return {name: script for name, script in [("test", commands.test_command), *checks.items()] if script}


def _effect(commands: Commands) -> object:
    """Written down, a command can lose its folder or its runner, and with that its results."""
    places = [(name, command.folder, command.script) for name, command in commands.found()]
    return places, _scripts(commands), [suite.runner.name for suite in commands.suites]


def _setting(name: str, value: object) -> str:
    return tomli_w.dumps({name: value}).strip()
