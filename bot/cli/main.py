"""The `arcus` command. Each subcommand imports what it needs, so that `--help` and `verify` start quickly."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, NoReturn

from cyclopts import App, CycloptsError, Parameter, Token, convert, validators

from stages.toolkit.config.choices import Mode, Rigor


def _lowered(kind: Any, tokens: Sequence[Token]) -> Any:
    return convert(kind, [token.evolve(value=token.value.strip().lower()) for token in tokens])


AnyCase = Parameter(converter=_lowered)
Port = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=65535))]
Dollars = Annotated[float | None, Parameter(metavar="DOLLARS")]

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
    from bot.cli.serve import run_server

    return run_server(host, port)


@app.command
def worker() -> int:
    """Run one more worker on the Redis that ARCUS_REDIS_URL names."""
    from bot.cli.worker import work

    return work()


@app.command
def run(
    story: Path,
    /,
    *,
    mode: Annotated[Mode | None, AnyCase] = None,
    rigor: Annotated[Rigor | None, AnyCase] = None,
    budget: Dollars = None,
    say: Annotated[str | None, Parameter(metavar="REPLY")] = None,
    restart: bool = False,
) -> int:
    """Turn a story into a branch and a description in this checkout, or go on with its run. Needs only a model.

    Exits 0 (ready), 1 (blocked or cancelled), 2 (cannot start) or 3 (waiting for a reply).

    Args:
        story: A file that says what you want, as an issue would.
        mode: When to wait for you. Default: the configuration's.
        rigor: How hard the work is challenged. Default: the configuration's.
        budget: What the run may spend. Default: the configuration's.
        say: Reply to the run, as in /approve or '/revise keep the old name'.
        restart: Cancel the story's run, and start a new one.
    """
    from bot.cli.run.command import RunArguments, run_story

    options: dict[str, str] = {name: value for name, value in (("mode", mode), ("rigor", rigor)) if value}
    return run_story(RunArguments(story, options, budget, say, restart))


@app.command
def verify(
    *,
    base: Annotated[str | None, Parameter(metavar="REF")] = None,
    proof: bool = False,
    allow: Annotated[list[str] | None, Parameter(metavar="WHAT", json_list=False)] = None,
    advise: bool = False,
    json: bool = False,
) -> int:
    """Check the change in this checkout. Exits 0 (pass), 1 (refuse) or 2 (cannot tell).

    Args:
        base: The commit or branch to compare with. Default: the configured base, or the default branch.
        proof: Also require a test that fails on the base and passes now.
        allow: Consent to a change of this test, file or glob. May be repeated.
        advise: List what needs consent, and pass.
        json: Print the result as JSON.
    """
    from bot.cli.verify.command import run_verify

    return run_verify(base, proof=proof, allow=allow or [], advise=advise, json=json)


@app.command
def init(*, agent: Annotated[bool, Parameter(negative="--no-agent")] = True) -> int:
    """Write a short .github/arcus.toml from what this checkout holds. Never overwrites one.

    Args:
        agent: If a model is configured, try the tests, and ask the set-up agent for commands if they do not run.
    """
    from bot.cli.config.init import init

    return init(agent)


@app.command
def config(file: Path | None = None, /, *, schema: bool = False) -> int:
    """Print a repository's configuration with its defaults filled in, or its errors. Exits 1 on errors.

    Args:
        file: The file to read. Default: this checkout's .github/arcus.toml.
        schema: Print the file's JSON Schema, for an editor.
    """
    from bot.cli.config.command import show_config, show_schema

    return show_schema() if schema else show_config(file)


@app.command
def doctor(
    target: Annotated[str | None, Parameter(name="OWNER/REPO")] = None,
    /,
    *,
    agent: Annotated[bool, Parameter(negative="--no-agent")] = True,
) -> int:
    """Check the settings, sandbox, model, Redis and App, and print the fix for each fault.

    Args:
        target: Also rehearse this repository's set-up and tests. A path, such as `.`, checks what `arcus run` needs.
        agent: If the repository's tests do not run, ask the set-up agent for commands. Nothing else costs money.
    """
    from bot.cli.doctor.command import doctor

    return doctor(target, agent)


@app.command(name="eval")
def evaluate(
    tasks: Path,
    /,
    *,
    rigor: Annotated[list[Rigor] | None, AnyCase] = None,
    only: Annotated[list[str] | None, Parameter(metavar="ID", json_list=False)] = None,
    budget: Dollars = None,
    jobs: Annotated[int, Parameter(validator=validators.Number(gte=1), metavar="N")] = 1,
    out: Annotated[Path, Parameter(metavar="FOLDER")] = Path("arcus-eval"),
    json: bool = False,
) -> int:
    """Run tasks with hidden tests through the pipeline, and report how many it resolves. Run it again to go on.

    Args:
        tasks: A JSON or JSONL file in SWE-bench's form.
        rigor: Run each task at this rigor. May be repeated. Default: full.
        only: Run only the task with this instance_id. May be repeated.
        budget: What each run may spend. Default: the task's configuration's, or 20.
        jobs: How many tasks to work on at once. Default: 1.
        out: Where runs, patches and the report are kept. Default: arcus-eval.
        json: Print the report as JSON.
    """
    from bot.cli.evaluation.command import EvalArguments, evaluate

    rigors: list[str] = list(dict.fromkeys(rigor or ["full"]))
    return evaluate(EvalArguments(tasks, rigors, only or [], budget, jobs, out, json))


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


def _restart_in_utf8() -> NoReturn:
    """Restart in UTF-8 mode, as git's names are UTF-8 whatever the locale. The terminal keeps its encoding."""
    os.environ.setdefault("PYTHONIOENCODING", sys.getfilesystemencoding())
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        _restart_in_utf8()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a character that the terminal lacks must not end a command
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(20_000)  # at the default of 700, full collections took an eighth of a worker's time
    try:
        sys.exit(app(exit_on_error=False))
    except CycloptsError:  # already printed
        sys.exit(2)
