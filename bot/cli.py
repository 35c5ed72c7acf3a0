"""The `arcus` command. Each subcommand imports what it needs, so that `--help` and `verify` start quickly."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, NoReturn

from cyclopts import App, CycloptsError, Parameter, validators

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=65535))]

app = App(
    name="arcus",
    help="Turn a GitHub issue into a pull request with proof.",
    version=lambda: version("arcus"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)


@app.command
def serve(*, port: Port = None, host: str | None = None) -> int:
    """Run the service: the webhook endpoint, a worker and, unless ARCUS_REDIS_URL is set, a private Redis.

    Args:
        port: The port to listen on. Default: ARCUS_PORT, or 8000.
        host: The address to listen on. Default: ARCUS_HOST, or 127.0.0.1.
    """
    from bot.serve import run_server

    return run_server(host, port)


@app.command
def worker() -> int:
    """Run one more worker on the Redis that ARCUS_REDIS_URL names."""
    from bot.serve import run_worker

    return run_worker()


@app.command
def verify(
    *,
    base: Annotated[str | None, Parameter(metavar="REF")] = None,
    proof: bool = False,
    allow: Annotated[list[str] | None, Parameter(metavar="WHAT", json_list=False)] = None,
    advise: bool = False,
    json: bool = False,
) -> int:
    """Judge the change in this checkout. Exits 0 (pass), 1 (refuse) or 2 (cannot tell).

    Args:
        base: The commit or branch to compare with. Default: the default branch.
        proof: Also require a test that fails on the base and passes now.
        allow: Consent to a change of this test, file or glob. May be repeated.
        advise: List what needs consent, and pass.
        json: Print the result as JSON.
    """
    from bot.verify.command import verify

    return verify(base, proof=proof, allow=allow or [], advise=advise, json=json)


@app.command
def config(file: Path | None = None, /) -> int:
    """Print a repository's configuration with its defaults filled in, or its errors. Exits 1 on errors.

    Args:
        file: The file to read. Default: this checkout's .github/arcus.toml.
    """
    from bot.config_command import show_config

    return show_config(file)


@app.command
def demo(
    *,
    serve: bool = False,
    port: Port = None,
    stand_ins_only: Annotated[Path | None, Parameter(metavar="FILE")] = None,
) -> int:
    """Play a story through the real service, with stand-ins for GitHub and the model. Needs no key.

    Args:
        serve: Stay up, and let you play.
        port: The port of the stand-in GitHub.
        stand_ins_only: Start no service, and write to this file the settings for a separate `arcus serve`.
    """
    from bot.demo.command import demo

    return demo(serve, port, stand_ins_only)


def main() -> NoReturn:
    try:
        sys.exit(app(exit_on_error=False))
    except CycloptsError:  # already printed
        sys.exit(2)
