"""A machine's own changes fire triggers and raise alerts. A run's changes do neither."""

from dataclasses import replace

from mitigauge_core.protocol import Vulnerability
from tests.service.scripted_agent import ScriptedAgent
from tests.support.simulated_machine import ARGUMENTS, KERNEL, OLD_KERNEL, OPEN_POLICY
from tests.support.ticking import alerts_about, unique
from tests.switching.lab import Lab

ON_CHANGE = {"cron": None, "on_change": True}


def become(agent, **state):
    agent.state = replace(agent.state, **state)
    return agent.poll()


def state_alerts(service, machine):
    return [each["body"] for each in alerts_about(service, machine.name) if each["event"] == "state-changed"]


def test_a_new_kernel_triggers_one_run_whose_own_boots_trigger_none(service, schedules):
    with Lab(service) as lab:
        machine = lab.add({**OPEN_POLICY, "kernels": ["*"]})
        schedule = schedules.add(lab.request(machine, [f"no-pti+kernel={OLD_KERNEL}"]), **ON_CHANGE)
        # Booted by hand, this kernel would not come back after a run, so none is started.
        machine.reboot((OLD_KERNEL, ARGUMENTS))
        assert f"A reboot would start kernel {KERNEL}" in schedules.wait_for_firing(schedule)["problem"]

        machine.reboot()
        fired = schedules.wait_for_firing(schedule, 2)
        assert (fired["reason"], fired["problem"]) == (f"{machine.name}: kernel {OLD_KERNEL} → {KERNEL}", None)
        lab.wait(fired["run_id"])
        lab.wait_for_polls(machine)
        assert [boot.kernel for boot in machine.boots[2:]] == [OLD_KERNEL, KERNEL]
        assert len(schedules.settled_firings(schedule)) == 2
        assert state_alerts(service, machine) == [f"kernel {KERNEL} → {OLD_KERNEL}", f"kernel {OLD_KERNEL} → {KERNEL}"]


def test_only_changed_machines_are_measured_and_later_changes_share_one_run(service, schedules):
    label, agents = unique("label"), [ScriptedAgent(service) for _ in range(4)]
    first, second, third, outsider = agents
    for each in (first, second, third):
        become(each, microcode="0x1")
        schedules.label(each, label)
    schedule = schedules.add(first.request(machines=[], labels=[label]), **ON_CHANGE)
    at_times_only = schedules.add(first.request())

    become(first, microcode="0x2")
    fired = schedules.wait_for_firing(schedule)
    assert fired["reason"] == f"{first.name}: microcode 0x1 → 0x2"
    assert schedules.run_of(fired)["machines"] == [first.name]

    for each in (second, third, outsider):
        become(each, kernel="9.1")
    assert len(schedules.settled_firings(schedule)) == 1
    first.do(first.poll())
    assert schedules.run_of(schedules.wait_for_firing(schedule, 2))["machines"] == sorted([second.name, third.name])
    assert schedules.firings(at_times_only) == []


def test_another_change_of_state_raises_an_alert_and_fires_nothing(service, schedules, agent):
    become(agent, vulnerabilities={"mds": Vulnerability("mitigated", "Mitigation: Clear CPU buffers")})
    earlier = len(state_alerts(service, agent))
    schedule = schedules.add(agent.request(), **ON_CHANGE)
    become(agent, raw="only the raw text differs")
    become(agent, vulnerabilities={"mds": Vulnerability("vulnerable", "Vulnerable")})
    agent.poll()
    assert state_alerts(service, agent)[earlier:] == ["mds now vulnerable"]
    assert schedules.settled_firings(schedule) == []


def test_what_a_run_left_behind_is_no_change_of_the_machines_own(service, schedules, agent):
    schedule, own = schedules.add(agent.request(), **ON_CHANGE), agent.state.kernel
    agent.start_run()
    job = agent.poll()
    become(agent, kernel="the run's")
    agent.end(job, "failed", restored=False).raise_for_status()
    agent.poll()
    service.api.post(f"/machines/{agent.machine_id}/release", json={"reason": "Seen to."}).raise_for_status()
    agent.poll()
    become(agent, kernel=own)
    assert schedules.settled_firings(schedule) == []
    assert state_alerts(service, agent) == []

    become(agent, kernel="9.1")
    assert schedules.wait_for_firing(schedule)["reason"] == f"{agent.name}: kernel {own} → 9.1"


def test_a_change_is_noticed_in_the_poll_that_takes_a_job(service, agent):
    own = agent.state.kernel
    agent.start_run()
    assert become(agent, kernel="9.1")
    assert state_alerts(service, agent) == [f"kernel {own} → 9.1"]


def test_a_paused_schedule_makes_up_for_nothing(service, schedules, agent):
    schedule = schedules.add(agent.request(), on_change=True)
    service.api.post(f"/schedules/{schedule['id']}/pause").raise_for_status()
    become(agent, kernel="9.1")
    schedules.make_due(schedule)
    assert schedules.settled_firings(schedule) == []
    service.api.post(f"/schedules/{schedule['id']}/resume").raise_for_status()
    assert schedules.settled_firings(schedule) == []
    assert schedules.view(schedule)["due_at"] == schedule["due_at"]
