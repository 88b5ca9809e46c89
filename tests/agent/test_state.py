import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_agent.state.conditions import on_battery
from mitigauge_agent.state.live import observe_state
from mitigauge_core.formats.base import FormatError
from mitigauge_core.state.classify import classify
from mitigauge_core.state.saved import read_capture
from tests.support.jobs import AGENT

# Made by booting Debian's 6.1 kernel on QEMU's CPU models.
CAPTURES = Path(__file__).parent / "captures"
CORPUS = Path(__file__).parents[3] / "shared/corpus"
SYSFS = Path("/sys/devices/system/cpu/vulnerabilities")


def parse_capture(text):
    return read_capture(text)[0]


def probe(*arguments):
    return subprocess.run([*AGENT, "probe", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("raw", "status"),
    [
        ("Not affected", "not-affected"),
        ("Mitigation: PTI", "mitigated"),
        ("Mitigation: Retpolines; STIBP: disabled; PBRSB-eIBRS: Not affected; BHI: Not affected", "mitigated"),
        ("Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; BHI: Vulnerable", "partial"),
        ("Mitigation: Retpolines; BHI: Vulnerable, KVM: SW loop", "partial"),
        ("Mitigation: Retpolines, RSB filling - vulnerable module loaded", "partial"),
        ("Mitigation: Clear CPU buffers; SMT vulnerable", "partial"),
        ("Mitigation: Clear CPU buffers; SMT Host state unknown", "mitigated"),
        ("Mitigation: CSV2, but not BHB", "partial"),
        ("Mitigation: safe RET, no microcode", "partial"),
        ("Mitigation: AVX disabled, no microcode", "mitigated"),
        ("Mitigation: Vulnerable, KVM: Not affected", "vulnerable"),
        ("KVM: Mitigation: VMX disabled", "mitigated"),
        ("KVM: Vulnerable", "vulnerable"),
        ("Processor vulnerable", "vulnerable"),
        ("Vulnerable: Minimal generic ASM retpoline", "vulnerable"),
        ("Vulnerable: Clear CPU buffers attempted, no microcode; SMT mitigated", "vulnerable"),
        ("Unknown: Dependent on hypervisor status", "unknown"),
        ("Words that no kernel has used yet", "unknown"),
    ],
)
def test_status_of_a_line(raw, status):
    assert classify(raw) == status


def test_a_capture_gives_kernel_microcode_and_switches():
    default, off, nosmt = (
        parse_capture((CAPTURES / f"haswell--{name}.txt").read_text())
        for name in ("default", "mitigations-off", "nosmt")
    )
    assert (default.kernel, default.microcode) == ("6.1.0-59-cloud-amd64", "0x1")
    assert (default.pti, default.pcid, default.smt) == (True, False, True)
    assert (off.pti, off.vulnerabilities["meltdown"].status) == (False, "vulnerable")
    assert off.cmdline.endswith("mitigations=off")
    assert nosmt.smt is False
    assert len(default.vulnerabilities) == 17


@pytest.mark.parametrize("path", sorted(CAPTURES.glob("*.txt")), ids=lambda path: path.stem)
def test_probe_reads_each_capture(path):
    state = json.loads(probe("--from", path, "--json").stdout)
    statuses = {name: each["status"] for name, each in state["vulnerabilities"].items()}
    arguments, is_amd = set(state["cmdline"].split()), path.name.startswith("epyc")
    pti = "pti=on" in arguments or not (is_amd or arguments & {"pti=off", "mitigations=off"})
    smt = not (is_amd or arguments & {"nosmt", "l1tf=full"})
    assert (state["kernel"], len(statuses)) == ("6.1.0-59-cloud-amd64", 17)
    assert (state["pti"], state["pcid"], state["smt"]) == (pti, False, smt)
    assert state["knobs"] == {"smt": "notsupported" if is_amd else "on" if smt else "off"}
    assert statuses["meltdown"] == ("not-affected" if is_amd else "mitigated" if pti else "vulnerable")
    assert (statuses["spectre_v2"] == "vulnerable") == bool(arguments & {"spectre_v2=off", "mitigations=off"})


def test_the_table_shows_knobs():
    assert re.search(r"^knob smt +off$", probe("--from", CAPTURES / "haswell--nosmt.txt").stdout, re.MULTILINE)


def test_forced_pti_is_seen_where_meltdown_is_not_affected():
    state = parse_capture((CAPTURES / "epyc--pti-on.txt").read_text())
    assert (state.pti, state.vulnerabilities["meltdown"].status) == (True, "not-affected")


@pytest.mark.parametrize(
    "form",
    [
        "/sys/devices/system/cpu/vulnerabilities/{name}:{raw}\n",
        "/sys/devices/system/cpu/vulnerabilities//{name}: {raw}  \r\n\r\n",
        "{name}:{raw}\n",
        "{name}:1:{raw}\n",
        "\x1b[35m\x1b[K{name}\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K{raw}\n",
        "./{name}:{raw}\n",
        "  {name} {raw}\n",
        "{name}\t{raw}\n",
        "==> /sys/devices/system/cpu/vulnerabilities/{name} <==\n{raw}\n\n",
    ],
)
def test_every_way_of_listing_sysfs_reads_the_same(form):
    expected = parse_capture((CAPTURES / "cascadelake-server--default.txt").read_text()).vulnerabilities
    listing = "".join(form.format(name=name, raw=each.raw) for name, each in expected.items())
    assert parse_capture(f"db1, before the upgrade\n$ grep . *\n{listing}").vulnerabilities == expected


@pytest.mark.parametrize(
    "command", ["lscpu", "script -qc 'stty cols 60; lscpu' /dev/null", "lscpu | sed -n 's/^Vulnerability //p'"]
)
def test_lscpu_gives_the_same_statuses_as_sysfs(command):
    printed = subprocess.check_output(command, shell=True, env={"PATH": os.defpath}, stdin=subprocess.DEVNULL)
    read, live = parse_capture(printed.decode()).vulnerabilities, observe_state().vulnerabilities
    assert {name: each.status for name, each in read.items()} == {name: each.status for name, each in live.items()}
    assert re.findall(r"\w+", read["spectre_v2"].raw) == re.findall(r"\w+", live["spectre_v2"].raw)


def test_spaces_pasted_from_a_web_page_are_spaces():
    pasted = "meltdown: Not affected".replace(" ", "\N{NO-BREAK SPACE}")
    assert parse_capture(pasted).vulnerabilities["meltdown"].status == "not-affected"


def test_a_vulnerability_never_heard_of_is_kept():
    state = parse_capture("vulnerabilities/new_leak:Mitigation: Flush; SMT vulnerable\nvulnerabilities/other:Fine")
    assert {name: each.status for name, each in state.vulnerabilities.items()} == {
        "new_leak": "partial",
        "other": "unknown",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No line names a vulnerability"),
        ("KVM: Mitigation: VMX disabled\nProcessor vulnerable\nMitigation: PTI\n", "No line names a vulnerability"),
        ("model name : unknown\nstepping : unknown\n", "No line names a vulnerability"),
        ("meltdown:Vulnerable\nmeltdown:Mitigation: PTI\n", "meltdown is listed twice"),
    ],
)
def test_what_is_no_capture_is_refused(text, cause):
    with pytest.raises(FormatError, match=cause):
        parse_capture(text)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.dictionaries(
        st.from_regex(r"v[a-z0-9_]{1,12}", fullmatch=True).filter(lambda name: name != "vendor_id"),
        st.from_regex(r"[A-Za-z]([ -~]{0,40}[!-~])?", fullmatch=True),
        min_size=1,
    )
)
def test_any_listing_keeps_its_names_and_raw_text(listed):
    state = parse_capture("".join(f"{SYSFS}/{name}:{raw}\n" for name, raw in listed.items()))
    assert {name: each.raw for name, each in state.vulnerabilities.items()} == listed


def test_probe_reports_this_kernels_own_files():
    probed = json.loads(probe("--json").stdout)["vulnerabilities"]
    assert probed
    assert {name: each["raw"] for name, each in probed.items()} == {
        path.name: path.read_text().strip() for path in SYSFS.iterdir()
    }


def test_an_unchanged_machine_gives_an_equal_state_that_reads_back():
    state = observe_state()
    assert state == observe_state() == parse_capture(state.raw)


def test_probe_names_the_cause_in_one_line(tmp_path):
    (tmp_path / "utf16").write_text("meltdown:Vulnerable", encoding="utf-16")
    (tmp_path / "huge").write_bytes(b"x" * 5 * 1024**2)
    for name, cause in [("missing", "No such file"), ("utf16", "not UTF-8"), ("huge", "larger than 4 MB")]:
        result = probe("--from", tmp_path / name)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr


def test_a_capture_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "capture").write_text("\ufeffmeltdown:Vulnerable \x1b[2J", encoding="utf-8")
    printed = probe("--from", tmp_path / "capture").stdout
    assert "meltdown" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"type": "Battery", "status": "Discharging"}, True),
        ({"type": "Battery", "status": "Charging"}, False),
        ({"type": "Battery", "status": "Discharging", "scope": "Device"}, False),
    ],
)
def test_only_the_machines_own_battery_counts(tmp_path, files, expected):
    (tmp_path / "BAT0").mkdir()
    for name, content in files.items():
        (tmp_path / "BAT0" / name).write_text(f"{content}\n")
    assert on_battery(tmp_path) is expected


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the shared corpus")
def test_real_machines_captures():
    with (CORPUS / "EXPECTED.tsv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if row["file"].startswith(("state-sysfs/", "state-lscpu/"))
        ]
    assert rows
    for row in rows:
        status = parse_capture((CORPUS / row["file"]).read_text()).vulnerabilities[row["metric"]].status
        # The corpus's labels have no partial.
        assert status.replace("partial", "mitigated") == row["value"], row
