"""The demo's world: `demo/shop` on a stand-in GitHub, and a model that knows its issues by heart."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from bot.demo.github.server import StandInGitHub
from bot.demo.model.server import ScriptedModel
from bot.demo.stories import discounts, receipt

REPOSITORY = "demo/shop"


async def add_shop(github: StandInGitHub) -> None:
    shop = tomllib.loads(files("bot.demo").joinpath("shop.toml").read_text("utf-8"))
    first, *later = shop["commit"]
    git = (await github.add_repository(REPOSITORY, first["files"], message=first["message"])).git
    for commit in later:
        head = git.resolve("HEAD")
        assert head
        git.run(
            "update-ref",
            "HEAD",
            git.write_commit(git.write_tree(head, commit["files"]), [head], commit["message"], "maintainer"),
        )
    for issue in shop["issue"]:
        github.add_issue(REPOSITORY, issue["title"], issue["body"])


def shop_model() -> ScriptedModel:
    return ScriptedModel(discounts.SCRIPT | receipt.SCRIPT)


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
