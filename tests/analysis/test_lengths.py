"""The rule that sizes trials, and the error rates of runs that follow it. All figures are synthetic."""

import math

import numpy as np
import pytest

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.model import Observation
from mitigauge.stats.stages.lengths import Length, Scatter, Trace, best_lengths, scatter_of, variance_at
from mitigauge.stats.stages.precision import FIRST_ROUNDS, rounds_by_workload

SETTINGS = ("off", "on")


def lengths(*scatters, seconds=(120, 60, 40, 24, 12, 8, 4)):
    """A workload of 120 s at its full length, with 5 s of set-up."""
    return [Length(each / 120, 5 + each, variance_at(each / 120, scatters)) for each in seconds]


def best_length(own, boot_seconds):
    return best_lengths([own], boot_seconds)[0]


def trace(random, setting, number, share=1.0, between=0.02, part_noise=0.05, shape=1.0):
    parts = shape * math.exp(random.normal(0, between)) * (1 + random.normal(0, part_noise, round(30 * share)))
    return Trace(setting, number, share, parts.mean(), parts)


def first_round(seed, **truth):
    random = np.random.default_rng(seed)
    return [trace(random, setting, 1, **truth) for setting in SETTINGS]


@pytest.mark.parametrize(("between", "within", "boot"), [(0.02, 0.005, 240), (0.01, 0.003, 60), (0.03, 0.001, 600)])
def test_the_length_is_as_good_as_kalibera_and_jones_give(between, within, boot):
    def cost(share):
        return (boot + 5 + 120 * share) * (between**2 + within**2 / share)

    optimum = math.sqrt((boot + 5) / 120 * within**2 / between**2)
    chosen = best_length(lengths(Scatter(between**2, within**2, 0), seconds=np.geomspace(0.1, 120, 200)), boot)
    assert optimum * 0.95 < chosen.share < 1
    assert cost(chosen.share) <= 1.031 * cost(optimum)


def test_the_noisiest_metric_decides():
    quiet, noisy = Scatter(0.02**2, 0.001**2, 0), Scatter(0.02**2, 0.05**2, 0)
    assert best_length(lengths(quiet), 240).share < 0.2
    assert best_length(lengths(quiet, noisy), 240).share == 1


def test_the_workload_that_decides_the_boots_pays_for_them():
    usual, noisy = lengths(Scatter(0.02**2, 0.003**2, 0)), lengths(Scatter(0.05**2, 0.02**2, 0))
    *others, decisive = best_lengths([*[usual] * 11, noisy], 240)
    assert max(each.share for each in others) < 0.2
    assert decisive.share > best_length(noisy, 240 / 12).share


def test_both_noises_are_recovered_from_trials_of_unequal_length():
    random = np.random.default_rng(1)
    shares = [1.0, *[0.2] * 300]
    found = scatter_of([trace(random, each, at, share, 0.04) for at, share in enumerate(shares) for each in SETTINGS])
    assert (math.sqrt(found.between), math.sqrt(found.within)) == pytest.approx((0.04, 0.05 / math.sqrt(30)), rel=0.1)


@pytest.mark.parametrize(
    ("shape", "least"),
    [
        (np.r_[0.85, np.ones(29)], (0.35, 0.7)),  # 15% for a thirtieth is 1% of half a trial
        (np.linspace(0.9, 1.1, 30), (1, 1)),
        (np.r_[np.ones(26), [0.8] * 4], (1, 1)),  # as at a checkpoint
    ],
)
def test_a_trial_outlasts_its_warm_up(shape, least):
    for seed in range(20):
        scatter = scatter_of(first_round(seed, shape=shape, part_noise=0.01))
        assert least[0] <= scatter.least_share <= least[1]


def test_noise_is_seldom_taken_for_warm_up():
    assert np.mean([scatter_of(first_round(seed)).least_share > 0 for seed in range(500)]) < 0.02


def test_a_lone_sample_shows_nothing():
    assert scatter_of([Trace(setting, 1, 1.0, 5.0, [5.0]) for setting in SETTINGS]) is None


def sized_runs(count, fixed_rounds=None, seed=7, **truth):
    """Returns each machine's last comparison, and its trials. Nothing differs, but short trials are 3% slower."""
    random = np.random.default_rng(seed)
    traces, ended = [first_round([seed, 1, machine], **truth) for machine in range(count)], {}
    rounds = dict.fromkeys(range(count), (fixed_rounds or FIRST_ROUNDS) - 1)
    while rounds:
        observations = []
        for machine, more in rounds.items():
            own = traces[machine]
            share, done = best_length(lengths(scatter_of(own)), 20).share, own[-1].round
            shape = 1 if share == 1 else 0.97
            numbers = range(done + 1, done + more + 1)
            own += [trace(random, each, at, share, shape=shape, **truth) for at in numbers for each in SETTINGS]
            case = {"machine": str(machine), "workload": "w", "params": {}, "metric": "m", "unit": "1/s"}
            observations += [
                Observation(**case, better="higher", setting=each.setting, round=each.round, samples=[each.value])
                for each in own
            ]
        comparisons = compare(observations, "off", stopping="fixed" if fixed_rounds else "until").comparisons
        ended |= {int(each.machine): each for each in comparisons}
        own = {int(each.machine): [each] for each in comparisons}
        rounds = {} if fixed_rounds else rounds_by_workload(own, 0.03, FIRST_ROUNDS, FIRST_ROUNDS + 30)
    return list(ended.values()), traces


@pytest.mark.parametrize(("fixed_rounds", "held"), [(5, (0.93, 0.97)), (None, (0.95, 0.99))])
def test_intervals_hold_with_unequal_lengths_and_workloads_that_stop_by_themselves(fixed_rounds, held):
    comparisons, traces = sized_runs(3000 if fixed_rounds else 1000, fixed_rounds, part_noise=0.04)
    assert np.mean([own[-1].share < 1 for own in traces]) > 0.9
    assert held[0] <= np.mean([each.ci_low <= 1 <= each.ci_high for each in comparisons]) <= held[1]
    assert np.mean([each.verdict in ("slower", "faster") for each in comparisons]) <= 1 - held[0]


if __name__ == "__main__":
    for rounds in (5, None):
        made = [each for seed in range(10) for each in sized_runs(1000, rounds, seed, part_noise=0.04)[0]]
        missed = np.mean([not each.ci_low <= 1 <= each.ci_high for each in made])
        print(f"{f'{rounds} rounds' if rounds else 'until ±3%'}: {missed:.1%} of {len(made):,} intervals miss")
