import pytest

from benchmarks import chaos


@pytest.mark.timeout(400)
async def test_a_short_chaos_run_loses_and_changes_nothing():
    result = await chaos.run(150, seed=1, pause=3, per_second=8)
    assert set(result.faults) == {"worker", "flush", "broker", "redis"}
    assert result.calls > 30
    assert (result.lost, result.wrong, result.differing, result.unexplained) == ([], [], [], [])
