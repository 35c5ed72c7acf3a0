"""Reads `.github/arcus.toml`, or says exactly what is wrong with it."""

import re
import tomllib

from pydantic import ValidationError

from stages.toolkit.config.error_messages import describe_invalid_settings, describe_syntax_error
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.config.suspicious_values import describe_mistakes
from stages.toolkit.git.repository import Repository

MAX_CHARACTERS = 256_000
MAX_DOTS = 500  # in a line: the TOML parser takes quadratic time and memory over a dotted name


class InvalidConfig(Exception):
    """Its text names the file, the line, the cause and the nearest valid name."""


async def load_config(repository: Repository, rev: str) -> RepoConfig:
    """Return the configuration as of `rev`, or the defaults if there is no file."""
    return parse_config(await read_config_text(repository, rev))


async def read_config_text(repository: Repository, rev: str) -> str:
    """Return the file's text, which is empty if there is no file."""
    text = await repository.read_text(rev, CONFIG_PATH)
    if text is None and await repository.find(rev, [CONFIG_PATH]):
        raise InvalidConfig(f"{CONFIG_PATH}: it is a link to no file inside the repository. Fix or remove the link.")
    return text or ""


async def with_real_spec_dir(repository: Repository, rev: str, config: RepoConfig) -> RepoConfig:
    """Follow the symbolic links in `spec_dir`, so that writing a spec replaces none of them."""
    if not config.spec_dir:
        return config
    folder = await repository.real_path(rev, config.spec_dir)
    if not folder:
        raise InvalidConfig(
            f"{CONFIG_PATH}: spec_dir: {config.spec_dir!r} is a link to no folder inside the repository. Name another."
        )
    return config.model_copy(update={"spec_dir": folder})


def parse_config(text: str, *, already_accepted: bool = False) -> RepoConfig:
    """Validate the file's text.

    A run keeps the text that it started with. That is `already_accepted`, and is not searched for likely mistakes
    again, so that an upgrade which knows more of them stops no run.
    """
    if len(text) > MAX_CHARACTERS:
        raise InvalidConfig(f"{CONFIG_PATH}: it is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    for number, line in enumerate(lines, 1):
        if line.count(".") > MAX_DOTS:
            raise InvalidConfig(f"{CONFIG_PATH}, line {number}: it has over {MAX_DOTS} dots. Break it into lines.")
    try:
        document = tomllib.loads("\n".join(lines))
        if not already_accepted and (mistakes := describe_mistakes(lines, document)):
            raise InvalidConfig(mistakes)
        return RepoConfig.model_validate(document)
    except tomllib.TOMLDecodeError as error:
        raise InvalidConfig(describe_syntax_error(lines, str(error))) from error
    except RecursionError as error:
        raise InvalidConfig(f"{CONFIG_PATH}: its lists or tables are nested too deeply.") from error
    except ValidationError as error:
        raise InvalidConfig(describe_invalid_settings(lines, error)) from error
    except ValueError as error:  # Python reads no integer of thousands of digits.
        raise InvalidConfig(f"{CONFIG_PATH}: a number in it is too long.") from error
