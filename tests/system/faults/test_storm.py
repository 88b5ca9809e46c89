"""Nothing is lost, doubled or left applied, whatever fails. MITIGAUGE_FAULT_SEED gives another schedule."""

import os

import pytest

from tests.support.waiting import wait_until
from tests.system.faults.network import CUT
from tests.system.faults.promises import breaches
from tests.system.faults.storm import Storm
from tests.system.faults.users import Users

SEED = int(os.environ.get("MITIGAUGE_FAULT_SEED", "1"))


def tally(storm):
    runs = storm.cluster.rows("SELECT state, count(*) FROM runs WHERE kind = 'measured' GROUP BY 1")
    problems = storm.cluster.rows("SELECT left(problem, 60), count(*) FROM jobs WHERE problem > '' GROUP BY 1")
    trials = [each.request["trial_id"] for each in storm.network.acknowledged("trials")]
    uploads = [each.request["name"] for each in storm.network.acknowledged("results")]
    return (
        f"\nSeed {SEED}, {storm.struck.total()} faults: {dict(storm.struck)}\n"
        f"Runs: {dict(runs)}. Simulated boots: {sum(len(each.boots) for each in storm.machines)}.\n"
        f"Acknowledged: {len(set(trials))} trials in {len(trials)} reports, "
        f"{len(set(uploads))} uploads in {len(uploads)} requests.\nProblems of jobs: {dict(problems)}"
    )


@pytest.mark.parametrize(
    ("faults", "machines"),
    [pytest.param(13, 2, marks=pytest.mark.abridged), pytest.param(200, 3, marks=pytest.mark.long)],
)
def test_the_promises_hold_and_are_seen_to_break_without_idempotency(tmp_path, faults, machines):
    """In one test, since the service is slow to start."""
    print(f"The logs are in {tmp_path}.")
    with Storm(tmp_path, machines, SEED) as storm:
        storm.start()
        storm.blow(faults)
        storm.wait_for_calm()
        print(tally(storm))
        assert breaches(storm) == {}

        storm.network.passed_on = ("Authorization", "Content-Type")
        storm.network.armed.append((CUT, "results"))
        before = len(storm.network.acknowledged("results"))
        with Users(storm.network, storm.cluster.token, [], SEED, prefix="keyless"):
            wait_until(lambda: len(storm.network.acknowledged("results")) >= before + 2)
        storm.wait_for_calm()
        assert breaches(storm) == {
            "acknowledged_uploads_are_stored_once": ["keyless 0 has 2 results, and 4 are stored."]
        }
