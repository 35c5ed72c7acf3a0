"""Reads `app.yml`, which lists the App's permissions and the events that it subscribes to."""

from importlib.resources import files

import yaml

from stages.toolkit.base.json_object import Json


def read_app_manifest() -> Json:
    manifest: Json = yaml.safe_load(files("bot").joinpath("app.yml").read_bytes())
    return manifest
