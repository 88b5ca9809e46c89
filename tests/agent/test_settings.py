import json
import subprocess
from dataclasses import replace

import pytest

from mitigauge_agent.state.live import observe_state
from mitigauge_agent.switches.prctl import why_unavailable
from mitigauge_agent.switches.registry import offered_settings
from mitigauge_core.protocol import Vulnerability
from tests.support.jobs import AGENT, job_of, leave_job, workload

SETTINGS = {setting.name: setting for setting in offered_settings()}
SHORT_CALLS = workload("indirect-call", samples=3, milliseconds=5)
SHORT_PGBENCH = workload("pgbench", scale=1, transactions=20, warmup=0)


def test_thunks_are_in_the_binary_only_under_retpoline_build(agent):
    (plain, retpoline), _ = agent.run(job_of([SHORT_CALLS], [SETTINGS["as-is"], SETTINGS["retpoline-build"]]))
    assert plain["status"] == retpoline["status"] == "finished"
    assert plain["executions"][0]["thunks"] == []
    assert any("indirect_thunk" in name or "retpoline" in name for name in retpoline["executions"][0]["thunks"])


@pytest.mark.parametrize("control", ["ssbd", "stibp"])
def test_this_kernel_either_applies_a_control_or_yields_no_result(agent, control):
    """Which of the two depends on the machine. The guest tests have one of each."""
    setting = SETTINGS[control]
    (trial,), _ = agent.run(job_of([SHORT_PGBENCH], [setting]))
    if setting.unavailable is None or "already on" in setting.unavailable:
        processes = trial["executions"][0]["processes"]
        assert trial["status"] == "finished"
        assert {each["controls"][control] for each in processes} == {"on"}
        assert "postgres backend" in {each["name"] for each in processes}
    else:
        assert trial["status"] == "void"
        assert trial["executions"][0]["measurements"] == []


@pytest.mark.parametrize("key", ["process.ssbd", "process.stibp", "binary.thunks"])
def test_a_baseline_that_is_not_as_expected_voids_the_trial(agent, key):
    expected = SETTINGS["as-is"].expected
    wrong = replace(SETTINGS["as-is"], expected={**expected, key: "off" if expected[key] == "on" else "on"})
    (void, good), end = agent.run(job_of([SHORT_CALLS], [wrong, SETTINGS["as-is-again"]]))
    assert (void["status"], good["status"], end["outcome"]) == ("void", "finished", "finished")
    assert f"expects {key}" in void["problem"]
    assert void["executions"][0]["measurements"] == []


def test_a_job_resumed_under_other_mitigations_gives_no_result(agent):
    now = observe_state()
    earlier = replace(now, vulnerabilities={**now.vulnerabilities, "mds": Vulnerability("mitigated", "Mitigation: X")})
    leave_job(agent.data_dir, job_of([SHORT_CALLS]), state_before=earlier)
    agent.start()
    (trial,), _ = agent.reports()
    assert (trial["status"], trial["executions"]) == ("void", [])
    assert f"mds was 'Mitigation: X' and is {now.vulnerabilities['mds'].raw!r}" in trial["problem"]


@pytest.mark.parametrize(
    ("control", "before", "after", "reason"),
    [
        ("ssbd", "thread vulnerable", "thread mitigated", None),
        ("stibp", "conditional enabled", "conditional disabled", None),
        ("ssbd", "vulnerable", None, "refuses"),
        ("stibp", "always enabled", None, "refuses"),
        ("ssbd", "thread vulnerable", "thread vulnerable", "refuses"),
        ("ssbd", "thread force mitigated", "thread force mitigated", "already on"),
        ("stibp", "always disabled", "always disabled", "already on"),
        ("ssbd", "not vulnerable", None, "not affected"),
        ("stibp", None, None, "could not be verified"),
    ],
)
def test_the_reason_follows_the_kernels_words(control, before, after, reason):
    found = why_unavailable(control, *({control: words} if words else {} for words in (before, after)))
    assert found is None if reason is None else reason in found


def test_doctor_names_the_package_for_what_is_missing(tmp_path):
    result = subprocess.run([*AGENT, "doctor", "--json"], env={"PATH": str(tmp_path)}, capture_output=True, check=True)
    report = json.loads(result.stdout)
    unavailable = {each["name"]: each["unavailable"] for each in report["workloads"] + report["settings"]}
    assert unavailable["as-is"] is None
    for name in ("syscall", "indirect-call", "retpoline-build"):
        assert "apt-get install gcc" in unavailable[name]
