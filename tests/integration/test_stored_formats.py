"""What a released Arcus stored opens whole. Never edit a released sample: add a migration, and make new ones."""

import ast
import json
from datetime import UTC, datetime
from fnmatch import filter as matching
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

import bot
from bot.github.backups import CHECKPOINT, BackupSigner
from bot.store.budgets import Spending
from bot.store.connection import connect
from bot.store.errors import NoRedis
from bot.store.ids import ThreadKey
from bot.store.keys import thread_key
from bot.store.outbox import OutboxItem
from bot.store.poll_cursors import PollCursor
from bot.store.queue_position import QueuePosition
from bot.store.redis_server import FORMAT_KEY, check_redis
from bot.store.repositories import InstalledRepository
from bot.store.runs import Runs
from bot.store.step_queue import StepQueue
from stages.building.tasks.assignment import is_built_as_planned
from stages.framework.artifacts.acceptance import ACCEPTANCE, BLIND_TESTS
from stages.framework.artifacts.campaign import CAMPAIGN
from stages.framework.artifacts.proof import PROOF
from stages.framework.artifacts.review import REVIEW
from stages.framework.artifacts.steward import STEWARD, StewardRecord
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.signals import Act, Approve, Cancel
from stages.framework.runtime.ports import SavedCall
from stages.toolkit.base.formats import FORMAT, NewerFormat
from stages.toolkit.git.objects import EMPTY_TREE
from stages.toolkit.git.repository import ARCUS, Repository
from tests.support.service import private_key
from tests.support.snapshots import load_redis

HERE = Path(__file__).parents[1] / "stored"
SAMPLES = sorted(path for path in HERE.glob("format-*/*.json") if path.stem != "ref")
RECORDS = {
    "checkpoint": Checkpoint,
    "audit": AuditEntry,
    "calls": SavedCall,
    "home": InstalledRepository,
    "outbox": OutboxItem,
    "place": QueuePosition,
    "watch": PollCursor,
}
# Locks, marks and hints that lapse within a day, so that no later version has to read them.
PASSING = [
    "publisher",
    "sender",
    "restorer",
    "met",
    "delay",
    "publish",
    "arcus:heard",
    "arcus:ticket:",
    "arcus:app-owner",
    "arcus:settled:",
    "arcus:pacing:",
    "arcus:quota:",
]


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def records_in(sample):
    for key, typed in json.loads(sample.read_text()).items():
        [value] = typed.values()
        if model := RECORDS.get(key.rpartition(":")[2]):
            texts = [value] if isinstance(value, str) else value.values() if isinstance(value, dict) else value
            yield from ((model, text) for text in texts)


async def load(redis, sample):
    """Returns the store, and the sample's runs."""
    await load_redis(redis, json.loads(sample.read_text()))
    runs = Runs(redis, load_manifest(), lease_seconds=20)
    return runs, await runs.load_many(sorted([thread async for thread in runs.threads()]))


@pytest.fixture
async def redis(redis_url):
    async with connect(redis_url) as client:
        yield client


def act():
    return Act("later", "maintainer", datetime.now(UTC))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
async def test_every_stored_record_opens_whole_and_every_run_can_be_steered(sample, redis):
    for model, text in records_in(sample):
        assert holds(model.model_validate_json(text).model_dump(mode="json"), json.loads(text))
    runs, stored = await load(redis, sample)
    assert stored
    waiting = {(*ThreadKey.of(run), step.id) for run in stored for step in runnable(run)}
    assert {(*turn.thread, turn.step) for turn in await StepQueue(redis).waiting()} == waiting
    for run in stored:
        artifacts = await runs.artifacts(run)
        models = {
            PROOF: artifacts.proof,
            REVIEW: artifacts.review,
            CAMPAIGN: artifacts.campaign,
            ACCEPTANCE: artifacts.acceptance,
            BLIND_TESTS: artifacts.blind,
            STEWARD: StewardRecord.of(artifacts),
        }
        for name in models.keys() & run.artifacts.keys():
            assert holds(models[name].model_dump(mode="json"), json.loads(artifacts.text(name)))
        assert run.ended or (await runs.apply(ThreadKey.of(run), Cancel(act(), "it is a sample"))).ended


@pytest.mark.parametrize("sample", sorted(HERE.glob("format-*/story.json")), ids=lambda path: path.parent.name)
async def test_a_stored_story_goes_on(sample, redis):
    runs, [run] = await load(redis, sample)
    assert await runs.find(ThreadKey(run.repository_id, run.pull_request)) == run
    artifacts = await runs.artifacts(run)
    assert artifacts.questions[1].answer == "Accept them" and is_built_as_planned(artifacts)
    calls = [SavedCall.model_validate_json(text) for model, text in records_in(sample) if model is SavedCall]
    assert sum(call.usage.cost_usd for call in calls) == pytest.approx(
        (await Spending(redis, runs).of_run(run)).cost_usd
    )

    run = await runs.apply(ThreadKey.of(run), Approve(act(), run.waits()[0].id))

    assert [step.id for step in runnable(run)] == ["context_sync"]


@pytest.mark.parametrize("sample", sorted(HERE.glob("format-*/ref.json")), ids=lambda path: path.parent.name)
async def test_a_stored_copy_is_still_believed(sample, tmp_path):
    stored, repository = json.loads(sample.read_text()), await Repository.open(tmp_path / "git")
    tree = await repository.with_files(EMPTY_TREE, {name: text.encode() for name, text in stored["files"].items()})
    notary = BackupSigner(private_key(), [load_pem_public_key(stored["public_key"].encode())])

    copy = await notary.latest(
        repository, await repository.commit(tree, [], "Copy", ARCUS), ThreadKey(*stored["thread"])
    )

    run = Checkpoint.model_validate_json(copy.files[CHECKPOINT])
    assert run.artifacts.keys() - copy.files.keys() == {BLIND_TESTS} and copy.seal.spent.cost_usd > 0


def test_every_record_names_its_format_and_a_newer_one_is_refused():
    examples = dict(record for sample in SAMPLES for record in records_in(sample))
    assert set(examples) == set(RECORDS.values())
    for model, text in examples.items():
        with pytest.raises(NewerFormat, match="Upgrade this Arcus"):
            model.model_validate({"format": json.loads(text)["format"] + FORMAT, "in another shape": True})


async def test_what_a_newer_arcus_stored_is_never_overwritten(redis, redis_url):
    runs, [run] = await load(redis, HERE / f"format-{FORMAT}" / "story.json")
    key, newer = thread_key(ThreadKey.of(run), "checkpoint"), json.dumps({"format": FORMAT + 1}).encode()
    await redis.mset({key: newer, FORMAT_KEY: FORMAT + 1})

    with pytest.raises(NewerFormat):
        await runs.apply(ThreadKey.of(run), Cancel(act(), "no"))
    with pytest.raises(NoRedis, match="Upgrade this Arcus"):
        await check_redis(redis_url)

    assert await redis.mget(key, FORMAT_KEY) == [newer, b"%d" % (FORMAT + 1)]


def keys_named_in(source):
    """Each as it is written, and as a pattern."""
    prefixes = {
        "thread_key": "arcus:thread:*:",
        "run_key": "arcus:thread:*:*:*:",
        "repository_key": "arcus:repository:*:",
    }
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[*_, ast.Constant(str(part))]):
                if name in prefixes:
                    yield part, prefixes[name] + part
            case ast.Constant(str(text)) if text.startswith("arcus:") and "*" not in text:
                yield text, f"{text}*"


def test_every_lasting_kind_of_key_has_a_sample():
    sampled = [
        key for path in SAMPLES if path.parent.name == f"format-{FORMAT}" for key in json.loads(path.read_text())
    ]
    labels = {f"arcus:{name}" for name in ("start", "campaign", "allow", "working", "waiting", "blocked", "ready")}
    sources = [path for path in Path(bot.__file__).parent.rglob("*.py") if "demo" not in path.parts]
    named = dict(key for path in sources for key in keys_named_in(path.read_text()))
    assert {"checkpoint", "arcus:timer"} < named.keys()

    lacking = [
        name
        for name, pattern in named.items()
        if name.partition(" ")[0] not in labels and name not in PASSING and not matching(sampled, pattern)
    ]

    assert not lacking, (
        "Add each to a scenario in make_stored_samples.py and run it or, if it lapses in a day, to PASSING."
    )
