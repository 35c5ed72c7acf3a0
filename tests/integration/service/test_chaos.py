import pytest

from benchmarks.chaos import chaos


@pytest.mark.timeout(420)
async def test_runs_finish_through_every_kind_of_mishap_with_nothing_done_twice():
    result = await chaos(runs=3, seed=1, servers=1)

    assert (result["faults"], result["delivered"]) == ([], 3)
    assert result["workers_killed"] and result["redis_killed"] and result["answered_502"]
