"""Knobs and states on temporary roots. Their contents are synthetic."""

import subprocess

import pytest

from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import System
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.knobs import KNOBS, knob_script, writable_knobs, write_knob
from tests.settings.machines import SYNTHETIC_FREEBSD

CPU = "/sys/devices/system/cpu"


def put(system, files, mode=0o755):
    for name, content in files.items():
        system.path(name).parent.mkdir(parents=True, exist_ok=True)
        system.path(name).write_text(f"{content}\n")
        system.path(name).chmod(mode)


@pytest.fixture
def linux(tmp_path):
    system = System(tmp_path / "a root")
    knobs = {"retp_enabled": "0", "ibrs_enabled": "1", "smt": "on", "vmentry_l1d_flush": "not required"}
    put(system, {KNOBS[name].path: value for name, value in knobs.items()})
    put(system, {KNOBS["ibpb_enabled"].path: "1"}, 0o400)
    put(
        system,
        {
            "/proc/cmdline": "ro nopti",
            "/proc/sys/kernel/osrelease": "3.10.0-1160.el7.x86_64",
            "/proc/cpuinfo": "processor: 0\nvendor_id: GenuineIntel\nflags: pcid hypervisor\n\n" * 3,
            "/proc/meminfo": "MemTotal:    1024 kB",
            f"{CPU}/vulnerabilities/meltdown": "Vulnerable",
            f"{CPU}/smt/active": "1",
        },
    )
    return system


@pytest.fixture
def freebsd(tmp_path):
    system = System(tmp_path)
    _, _, sysctls, cpu = (section.partition("\n")[2] for section in SYNTHETIC_FREEBSD.split("## "))
    hardware = "hw.ncpu: 8\nhw.physmem: 4096\nhw.machine_arch: amd64\nhw.model: Xeon\nkern.vm_guest: none"
    earlier_boot = '  Origin="AuthenticAMD"  Id=0x1  Family=0x17\n  IA32_ARCH_CAPS=0x1<RDCL_NO>\n'
    put(
        system,
        {
            "/bin/freebsd-version": "",
            "/sysctls": f"{sysctls}{hardware}",
            "/sbin/sysctl": f'#!/bin/sh\n[ "$1" = -i ] || {{ echo "$1" >>{tmp_path}/written; exit; }}\n'
            f'shift; for name; do grep "^$name:" {tmp_path}/sysctls; done; true',
            "/bin/kenv": "#!/bin/sh\nprintf '%s\\n' 'vm.pmap.pti=\"0\"' 'geom.secret=\"x\"' 'mitigauge.boot=\"1f\"'",
            "/var/run/dmesg.boot": f"{earlier_boot}CPU: Xeon (3400 MHz K8-class CPU)\n{cpu}real memory = 4096",
        },
    )
    return system


def test_linux_is_read_through_its_root(linux):
    state, facts = observe_state(linux), observe_facts(linux)
    assert (state.kernel, state.cmdline, list(state.vulnerabilities)) == (
        "3.10.0-1160.el7.x86_64",
        "ro nopti",
        ["meltdown"],
    )
    assert (state.pti, state.pcid, state.smt, state.knobs["ibpb_enabled"]) == (False, True, True, "1 (read-only)")
    assert read_state(state.raw) == state
    assert (facts.cpus, facts.memory_bytes, facts.guest, facts.container) == (3, 2**20, True, False)


def test_only_what_can_be_put_back_is_writable_and_ibrs_comes_before_retpolines(linux):
    assert list(writable_knobs(observe_state(linux)).items()) == [
        ("smt", "on"),
        ("ibrs_enabled", "1"),
        ("retp_enabled", "0"),
    ]


@pytest.mark.parametrize(("name", "value"), [("smt", "off"), ("smt", "4"), ("retp_enabled", "1")])
def test_python_and_the_shell_write_the_same(linux, name, value):
    before = observe_state(linux)
    write_knob(linux, name, value)
    after = observe_state(linux)
    assert after.knobs == {**before.knobs, name: value}
    for state in (before, after):
        subprocess.run(["sh", "-c", knob_script(linux, name, state.knobs[name])], check=True)
        assert observe_state(linux) == state


@pytest.mark.parametrize(("name", "value"), [("smt", "forceoff"), ("smt", "on; true"), ("../x", "1")])
def test_nothing_else_is_written(linux, name, value):
    for write in (write_knob, knob_script):
        with pytest.raises(AgentError, match="not a knob"):
            write(linux, name, value)


def test_a_missing_knob_is_not_made(linux):
    with pytest.raises(AgentError, match="No such file"):
        write_knob(linux, "pti_enabled", "1")
    assert subprocess.run(["sh", "-c", knob_script(linux, "pti_enabled", "1")]).returncode != 0
    assert "pti_enabled" not in observe_state(linux).knobs


@pytest.mark.parametrize(("said", "forced"), [("not vulnerable", "1"), ("thread vulnerable", "0")])
def test_forced_ssbd_is_seen_on_arm64(linux, said, forced):
    files = {
        "/proc/cpuinfo": "CPU implementer: 0x41",
        "/proc/self/status": f"Speculation_Store_Bypass:\t{said}",
        f"{CPU}/vulnerabilities/spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    }
    put(linux, files)
    assert observe_state(linux).knobs["ssbd_forced"] == forced


def test_freebsd_state_and_facts(freebsd):
    state, facts = observe_state(freebsd), observe_facts(freebsd)
    assert (state.kernel, state.cmdline) == ("14.1-RELEASE", "vm.pmap.pti=0 mitigauge.boot=1f")
    assert (state.pti, state.pcid, state.smt) == (True, True, True)  # by the sysctl, whatever the loader asked for
    assert {name: each.status for name, each in state.vulnerabilities.items()} == {
        "mds": "vulnerable",
        "meltdown": "mitigated",
        "spec_store_bypass": "vulnerable",
        "spectre_v2": "vulnerable",
        "srbds": "mitigated",
        "tsx_async_abort": "vulnerable",
        "zenbleed": "not-affected",
    }
    assert "secret" not in state.raw
    assert read_state(state.raw) == state
    assert (facts.system, facts.architecture, facts.cpus, facts.guest) == ("FreeBSD", "amd64", 8, False)
    assert (facts.cpu_vendor, facts.cpu_family, facts.cpu_model, facts.cpu_stepping) == ("GenuineIntel", "6", "94", "3")
    assert "md_clear" in facts.cpu_flags


def test_freebsd_restores_taa_before_mds(freebsd):
    knobs = writable_knobs(observe_state(freebsd))
    for name, value in knobs.items():
        write_knob(freebsd, name, value)
        subprocess.run(["sh", "-c", knob_script(freebsd, name, value)], check=True)
    written = freebsd.read("/written").split()
    assert written[::2] == written[1::2]
    assert written.index("machdep.mitigations.taa.enable=0") < written.index("hw.mds_disable=0")
    assert "vm.pmap.pti" not in knobs


@pytest.mark.parametrize(
    ("cpu", "status"),
    [
        ("", "unknown"),
        ('  Origin="AuthenticAMD"  Id=0x1', "not-affected"),
        ('  Origin="GenuineIntel"  Id=0x1', "vulnerable"),
        ('  Origin="GenuineIntel"  Id=0x1\n  IA32_ARCH_CAPS=0x1<RDCL_NO>', "not-affected"),
    ],
)
def test_bare_sysctl_output_claims_no_more_than_it_shows(cpu, status):
    state = read_state(f"vm.pmap.pti=0\nhw.ibrs_active: 1\n{cpu}\n")
    assert (state.vulnerabilities["meltdown"].status, state.pti, state.cmdline) == (status, False, None)
