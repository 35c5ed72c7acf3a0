"""Saves what Redis and the stand-in GitHub hold as JSON, and loads it again."""

import base64
import hashlib
import json

from bot.demo.github.state import CheckRunRecord, Comment, Issue, LabelRecord, Pull, PullBranch
from bot.store.connection import connect

PASSING_SECONDS = 24 * 3600
ONE_IS_ENOUGH = ("arcus:seen:",)


def as_text(value):
    if isinstance(value, dict):
        return {as_text(key): as_text(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [as_text(each) for each in value]
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


async def dump_redis(redis_url):
    """Each key that lasts, as its type and its value."""
    stored = {}
    async with connect(redis_url) as redis:
        readers = {
            "string": redis.get,
            "hash": redis.hgetall,
            "list": lambda key: redis.lrange(key, 0, -1),
            "set": redis.smembers,
            "zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
            "stream": redis.xrange,
        }
        for key in sorted(as_text(await redis.keys())):
            kind, repeated = as_text(await redis.type(key)), key.startswith(ONE_IS_ENOUGH)
            if 0 <= await redis.ttl(key) <= PASSING_SECONDS or kind == "none":
                continue
            if not (repeated and any(other.startswith(ONE_IS_ENOUGH) for other in stored)):
                value = as_text(await readers[kind](key))
                stored[key] = {kind: dict(list(value.items())[:1]) if key.endswith(":transcripts") else value}
    return stored


async def load_redis(redis, stored):
    """Loads all but the inbox's stream."""

    def raw(text):
        return text.encode(errors="surrogateescape")

    async with redis.pipeline() as pipe:
        for key, typed in stored.items():
            match typed:
                case {"string": value}:
                    pipe.set(key, raw(value))
                case {"hash": value}:
                    pipe.hset(key, mapping={name: raw(each) for name, each in value.items()})
                case {"list": value}:
                    pipe.rpush(key, *value)
                case {"set": value}:
                    pipe.sadd(key, *value)
                case {"zset": value}:
                    pipe.zadd(key, dict(value))
        await pipe.execute()


def dump_github(world):
    repository = world.repository
    return {
        "url": world.github.url,
        "repository_id": repository.id,
        "last_id": world.github._site.next_id(),
        "bundle": base64.b64encode(repository.git.run("bundle", "create", "-", "--all")).decode(),
        "issues": [_dump_issue(issue) for issue in repository.issues.values()],
        "check_runs": [_fields(check, "head_sha", "fields", "output") for check in repository.check_runs.values()],
    }


def _fields(record, *names):
    return {name: getattr(record, name) for name in ("id", "created_at", "updated_at", *names)}


def _dump_issue(issue):
    pull = issue.pull
    return {
        "fields": _fields(issue, "number", "title", "body"),
        "by": issue.user.login,
        "labels": [_fields(label, "name") for label in issue.labels],
        "comments": [[comment.user.login, _fields(comment, "body")] for comment in issue.comments],
        "pull": pull and _fields(pull, "draft"),
        "branches": pull and [[branch.name, branch.sha] for branch in (pull.head, pull.base)],
    }


def load_github(world, stored):
    """Replaces the history and the issues of the world's repository."""
    site, repository = world.github._site, world.repository
    repository.id = stored["repository_id"]
    while site.next_id() < stored["last_id"]:
        pass
    bundle = world.folder / "stored.bundle"
    bundle.write_bytes(base64.b64decode(stored["bundle"]))
    repository.git.run("fetch", "--quiet", str(bundle), "+refs/*:refs/*")
    for saved in stored["issues"]:
        issue = Issue(repository=repository, user=site.user(saved["by"]), **saved["fields"])
        issue.labels = [LabelRecord(**fields) for fields in saved["labels"]]
        issue.comments = [Comment(issue, site.user(login), **fields) for login, fields in saved["comments"]]
        if saved["pull"]:
            head, base = (PullBranch(repository, name, sha) for name, sha in saved["branches"])
            issue.pull = Pull(issue, head, base, **saved["pull"])
        repository.issues[issue.number] = issue
        repository.labels += issue.labels
    repository.check_runs = {fields["id"]: CheckRunRecord(repository, **fields) for fields in stored["check_runs"]}


def questions_asked(world):
    """For each call to the model, a digest of the instructions and the prompt that it began with."""
    return {
        request.call: hashlib.sha256(
            json.dumps([request.body["system"], request.body["messages"]]).encode()
        ).hexdigest()
        for request in world.model.requests
        if request.turn == 0
    }
