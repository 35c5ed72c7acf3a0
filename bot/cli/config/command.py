"""`arcus config`: the configuration in force, with its defaults filled in, or what is wrong with it."""

import sys
from pathlib import Path

import tomli_w

from bot.cli.config.reference import in_force, schema_text
from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.config.schema import CONFIG_PATH


def show_config(file: Path | None) -> int:
    path = file or _checkout_root() / CONFIG_PATH
    absent = file is None and not path.exists()
    try:
        config = parse_config("" if absent else path.read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        print(f"{path} cannot be read: {error.strerror}. Name a file such as {CONFIG_PATH}.", file=sys.stderr)
        return 1
    except InvalidConfig as error:
        print(str(error).replace(CONFIG_PATH, str(file or CONFIG_PATH)), file=sys.stderr)
        return 1
    if absent:
        print(f"# There is no {CONFIG_PATH} here, so these are the defaults.")
    print(tomli_w.dumps(in_force(config)), end="")
    return 0


def show_schema() -> int:
    print(schema_text(), end="")
    return 0


def _checkout_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
