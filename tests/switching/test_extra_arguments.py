"""An argument that only the host's policy allows, from its definition to the proof of restoration."""

from tests.support.simulated_machine import OPEN_POLICY
from tests.switching.lab import unique


def define(lab, arguments):
    name = unique("extra")
    return name, lab.service.api.post("/settings", json={"name": name, "arguments": arguments})


def test_it_runs_only_where_and_while_the_policy_allows_it(lab):
    word = f"{unique('guard').replace('-', '_')}=off"
    assert define(lab, word)[1].is_client_error
    machine, other = lab.add({**OPEN_POLICY, "extra_arguments": [word]}), lab.add()
    assert define(lab, f"{word} init=/bin/sh")[1].is_client_error
    name, reply = define(lab, word)
    assert reply.is_success, reply.text
    assert f'extra_arguments = ["{word}"]' in lab.refusal(other, [name])

    run = lab.run(machine, ["default", name])
    assert lab.statuses(run["id"]) == ["finished", "finished"]
    assert sum(boot.has(word) for boot in machine.boots) == 1
    assert "changed_nothing" not in lab.warnings(run["id"])[name]
    lab.assert_restored(run, machine)

    machine.stop_agent()
    planned_before = lab.start(machine, [name])
    machine.set_policy(OPEN_POLICY)
    machine.start_agent()
    assert f'extra_arguments = ["{word}"]' in lab.wait(planned_before, "failed")["jobs"][0]["problem"]
    assert sum(boot.has(word) for boot in machine.boots) == 1


def test_under_manual_the_machine_counts_as_weakened_until_the_argument_is_gone(lab):
    machine = lab.add({"allow_weakening": True, "extra_arguments": ["nokaslr"]})
    name, _ = define(lab, "nokaslr")
    run_id = lab.start(machine, [name])
    line = lab.wait_for_activity(run_id, f"to boot {name}")["instruction"].split("`")[1]
    machine.reboot((machine.default_entry[0], line))
    lab.wait_for_activity(run_id, "to boot the default entry")
    assert (machine.boot.has("nokaslr"), lab.alarms(machine)) == (True, ["weakened"])
    machine.reboot()
    lab.assert_restored(lab.wait(run_id), machine)
    assert lab.statuses(run_id) == ["finished"]
