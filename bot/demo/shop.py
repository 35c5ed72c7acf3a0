"""Sets up the demo: the repository `demo/shop` on the stand-in GitHub, and the model's script for its issues."""

import tomllib
from collections.abc import Container, Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path

from bot.demo.github.server import StandInGitHub
from bot.demo.github.state import RepositoryRecord
from bot.demo.model.server import ScriptedModel
from bot.demo.stories import abroad, discounts, receipt

REPOSITORY = "demo/shop"
CAMPAIGN_ISSUE = 3
SCRIPT = discounts.SCRIPT | receipt.SCRIPT | abroad.SCRIPT


async def add_shop(github: StandInGitHub, model: ScriptedModel) -> RepositoryRecord:
    shop = tomllib.loads(files("bot.demo").joinpath("shop.toml").read_text("utf-8"))
    first, *later = shop["commit"]
    repository = await github.add_repository(REPOSITORY, first["files"], message=first["message"])
    git = repository.git
    for commit in later:
        head = git.resolve("HEAD")
        assert head
        tree = git.write_tree(head, commit["files"])
        git.run("update-ref", "HEAD", git.write_commit(tree, [head], commit["message"], "maintainer"))
    for issue in shop["issue"]:
        github.add_issue(REPOSITORY, issue["title"], issue["body"])
    github.pages.campaigns.add(CAMPAIGN_ISSUE)
    model.script |= SCRIPT
    model.name_of = partial(scripted_name, repository, abroad.CHILDREN)
    return repository


def scripted_name(repository: RepositoryRecord, titles: Container[str], number: str) -> str:
    """An issue's key in the script: its number, or its title if it is a campaign's child."""
    issue = repository.issues.get(int(number)) if number.isdigit() else None
    return issue.title if issue and issue.title in titles else number


def service_settings(github: StandInGitHub, folder: Path) -> Mapping[str, str]:
    """The variables with which `arcus serve` uses the stand-in."""
    key = folder / "app.pem"
    key.touch(0o600)
    key.write_text(github.private_key)
    return {
        "ARCUS_APP_ID": str(github.app_id),
        "ARCUS_PRIVATE_KEY_FILE": str(key),
        "ARCUS_WEBHOOK_SECRET": github.webhook_secret,
        "ARCUS_GITHUB_URL": github.url,
        "ARCUS_PACING": "false",
    }
