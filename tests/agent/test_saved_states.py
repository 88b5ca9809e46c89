"""Saved state files. Every text written out here is synthetic; the others come from the tools, run on this machine."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, fields, replace
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.terminal import as_shown
from mitigauge_core.protocol import Facts
from mitigauge_core.state.capture import read_state
from mitigauge_core.state.merging import merged
from mitigauge_core.state.saved import format_name, read_saved
from tests.support.jobs import AGENT

CAPTURES = Path(__file__).parent / "captures"
FOLDER = "/sys/devices/system/cpu/vulnerabilities"
CHECKER = "spectre-meltdown-checker"
LOG = "Model: small\nStatus: Unknown\nflags: -O2\nprogress: 1.0 s, 5996.4 tps\ntps = 5996.4\n"

SYSFS = f"{FOLDER}/mds:Mitigation: Clear CPU buffers; SMT vulnerable\n{FOLDER}/meltdown:Mitigation: PTI\n"
LSCPU = """\
Architecture:          x86_64
CPU(s):                8
Vendor ID:             GenuineIntel
  Model name:          Example CPU
    CPU family:        6
    Model:             85
    Thread(s) per core: 2
    Flags:             fpu vme de pse tsc pc
                       id hypervisor lahf_lm
                        pti
Vulnerabilities:
  Mds:                 Mitigation; Clear CPU
                        buffers; SMT vulnera
                       ble
  Meltdown:            Mitigation; PTI
"""
LSCPU_JSON = json.dumps(
    {
        "lscpu": [
            {
                "field": "Vulnerabilities:",
                "data": None,
                "children": [{"field": "Meltdown:", "data": "Mitigation; PTI"}],
            }
        ]
    },
    indent=1,
)
X86_CPU = (
    "processor\t: {}\nvendor_id\t: GenuineIntel\nmicrocode\t: 0xf0\ncpu MHz\t\t: 80{}\nsiblings\t: 2\ncpu cores\t: 1\n"
)
X86_CPU += "flags\t\t: fpu pcid lahf_lm pti\nbugs\t\t: cpu_meltdown\n\n"
CPUINFO = X86_CPU.format(0, 1) + X86_CPU.format(1, 2)
ARM_CPU = "processor\t: {}\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: {}\n\n"
SYSCTL = "vm.pmap.pcid_save_cnt: 17\nvm.pmap.pti: 1\nvm.pmap.pcid_enabled: 0\nhw.ncpu: 4\nhw.ibrs_active: 0\n"
UNAME = "Linux db1 6.1.0-9-amd64 #1 SMP Mon May 8 2023 x86_64 GNU/Linux\n"

VERDICTS = [
    ("CVE-2017-5753", "UNK", "no image"),
    ("CVE-2017-5715", "VULN", "no retpolines"),
    ("CVE-2017-5754", "OK", "Mitigation: PTI"),
    ("CVE-2018-3639", "OK", "this model is not affected"),
]
WORDS = {"OK": "NOT VULNERABLE", "VULN": "VULNERABLE", "UNK": "UNKNOWN"}
FLAGS = {"OK": False, "VULN": True, "UNK": None}


def each_verdict(line):
    return "".join(f"{line(*verdict)}\n" for verdict in VERDICTS)


CHECKER_FORMS = {
    "old": each_verdict(lambda cve, status, why: f"{cve} [x] aka 'X'\n> STATUS:  {WORDS[status]}  ({why})"),
    "coloured": each_verdict(
        lambda cve, status, why: f"\x1b[1;34m{cve} aka 'X'\x1b[0m\n> STATUS: \x1b[42m {WORDS[status]} \x1b[0m ({why})"
    ),
    "batch": each_verdict(lambda cve, status, why: f"{cve}: {status} ({why})"),
    "json list": "a warning\n"
    + json.dumps(
        [{"NAME": "X", "CVE": cve, "VULNERABLE": FLAGS[status], "INFOS": why} for cve, status, why in VERDICTS]
    ),
    "json object": json.dumps(
        {
            "meta": {"script_version": "26", "mode": "live"},
            "system": {"kernel_release": "6.1.0", "smt_enabled": True},
            "cpu": None,
            "vulnerabilities": [
                {"cve": cve, "cpu_affected": True, "vulnerable": FLAGS[status], "info": why, "sysfs_message": None}
                for cve, status, why in VERDICTS
            ],
        },
        indent=1,
    ),
    "old prometheus": each_verdict(
        lambda cve, status, why: f'specex_vuln_status{{name="X",cve="{cve}",status="{status}",info="{why}"}} 1'
    ),
    "new prometheus": each_verdict(
        lambda cve, status, why: (
            f'smc_vulnerability_status{{cve="{cve}",cpu_affected="{str("affected" not in why).lower()}"}} '
            f"{list(WORDS).index(status)}"
        )
    ),
}
SAMPLES = [SYSFS, LSCPU, LSCPU_JSON, CPUINFO, SYSCTL, UNAME, *CHECKER_FORMS.values()]


def state_of(text):
    return read_saved(as_shown(text)).state


def statuses(state):
    return {name: each.status for name, each in state.vulnerabilities.items()}


def run(command):
    return subprocess.check_output(command, shell=True, env={"PATH": os.defpath}, stdin=subprocess.DEVNULL).decode()


def report(cve, kernel, status, why):
    return f"{cve} aka 'X'\n* Mitigated according to the /sys interface: YES ({kernel})\n> STATUS: {status} ({why})\n"


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("sysfs", f"grep . {FOLDER}/*"),
        ("sysfs", f"cd {FOLDER}; grep -rn --color=always ."),
        ("sysfs", f"tail {FOLDER}/*"),
        ("sysfs", f"cd {FOLDER}; head *"),
        ("sysfs", f"cd {FOLDER}; for f in *; do echo $f $(cat $f); done"),
        ("sysfs", f'for f in {FOLDER}/*; do echo "$ cat $f"; cat $f; done'),
        ("sysfs", f'cd {FOLDER}; for f in *; do echo "$f:"; cat $f; done'),
        ("lscpu", "lscpu"),
        ("lscpu", "script -qc 'stty cols 60; lscpu' /dev/null"),
        ("lscpu", "lscpu | sed -n 's/^Vulnerability/Schwachstelle/p'"),
        ("lscpu-json", "lscpu -J"),
        ("lscpu-json", "script -qc 'lscpu -J' /dev/null"),
    ],
)
def test_the_tools_of_this_machine_give_its_state(kind, command):
    text, live = as_shown(run(command)), observe_state()
    assert (format_name(text), statuses(state_of(text))) == (kind, statuses(live))
    assert merged([state_of(text), live]).vulnerabilities == live.vulnerabilities


@pytest.mark.parametrize("command", ["cat /proc/cpuinfo", "lscpu", "script -qc 'stty cols 71; lscpu' /dev/null"])
def test_the_tools_of_this_machine_give_its_facts(command):
    facts, live = read_saved(as_shown(run(command))).facts, observe_facts()
    assert (facts["cpus"], facts["cpu_flags"]) == (live.cpus, live.cpu_flags)


def test_everything_in_one_log_gives_the_live_state():
    text = run(f"uname -a; echo '$ cat /proc/cmdline'; cat /proc/cmdline /proc/cpuinfo; lscpu; grep . {FOLDER}/*")
    state, live = state_of(text + LOG), observe_state()
    assert replace(state, raw="", knobs={}, smt=None) == replace(live, raw="", knobs={}, smt=None)
    assert format_name(text) == "sysfs"


def test_the_agents_own_capture_reads_back_unchanged():
    live = observe_state()
    assert state_of(live.raw) == state_of(live.raw + LOG) == state_of(json.dumps(asdict(live), indent=2)) == live
    for path in CAPTURES.rglob("*.txt"):
        assert replace(state_of(path.read_text()), raw="") == replace(read_state(path.read_text()), raw=""), path


def test_the_agents_own_capture_of_freebsd_reads_back_unchanged():
    capture = (
        '## kenv\nvm.pmap.pti="1"\n## sysctl\nvm.pmap.pti: 0\n## /var/run/dmesg.boot (CPU)\n  Origin="GenuineIntel"\n'
    )
    assert state_of(capture + LOG) == read_state(capture)


@pytest.mark.parametrize("text", SAMPLES, ids=range(len(SAMPLES)))
def test_other_text_and_repeats_change_nothing(text):
    saved = read_saved(as_shown(text))
    assert read_saved(as_shown(f"{LOG}$ run\n{text}\n{LOG}{text}\n".replace("\n", "\r\n"))) == saved
    assert saved.results == []
    assert set(saved.facts) <= {field.name for field in fields(Facts)}


def test_lscpu_is_unwrapped():
    saved = read_saved(LSCPU)
    assert saved.state.vulnerabilities["mds"].raw == "Mitigation; Clear CPU buffers; SMT vulnerable"
    assert (saved.state.pti, saved.state.pcid, saved.state.smt) == (True, True, True)
    assert (saved.facts["cpus"], saved.facts["cpu_model"], saved.facts["guest"]) == (8, "85", True)


def test_flags_that_were_cut_off_prove_nothing():
    saved = read_saved("CPU(s): 2\nVendor ID: GenuineIntel\nFlags: fpu vme de\n")
    assert (saved.state.pti, saved.state.pcid, "guest" in saved.facts) == (None, None, False)


def test_cpuinfo_gives_switches_and_no_status():
    saved = read_saved(CPUINFO)
    state = saved.state
    assert (state.vulnerabilities, state.pti, state.pcid, state.smt, state.microcode) == ({}, True, True, True, "0xf0")
    assert (format_name(CPUINFO), saved.facts["cpus"], saved.facts["guest"]) == ("cpuinfo", 2, False)
    assert state_of(CPUINFO.replace("MHz\t\t: 80", "MHz\t\t: 90")) == state
    assert "cpus" not in read_saved(X86_CPU.format(0, 1)).facts


def test_cpuinfo_of_arm64_with_two_kinds_of_core():
    saved = read_saved(ARM_CPU.format(0, "0xd05") + ARM_CPU.format(1, "0xd0b"))
    assert (saved.facts["cpus"], saved.facts["cpu_model"], saved.facts["cpu_flags"]) == (2, "0xd05", ["fp", "asimd"])
    assert (saved.state.pti, saved.state.pcid, "guest" in saved.facts) == (None, None, False)


def test_uname_and_the_command_line():
    saved = read_saved(f"{UNAME}BOOT_IMAGE=/vmlinuz ro nopti\n")
    assert (saved.state.kernel, saved.state.cmdline) == ("6.1.0-9-amd64", "BOOT_IMAGE=/vmlinuz ro nopti")
    assert saved.facts == {"hostname": "db1", "system": "Linux", "architecture": "x86_64"}


@pytest.mark.parametrize("form", CHECKER_FORMS)
def test_every_form_of_the_checker_reads_the_same(form):
    assert format_name(as_shown(CHECKER_FORMS[form])) == CHECKER
    assert statuses(state_of(CHECKER_FORMS[form])) == {
        "spectre_v1": "unknown",
        "spectre_v2": "vulnerable",
        "meltdown": "mitigated",
        "spec_store_bypass": "not-affected",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Vulnerable: CVE-2017-5754 CVE-2018-12130", {"meltdown": "vulnerable", "mds": "vulnerable"}),
        (
            "CRITICAL: 1/9 CVE(s) vulnerable: CVE-2017-5754 | checked=9\n[UNKNOWN]  CVE-2020-0543 (X): why",
            {"meltdown": "vulnerable", "srbds": "unknown"},
        ),
        # OK without a reason may mean mitigated or immune.
        ("> SUMMARY: CVE-2017-5754:OK CVE-2017-5715:KO", {"meltdown": "unknown", "spectre_v2": "vulnerable"}),
        ("CVE-2018-12126: OK (not affected)\nCVE-2018-12130: VULN (off)", {"mds": "vulnerable"}),
        ("CVE-2017-5754: VULN (cut off at the edge of the termi", {"meltdown": "vulnerable"}),
        ("CVE-2018-3620: OK (inverted)\nCVE-2018-3646: VULN (no flush)", {"l1tf": "partial"}),
        ("CVE-2018-3615/3620/3646: OK (Mitigation: PTE Inversion)", {"l1tf": "mitigated"}),
        ("CVE-2017-5754: OK (on)\nCVE-2099-1234: VULN (new)", {"meltdown": "mitigated", "cve_2099_1234": "vulnerable"}),
        (report("CVE-2018-12130", "Mitigation: VERW; SMT vulnerable", "NOT VULNERABLE", "on"), {"mds": "partial"}),
        ("CVE-2017-5754: OK (offline mode: if enabled)\nCVE-2017-5753: OK (patched)", {}),
    ],
)
def test_the_checkers_verdicts(text, expected):
    assert statuses(state_of(text)) == expected


def test_the_checker_overrules_the_kernel_aloud_and_yields_to_a_listing():
    text = report("CVE-2017-5715", "Mitigation: Retpolines", "VULNERABLE", "wants more")
    saved, listing = read_saved(text), state_of("spectre_v2: Mitigation: Retpolines")
    assert (statuses(saved.state), saved.cautions[0].code) == ({"spectre_v2": "vulnerable"}, "checker_differs")
    assert merged([saved.state, listing]).vulnerabilities == listing.vulnerabilities
    with pytest.raises(FormatError, match="spectre_v2"):
        merged([saved.state, state_of("spectre_v2: Vulnerable")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SYSCTL, {"meltdown": "mitigated", "spectre_v2": "vulnerable"}),
        ("vm.pmap.pti: 0", {"meltdown": "vulnerable"}),
        ("vm.pmap.pti: 0\nhw.model: AMD EPYC", {"meltdown": "not-affected"}),
        ('vm.pmap.pti: 0\n  Origin="GenuineIntel"\n  IA32_ARCH_CAPS=0x1<RDCL_NO>', {"meltdown": "not-affected"}),
        ("vm.pmap.pti=1\nvm.pmap.invpcid_works=1", {"meltdown": "mitigated"}),
        ("hw.mds_disable: 0", {"mds": "vulnerable"}),
        ("hw.ibrs_disable: 1 -> 0", {}),
        (
            "machdep.mitigations.ibrs.active: 1\nmachdep.mitigations.mds.state: VERW\n"
            "machdep.mitigations.taa.state: TSX not present",
            {"spectre_v2": "mitigated", "mds": "mitigated", "tsx_async_abort": "not-affected"},
        ),
    ],
)
def test_freebsds_sysctls(text, expected):
    assert (format_name(text), statuses(state_of(text))) == ("freebsd-sysctl", expected)


@pytest.mark.parametrize(
    "text",
    [
        "",
        LOG,
        "Meltdown mitigation: off\nmeltdown mitigation costs 5%\nVulnerability Scanner: Unknown\n",
        f"Run `grep . {FOLDER}/*` and look for `meltdown: Vulnerable`.",
        f"cat {FOLDER}/meltdown > state\ncat: {FOLDER}/mds: No such file or directory\n",
        f"#!/bin/sh\ncat <<END\n{SYSFS}END\n",
        f"$ cat {FOLDER}/*\nMitigation: PTI\nVulnerable\n",
        'vm.pmap.pti="0"\nhw.ibrs_disable=1\n',
        "vm.pmap.pti: Whether tables are isolated\n",
        'GRUB_CMDLINE_LINUX="root=/dev/sda1 nopti"\n',
        "model name: resnet\nprocessor: 3\n",
        "hw.model: Mac14,2\nhw.ncpu: 8\nmachdep.cpu.core_count: 8\n",
        "CVE-2021-44228: VULN (another scanner)\n",
        "CVE-2017-5753 CVE-2017-5715\n",  # --batch short, which lists whatever was checked
    ],
)
def test_what_says_nothing_of_a_machine(text):
    assert (read_saved(text), format_name(text)) == (None, "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SYSFS + SYSFS.replace("Mitigation: PTI", "Vulnerable"), "meltdown is listed twice"),
        (LSCPU + LSCPU.replace("Example", "Another"), "Model name is listed twice"),
        (LSCPU + "meltdown: Vulnerable\n", "disagree on meltdown"),
        (CPUINFO + CPUINFO.replace("0xf0", "0xf4"), "microcode is listed twice"),
        (SYSCTL + "hw.ibrs_active: 1\n", "hw.ibrs_active is listed twice"),
        (CHECKER_FORMS["batch"] + "CVE-2017-5754: VULN (off)\n", "meltdown"),
        (LSCPU_JSON[:-9], "cut short"),
        ('{"lscpu": ' + "[" * 100_000, "cut short"),
    ],
    ids=range(8),
)
def test_what_contradicts_itself(text, cause):
    with pytest.raises(FormatError, match=cause):
        read_saved(text)


def test_merging_keeps_the_kernels_wording_in_any_order():
    states = [state_of(text) for text in (LSCPU, CHECKER_FORMS["batch"], SYSFS, CPUINFO)]
    first, *others = map(merged, permutations(states))
    assert all(other == first for other in others)
    assert first.vulnerabilities.items() > state_of(SYSFS).vulnerabilities.items()
    assert (first.microcode, first.pcid) == ("0xf0", True)


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (LSCPU, "CVE-2018-12130: OK (Mitigation: Clear CPU buffers)", "partial"),
        (SYSFS, "CVE-2018-12130: VULN (wants SMT off)", "partial"),
        (SYSFS, "CVE-2018-12130: UNK (no image)", "partial"),
        ("hw.mds_disable: 0", "hw.mds_disable: 0\nhw.model: AMD EPYC", "not-affected"),
    ],
)
def test_a_weaker_account_gives_way(first, second, status):
    assert statuses(merged([state_of(first), state_of(second)]))["mds"] == status


@pytest.mark.parametrize(
    ("first", "second", "subject"),
    [
        (SYSFS, "Vulnerability Meltdown: Vulnerable", "meltdown"),
        (SYSFS, "Vulnerability Mds: Mitigation; Clear CPU buffers; SMT disabled", "mds"),
        (SYSFS, "CVE-2017-5754: VULN (off)", "meltdown"),
        ("spectre_v2: Mitigation: IBRS", "spectre_v2: Mitigation: Retpolines", "spectre_v2"),
        ("l1tf: Mitigation: PTE; VMX: vulnerable", "L1tf: Mitigation; PTE; VMX cache flushes", "l1tf"),
        (SYSCTL, "vm.pmap.pti: 0", "meltdown"),
        (CPUINFO, "meltdown: Vulnerable", "PTI"),
        (UNAME, UNAME.replace("6.1.0", "6.2.0"), "the kernel"),
    ],
)
def test_accounts_of_different_boots_are_refused(first, second, subject):
    with pytest.raises(FormatError, match=f"disagree on {subject}"):
        merged([state_of(first), state_of(second)])


@st.composite
def mutated(draw):
    text = "\n".join(draw(st.lists(st.sampled_from(SAMPLES), min_size=1, max_size=2)))
    scraps = st.text(max_size=4) | st.sampled_from([*'\n\t :="[]{},', "null", "9" * 5000, *"\n".join(SAMPLES).split()])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(scraps) + text[start + draw(st.integers(0, 30)) :]
    return text


@settings(derandomize=True, deadline=None, max_examples=400)
@given(mutated())
def test_a_damaged_file_gives_a_state_or_nothing_or_a_cause(text):
    with suppress(FormatError):
        if saved := read_saved(text):
            assert merged([saved.state, saved.state]) == saved.state
            assert format_name(text)


@pytest.mark.parametrize(
    "filler", [" ", "a", "a/", "a ", "=", "A: ", "[", "vulnerabilities/", "CVE-2017-5754 ", "smc_x{", "  a=0x1<", "\n"]
)
def test_time_is_linear_with_every_reader_awake(filler):
    line = filler * (7000 // len(filler))
    text = "\n".join(
        [SYSFS, LSCPU, CPUINFO, UNAME, CHECKER_FORMS["batch"], "hw.ibrs root=", *[f"a{line}!"] * 20, line * 20]
    )
    started = time.process_time()
    assert read_saved(text)
    assert time.process_time() - started < 2


def test_probe_says_that_meltdown_is_unknown_where_a_file_lists_nothing(tmp_path):
    (tmp_path / "cpuinfo").write_text(CPUINFO)
    table = subprocess.check_output([*AGENT, "probe", "--from", tmp_path / "cpuinfo"], text=True)
    assert table.split()[:2] == ["meltdown", "unknown"]


def test_probes_table_is_a_listing_too():
    assert statuses(state_of(subprocess.check_output([*AGENT, "probe"], text=True))) == statuses(observe_state())


def test_the_idle_agent_loads_no_reader_of_saved_files_and_no_runner_of_jobs():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, mitigauge_agent.cli, mitigauge_agent.commands.run; print(*sys.modules)"]
    )
    assert not [
        name for name in (b"state.saved", b"state.files", b"formats.parsing.terminal", b"runner.job") if name in loaded
    ]
