"""`app.yml`: all that the GitHub App may do, and all that it hears of."""

from importlib.resources import files

import yaml

from bot.base.json_object import Json


def read_app_manifest() -> Json:
    manifest: Json = yaml.safe_load(files("bot").joinpath("app.yml").read_bytes())
    return manifest
