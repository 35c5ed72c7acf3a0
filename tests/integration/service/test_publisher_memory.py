"""The publisher's memory reads what format 1 stored, and stores it the same way."""

import json
from pathlib import Path

from bot.store.ids import RunId
from bot.store.publisher_memory import PublisherMemories, PublisherMemory, RecreatedBranch

SAMPLES = Path(__file__).parents[2] / "stored" / "format-1"
RUN = RunId(1, 2, 1)
KEY = "arcus:thread:1:2:1:shown"
# Every field, as format 1 spells it. The samples lack those that are there only after a fault.
FORMAT_1 = {
    "lent base": "arcus/3-1",
    "last merge": "1" * 40,
    "owes reopening": f"arcus/2-1 {'2' * 40}",
    "cannot sign": "yes",
    "base": "main",
    "checks on": "3" * 40,
    "signs": "",
    "lacks sub_issues": "true",
    "lacks dependencies/blocked_by": "true",
    "status id": "5000000077",
    "status at": "1798915471.5058813",
    "headline": "8a2b",
    "copy commit": "4" * 40,
    "copy failures": "2",
    "failing since": "1798915400.5",
    "git failing since": "1798915401.5",
    "check Arcus / plan": "520e",
    "draft": "",
}


def test_every_field_of_format_1_is_read_as_its_type():
    memory = PublisherMemory.from_hash(FORMAT_1)

    assert memory.digests == {"check Arcus / plan": "520e", "draft": ""}
    assert memory.model_fields_set == PublisherMemory.model_fields.keys()
    assert memory.reopen_pull_requests_of == RecreatedBranch("arcus/2-1", "2" * 40)
    assert (memory.must_sign, memory.reported_unsigned, memory.backup_failures) == (False, True, 2)
    assert memory.to_hash() == FORMAT_1


def test_a_field_that_format_1_emptied_is_unset():
    memory = PublisherMemory.from_hash({"owes reopening": "", "copy failures": ""})
    assert (memory.reopen_pull_requests_of, memory.backup_failures, memory.must_sign) == (None, 0, None)


def test_the_released_samples_come_back_unchanged():
    stored = [
        value["hash"]
        for sample in SAMPLES.glob("*.json")
        for key, value in json.loads(sample.read_text()).items()
        if key.endswith(":shown")
    ]
    assert stored and [PublisherMemory.from_hash(fields).to_hash() for fields in stored] == stored


async def test_saving_writes_what_changed_and_removes_what_was_cleared(redis):
    memories = PublisherMemories(redis)
    await redis.hset(KEY, mapping={"lent base": "old", "base": "old", "label": "1"})
    memory = await memories.load(RUN)

    memory.temporary_base, memory.pull_request_base, memory.must_sign = None, "main", True
    await memories.save(RUN, memory)

    assert await redis.hgetall(KEY) == {b"base": b"main", b"signs": b"yes", b"label": b"1"}
