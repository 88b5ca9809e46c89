"""Runs whole observations against a simulated clock and synthetic loads, whose true rates and losses are known."""

import random
from statistics import mean
from types import SimpleNamespace

import pytest

from mitigauge_agent.observing import observe as observing
from mitigauge_agent.observing.cgroups import Hierarchies
from mitigauge_agent.observing.schedule import Schedule
from mitigauge_agent.observing.sections import sample_cpus
from mitigauge_agent.observing.totals import Totals
from mitigauge_agent.observing.windows import MACHINE, Means

SECONDS_PER_CALL = 2e-7


def steady(rate):
    return lambda now: rate * now


def bursts(rate, period, length):
    return lambda now: rate * period * (now // period + min(now % period / length, 1))


def changing(first, then, at):
    return lambda now: first * min(now, at) + then * max(now - at, 0)


def simulate(monkeypatch, calls_until, seconds, seed):
    """Returns the observed rate as a share of the true one, the share of its time that the load lost, and the error."""
    chance = random.Random(seed)
    world = SimpleNamespace(now=chance.random(), lost=0)

    def sleep(seconds):
        world.now += seconds + 1e-4

    class Window:
        def __init__(self, *_):
            self.opened_at = world.now
            sleep(0.0005)
            self.counting_since = world.now
            self.read()

        def read(self, with_groups=False):
            self.seconds = max(world.now - self.counting_since, 1e-6)
            self.rate = (calls_until(world.now) - calls_until(self.counting_since)) / self.seconds

        def rates(self):
            return {MACHINE: {"syscalls": self.rate}}

        def slowdown(self, _):
            return self.rate * SECONDS_PER_CALL

        def close(self):
            freed_at = world.now
            world.lost += SECONDS_PER_CALL * (calls_until(freed_at) - calls_until(self.opened_at))
            sleep(0.06)
            return freed_at

    stand_ins = {
        "time": SimpleNamespace(monotonic=lambda: world.now, sleep=sleep, thread_time=lambda: 0),
        "Window": Window,
        "Schedule": lambda seconds: Schedule(seconds, chance),
        "find_means": lambda: Means({}, SECONDS_PER_CALL),
        "find_hierarchies": Hierarchies,
        "read_totals": lambda: Totals({}, {0: 0}),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(observing, name, stand_in)
    started = world.now + 0.1
    observation = observing.observe(seconds)
    calls = calls_until(started + observation.seconds) - calls_until(started)
    share = observation.rates.syscalls * observation.seconds / calls
    return share, world.lost / observation.seconds, observation.sampling_error


@pytest.mark.parametrize(
    ("load", "seconds"),
    [
        (steady(1000), 5),
        (steady(100_000), 3),
        (steady(3_500_000), 2),
        (steady(3_500_000), 300),
        (bursts(10_000, 0.1, 0.01), 5),
        (bursts(100_000, 0.1, 0.01), 5),
        (bursts(300_000, 0.1, 0.01), 30),
        (bursts(100_000, 0.073, 0.02), 60),
        (bursts(10_000, 1, 0.1), 30),
        (changing(1000, 200_000, at=30), 60),
    ],
)
def test_rates_are_within_a_tenth_and_cost_less_than_a_hundredth(monkeypatch, load, seconds):
    shares, costs, _ = zip(*(simulate(monkeypatch, load, seconds, seed) for seed in range(20)), strict=True)
    assert shares == pytest.approx(20 * [1], rel=0.1)
    assert max(costs) < 0.01


@pytest.mark.parametrize("load", [changing(0, 3_500_000, at=20), bursts(350_000, 1, 0.1), bursts(50_000, 1, 0.1)])
def test_loads_that_surprise_the_schedule_still_cost_less_than_a_hundredth_and_are_right_on_average(monkeypatch, load):
    shares, costs, _ = zip(*(simulate(monkeypatch, load, 60, seed) for seed in range(100)), strict=True)
    assert max(costs) < 0.01
    assert mean(shares) == pytest.approx(1, rel=0.1)


def test_a_rate_that_is_far_off_does_not_pass_for_a_precise_one(monkeypatch):
    outcomes = [simulate(monkeypatch, bursts(200_000, 1, 0.1), 30, seed) for seed in range(100)]
    errors = [error for share, _, error in outcomes if abs(share - 1) > 0.1]
    assert len(errors) > 50
    assert all(error is None or error > 0.05 for error in errors)
    assert simulate(monkeypatch, steady(100_000), 30, seed=0)[2] < 0.01


def test_a_sample_of_a_large_machines_cpus_stands_for_all_of_them():
    random.seed(0)
    one_thread = dict.fromkeys(range(256), 0.0) | {7: 0.01, 200: 0.24}
    assert all(sample_cpus(one_thread)[200] == 1 for _ in range(100))
    busy = {cpu: random.random() for cpu in range(256)}
    draws = [sample_cpus(busy) for _ in range(500)]
    assert max(map(len, draws)) == 8
    calls = {cpu: seconds * (3 if cpu < 64 else 1) for cpu, seconds in busy.items()}
    estimates = [sum(calls[cpu] * weight for cpu, weight in draw.items()) for draw in draws]
    assert mean(estimates) == pytest.approx(sum(calls.values()), rel=0.03)
