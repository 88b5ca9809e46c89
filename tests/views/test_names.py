"""How machines, workloads and vulnerabilities are named and grouped."""

import archspec.cpu
import pytest

from mitigauge.insight.answers.classes import class_of
from mitigauge.insight.fleet.processors import processor_of
from mitigauge.insight.fleet.vulnerabilities import EXPLANATIONS
from mitigauge_agent.state.facts import observe_facts
from mitigauge_core.state.files.verdicts import NAMES


def test_this_machine_gets_the_microarchitecture_that_archspec_detects():
    facts = observe_facts()
    host = archspec.cpu.host()
    found = processor_of(vars(facts)).microarchitecture
    # Where a guest's flags fit no model well, archspec falls back on a generic level, and we on an older model.
    assert found == host.name or (
        host.vendor == "generic" and (found is None or archspec.cpu.TARGETS[found].vendor == facts.cpu_vendor)
    )


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, ("unknown", "unknown", None)),
        (
            {"cpu_vendor": "GenuineIntel", "cpu_name": "Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz"},
            ("Intel", "Intel Xeon E5-2620 v4", None),
        ),
        ({"cpu_vendor": "0x41", "cpu_model": "0xd0c"}, ("ARM", "neoverse_n1", "neoverse_n1")),
        ({"cpu_name": "Neoverse-N1"}, ("ARM", "Neoverse-N1", "neoverse_n1")),
    ],
)
def test_partial_facts_give_what_they_can(facts, expected):
    assert tuple(vars(processor_of(facts)).values()) == expected


@pytest.mark.parametrize(
    ("workload", "params", "expected"),
    [
        ("pgbench", {}, "OLTP"),
        ("sysbench-oltp", {}, "OLTP"),
        ("TPC-H", {}, "OLAP"),
        ("reports", {"query": "monthly"}, "OLAP"),
        ("pgbench", {"query": 1}, "OLTP"),
        ("compilebench", {}, "file I/O"),
        ("buildworld", {}, "build"),
        ("anything", {}, "other"),
    ],
)
def test_a_workloads_class(workload, params, expected):
    assert class_of(workload, params) == expected


def test_each_cve_that_a_state_file_can_name_is_explained_under_the_same_vulnerability():
    explained = {cve: each.name for each in EXPLANATIONS for cve in each.cves}
    assert {cve: name for cve, name in NAMES.items() if "/" not in cve}.items() <= explained.items()
