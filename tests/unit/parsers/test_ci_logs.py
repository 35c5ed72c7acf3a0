import asyncio
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.delivery.upkeep.ci_logs import excerpt

NOISE = b"2026-01-05T10:00:00.1234567Z " + b"compiling one more thing " * 8 + b"\n"


async def stream(*pieces):
    for piece in pieces:
        yield piece


async def test_a_short_log_is_kept_whole_without_its_decoration():
    log = "\ufeff2026-01-05T10:00:00.1234567Z \x1b[31mFAILED\x1b[0m größe\r\n2026-01-05T10:00:01.0Z done"
    assert await excerpt(stream(log.encode())) == "FAILED größe\ndone"


@pytest.mark.parametrize(
    "filler", [NOISE, b"x", b"error: once more " * 12 + b"\n"], ids=["lines", "one line", "errors"]
)
async def test_fifty_megabytes_are_read_in_under_one(filler):
    half = [filler * (2**16 // len(filler))] * 400
    cause = b"\n    assert double(2) == 5\n##[error]Process completed with exit code 1.\n"
    tracemalloc.start()
    try:
        text = await excerpt(stream(*half, cause, *half, b"\nCleaning up"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "assert double(2) == 5" in text
    assert text.endswith("Cleaning up")
    assert len(text) < 80_000
    assert peak < 2**20


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.binary() | st.sampled_from([b"\n", b"##[error]\n", b"x" * 400, NOISE * 90]), max_size=12))
def test_where_the_pieces_end_makes_no_difference(pieces):
    assert asyncio.run(excerpt(stream(*pieces))) == asyncio.run(excerpt(stream(b"".join(pieces))))
