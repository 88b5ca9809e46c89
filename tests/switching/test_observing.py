"""The real agent observes for the service. Its policy is a simulated machine's, and its counts are this machine's."""

import json

import psutil

from tests.support.ticking import sql
from tests.support.waiting import wait_until

OBSERVING = {"allow_observing": True}


def start(lab, machine, seconds):
    lab.service.api.post("/observations", json={"machines": [machine.name], "seconds": seconds}).raise_for_status()


def wait_for(lab, machine, stage):
    def arrived():
        [found] = lab.get(f"/rates?machine={machine.name}")
        return found["request"]["stage"] == stage and found

    return wait_until(arrived, what=f"the observation to be {stage}", pause=0.2)


def children(machine):
    return psutil.Process(machine._agent.pid).children()


def test_it_counts_only_with_consent_which_is_not_that_to_reboot(lab):
    machine = lab.add()
    observe = ("observe", "--machine", machine.name, "--seconds", "2", "--wait", "--json")
    refused = lab.service.cli(*observe)
    assert (refused.returncode, "allow_observing = true" in refused.stderr) == (1, True)

    # The agent does not rely on the service's check.
    sql(lab.service, "UPDATE machines SET policy = %s WHERE name = %s", json.dumps(OBSERVING), machine.name)
    refused = lab.service.cli(*observe)
    [found] = json.loads(refused.stdout)
    assert (refused.returncode, found["observation"]) == (1, None)
    assert "allow_observing = true" in found["request"]["problem"]

    machine.set_policy(OBSERVING)
    lab.wait_for_polls(machine)
    done = lab.service.cli(*observe)
    [found] = json.loads(done.stdout)
    assert (done.returncode, found["observation"]["seconds"] >= 2) == (0, True)
    assert found["observation"]["rates"]["context_switches"] > 0
    lab.assert_as_found(machine)


def test_it_stays_online_gives_way_to_a_run_and_stops_when_consent_is_withdrawn(lab):
    machine = lab.add(OBSERVING)
    start(lab, machine, 900)
    began = wait_for(lab, machine, "observing")["request"]["since"]
    lab.wait_for_polls(machine)
    [counting] = children(machine)

    lab.run([machine], settings=("as-is",), rounds=1)
    assert not counting.is_running()
    assert wait_for(lab, machine, "observing")["request"]["since"] > began
    lab.wait_for_polls(machine)
    [counting] = children(machine)

    machine.set_policy({})
    found = wait_for(lab, machine, "failed")
    assert (found["observation"], counting.is_running()) == (None, False)
    assert found["request"]["problem"] == "The host's policy stopped allowing it meanwhile."
