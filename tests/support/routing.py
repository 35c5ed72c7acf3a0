"""Calls the router with an event, for table tests."""

from datetime import timedelta

from handlers.context import EventContext, ThreadState
from handlers.events import Actor, Commented, RepositoryInfo
from handlers.router import route
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.config.load import parse_config
from tests.support.run_states import ISSUE, NOON, PULL_REQUEST

REPOSITORY = RepositoryInfo(id=7, full_name="acme/calc", default_branch="main", clone_url="", html_url="https://x")


def event(kind, *, by="maintainer", on=ISSUE, **fields):
    common = {"id": "event", "installation_id": 1, "repository": REPOSITORY, "at": NOON + timedelta(minutes=1)}
    return kind(**common | fields, sender=Actor(login=by), number=on, on_pull_request=on == PULL_REQUEST)


def comment(body, **fields):
    return event(Commented, comment_id=9, body=body, **fields)


def decide(happened, run=None, texts=None, *, labels=(), is_open=True, config="", **fields):
    """The router's decisions. `happened` is an event, or the text of a comment. Only `maintainer` may write."""
    happened = comment(happened) if isinstance(happened, str) else happened
    context = EventContext(
        event=happened,
        sender_may_write=happened.sender.login == "maintainer",
        thread=ThreadState(is_open, frozenset(labels)),
        run=run,
        artifacts=Artifacts(texts or {}),
        config=parse_config(config),
        manifest=load_manifest(),
        budget_cap_usd=100,
        **{"issue": None, "run_is_merged": False} | fields,
    )
    return route(context)


def signal_for(*arguments, **options):
    [decision] = decide(*arguments, **options)
    return decision.signal


def reply_to(*arguments, **options):
    [decision] = decide(*arguments, **options)
    return decision.text
