"""A process's status is in a capture on arm64, and must not be read as a vulnerability. The machine is synthetic."""

from dataclasses import replace

import pytest

from mitigauge_agent.state.live import observe_state
from mitigauge_core.host.system import System
from mitigauge_core.protocol import Vulnerability
from mitigauge_core.settings.verification import mismatches
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.differences import mitigation_differences
from tests.settings.machines import catalogue

MITIGATED = "Mitigation: Speculative Store Bypass disabled via prctl"


def observed(root, store_bypass, process):
    files = {
        "proc/cpuinfo": "processor\t: 0\nCPU implementer\t: 0x41",
        "proc/cmdline": "ro",
        "proc/self/status": f"Speculation_Store_Bypass:\t{process}",
        "sys/devices/system/cpu/vulnerabilities/mds": "Not affected",
        "sys/devices/system/cpu/vulnerabilities/spec_store_bypass": store_bypass,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return observe_state(System(root))


@pytest.mark.parametrize(
    ("setting", "store_bypass", "process"),
    [
        ("off", "Vulnerable", "vulnerable"),
        ("no-ssbd", "Vulnerable", "vulnerable"),
        ("ssbd-always", MITIGATED, "not vulnerable"),
    ],
)
def test_thread_vulnerable_is_no_vulnerability_on_arm64(tmp_path, setting, store_bypass, process):
    before, after = observed(tmp_path, MITIGATED, "thread vulnerable"), observed(tmp_path, store_bypass, process)
    assert list(before.vulnerabilities) == list(after.vulnerabilities) == ["mds", "spec_store_bypass"]
    expected = catalogue(before, "aarch64")[setting].expected
    assert mismatches(expected, after) == []
    assert mismatches(expected, before)


def test_a_state_that_the_release_stored_still_proves_a_restoration(tmp_path):
    now = observed(tmp_path, MITIGATED, "thread vulnerable")
    stored = replace(now, vulnerabilities={**now.vulnerabilities, "thread": Vulnerability("vulnerable", "vulnerable")})
    assert mitigation_differences(stored, now) == []


@pytest.mark.parametrize(
    "other",
    ["Speculation_Store_Bypass:\tvulnerable", "SpeculationIndirectBranch:\tunknown", "## /proc/cmdline\nroot=unknown"],
)
def test_other_lines_with_the_same_words_are_no_vulnerabilities(other):
    assert list(read_state(f"mds: Not affected\n{other}\n").vulnerabilities) == ["mds"]
