import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.base.errors import UserError
from mitigauge.insight.advice.capacity import Range, need_after
from mitigauge.insight.advice.performance import Performance
from mitigauge.insight.advice.sizing import read_mix


def performance(ratio, low=None, high=None):
    return Performance(ratio, low, high, low, high, "inconclusive", "", False, True, ())


def test_cpu_time_adds_up_not_performance():
    need = need_after(
        {"db": 3, "web": 1}, {"db": performance(0.8, 0.75, 1), "web": performance(0.5, 0.4, 0.625)}, 40, 0.6
    )
    assert vars(need.demand) == pytest.approx({"value": 1.4375, "low": 1.15, "high": 1.625})
    assert vars(need.utilisation) == pytest.approx({"value": 0.8625, "low": 0.69, "high": 0.975})
    assert need.machines == Range(58, 46, 65)


def test_no_interval_gives_no_range_unless_its_share_is_nothing():
    measured = {"db": performance(0.8, 0.8, 0.8), "web": performance(0.5)}
    assert need_after({"db": 1, "web": 1}, measured, 8, 0.5).machines == Range(13, None, None)
    assert need_after({"db": 1, "web": 0}, measured, 8, 0.5).machines == Range(10, 10, 10)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0.01, 100), st.floats(0.1, 10), st.floats(1, 2)), min_size=1), st.integers(1, 10**6)
)
def test_the_machines_needed_keep_the_headroom_and_one_fewer_would_not(parts, machines):
    mix = {str(place): share for place, (share, _, _) in enumerate(parts)}
    measured = {
        str(place): performance(ratio, ratio / wide, ratio * wide) for place, (_, ratio, wide) in enumerate(parts)
    }
    need = need_after(mix, measured, machines, 0.5)
    assert 1 <= need.machines.low <= need.machines.value <= need.machines.high
    assert need.machines.value - 1 < need.demand.value * machines <= need.machines.value + 1e-6


def test_a_mix_as_typed():
    assert read_mix(["pgbench=70%", " tpch = 30 "]) == {"pgbench": 70, "tpch": 30}
    for words in (["pgbench"], ["=1"], ["a=-1"], ["a=nan"], ["a=inf"], ["a=1", "a=2"]):
        with pytest.raises(UserError):
            read_mix(words)
