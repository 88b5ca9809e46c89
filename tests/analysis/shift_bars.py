"""Simulated histories for the shift detector. `python -m tests.analysis.shift_bars` prints its figures."""

import numpy as np

from mitigauge.stats.summaries.shifts import WINDOW, alarms, find_shifts

RUNS, FIRST_CHECK, NOISE = 100, 20, 0.01


def flat(random, spikes=0.0):
    return 1 + NOISE * random.standard_normal(RUNS) - 0.1 * (random.random(RUNS) < spikes)


def share_found(histories, seed=1):
    """Of lasting 3% shifts, those found within five runs and put at the change that caused them.

    Each history also has two changes that do nothing.
    """
    random, found = np.random.default_rng(seed), 0
    for _ in range(histories):
        values, start = flat(random), int(random.integers(FIRST_CHECK, RUNS - WINDOW))
        values[start:] *= 1 + random.choice([-0.03, 0.03])
        changes = {start, *random.integers(1, RUNS, 2).tolist()}
        checks = (find_shifts(values[:end].tolist(), changes) for end in range(start + 1, start + WINDOW + 1))
        found += any(shift.index == start for shifts in checks for shift in shifts)
    return found / histories


def share_alarmed(histories, spikes=0.0, seed=2):
    """Of histories with no shift, those that show one at any check."""
    random, alarmed = np.random.default_rng(seed), 0
    for _ in range(histories):
        values = flat(random, spikes).tolist()
        # Only a history with an alarm can show a shift, so the others need not be checked 80 times.
        if any(True for _ in alarms(np.log(values).tolist())):
            alarmed += any(find_shifts(values[:end]) for end in range(FIRST_CHECK, RUNS + 1))
    return alarmed / histories


def share_left(histories, seed=2, clear=False):
    """Of flat histories, those that show a shift, or a clear one, at the last check."""
    random = np.random.default_rng(seed)
    found = (find_shifts(flat(random).tolist()) for _ in range(histories))
    return sum(any(each.is_clear or not clear for each in shifts) for shifts in found) / histories


if __name__ == "__main__":
    print(f"3% shift found within five runs, at its cause: {share_found(4000, seed=11):.1%}")
    print(f"flat, an alarm at any check: {share_alarmed(4000, seed=12):.1%}")
    print(f"5% spikes of 10%, an alarm at any check: {share_alarmed(4000, 0.05, seed=13):.1%}")
    print(f"flat, an alarm left at the last check: {share_left(4000, seed=12):.1%}")
    print(f"flat, a clear one left at the last check: {share_left(4000, seed=12, clear=True):.2%}")
