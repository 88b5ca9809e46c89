from dataclasses import fields

import pytest

from mitigauge.ingest.readers import pts
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools.pts_systems import PtsSystem
from mitigauge_core.protocol import Facts
from tests.support.tool_outputs import output

TEXT = output("pts/synthetic-two-settings.xml")


def statuses(state):
    return {name: each.status for name, each in state.vulnerabilities.items()}


def test_each_system_is_a_setting_and_monitors_are_no_results():
    file = pts.parse(f"$ cat composite.xml\n{TEXT}$ ")
    assert [(each.machine, each.setting, each.workload, each.better, each.samples) for each in file.results] == [
        ("", "default", "pts-ctx-clock", "lower", [1000, 1001, 1002]),
        ("", "off", "pts-ctx-clock", "lower", [150]),
    ]
    assert [(each.line, each.cause) for each in file.failed_runs] == [(47, "pts-sockperf failed: No port was free.")]


def test_each_system_has_its_own_state():
    file = pts.parse(TEXT)
    default, off = (each.state for each in file.results)
    assert file.state is None
    assert statuses(default) == {"mds": "partial", "meltdown": "mitigated", "spectre_v2": "mitigated"}
    assert default.vulnerabilities["spectre_v2"].raw == "Mitigation: Enhanced IBRS + Retpolines"
    assert (default.pti, default.kernel, default.microcode) == (True, "6.1.0-9-amd64", "0x2007006")
    assert (set(statuses(off).values()), off.pti) == ({"vulnerable"}, False)


def test_facts():
    file = pts.parse(TEXT)
    facts = file.results[0].facts
    assert facts.keys() <= {each.name for each in fields(Facts)}
    assert (facts["cpu_name"], facts["cpus"], facts["memory_bytes"]) == ("Intel Xeon Gold 6138", 80, 96 * 2**30)
    assert file.facts == {name: value for name, value in facts.items() if name != "cpus"}


def test_other_processors_are_other_machines():
    file = pts.parse(TEXT.replace("Intel Xeon Gold 6138", "AMD EPYC 7601", 1))
    assert [each.machine for each in file.results] == ["AMD EPYC 7601", "Intel Xeon Gold 6138"]


@pytest.mark.parametrize(
    ("security", "expected"),
    [
        ("KPTI + Full AMD retpoline IBPB Protection", {"meltdown": "mitigated", "spectre_v2": "mitigated"}),
        ("SELinux + Minimal generic ASM retpoline Protection", {"spectre_v2": "vulnerable"}),
        (
            "__user pointer sanitization + disabled STIBP: disabled",
            {"spectre_v1": "mitigated", "spectre_v2": "vulnerable"},
        ),
    ],
)
def test_version_8_names_no_vulnerability(security, expected):
    assert statuses(pts.state_of(PtsSystem({}, security=security))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("<Phoronix", '<!DOCTYPE a [<!ENTITY b "c">]>\n<Phoronix'), "line 3: has a DTD"),
        (TEXT[:900], "damaged or cut off"),
        (TEXT.replace("1000:", "1,000:"), "line 26: the value '1,000' is not a number"),
    ],
    ids=["dtd", "cut", "value"],
)
def test_refusals(text, cause):
    with pytest.raises(FormatError, match=cause):
        pts.parse(text)
