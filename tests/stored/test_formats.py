"""What a released Arcus stored opens whole. Never edit a sample: add a migration, and a sample of the new format."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.redis_server import connect
from bot.store.keys import ThreadKey, run_key
from bot.store.runs import Runs
from bot.store.spending import spent
from stages.engine.graph import runnable
from stages.engine.manifest import load_manifest
from stages.engine.signals import Act, Approve
from stages.step.ports import SavedCall
from stages.tasks.assignment import is_built_as_planned


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("sample", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
async def test_a_stored_run_opens_whole_and_goes_on(sample, redis_url):
    stored = json.loads(sample.read_text())
    [checkpoint] = [json.loads(text) for key, text in stored.items() if key.endswith(":checkpoint")]
    async with connect(redis_url) as redis:
        for key, value in stored.items():
            if isinstance(value, dict):
                await redis.hset(key, mapping=value)
            else:
                await (redis.rpush(key, *value) if isinstance(value, list) else redis.set(key, value))
        runs = Runs(redis, load_manifest(), lease_seconds=20)
        run = await runs.find(ThreadKey(checkpoint["repository_id"], checkpoint["pull_request"]))
        assert holds(run.model_dump(mode="json"), checkpoint)

        dossier = await runs.dossier(run)
        for name, record in (("proof.json", dossier.proof), ("review.json", dossier.review)):
            assert holds(record.model_dump(mode="json"), json.loads(dossier.text(name)))
        assert dossier.questions[1].answer == "Accept them" and is_built_as_planned(dossier)
        assert len(await runs.audit(run)) == len(stored[run_key(run, "audit")])
        calls = map(SavedCall.model_validate_json, await redis.hvals(run_key(run, "calls")))
        assert sum(call.usage.cost_usd for call in calls) == pytest.approx((await spent(redis, run)).cost_usd)
        assert (await runs.home(run.repository_id)).repository.full_name == "acme/calc"

        run = await runs.apply(
            ThreadKey.of(run), Approve(Act("later", "maintainer", datetime.now(UTC)), run.waits()[0].id)
        )
        assert [step.id for step in runnable(run)] == ["context_sync"]
