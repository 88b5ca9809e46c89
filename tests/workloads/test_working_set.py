import re

from mitigauge.control.suites.built_in import CALIBRATION
from tests.support.jobs import workload
from tests.support.system_workloads import executions

ENTRIES = list(dict.fromkeys(each.params["entry"] for each in CALIBRATION.workloads))


def test_every_entry_of_the_calibration_does_real_work(agent):
    brief = (workload("working-set", entry=each, steps=8, pages=32, samples=2, milliseconds=5) for each in ENTRIES)
    found = dict(zip(ENTRIES, executions(agent, *brief), strict=True))
    done = {entry: sum(map(int, re.findall(r"sample \S+ (\d+)", each["output"]))) for entry, each in found.items()}
    assert [len(each["measurements"][0]["samples"]) for each in found.values()] == [2] * 6
    assert found["page-fault"]["usage"]["minor_faults"] >= done["page-fault"]
    assert found["launch"]["usage"]["minor_faults"] >= 20 * done["launch"]
    switches = found["context-switch"]["usage"]
    assert switches["voluntary_switches"] + switches["involuntary_switches"] >= done["context-switch"]


def test_steps_add_work_and_pages_add_memory(agent):
    sizes = ({"steps": 0, "pages": 1}, {"steps": 8192, "pages": 4096})
    bare, loaded = executions(agent, *(workload("working-set", samples=3, milliseconds=5, **each) for each in sizes))
    assert min(loaded["measurements"][0]["samples"]) > 20 * min(bare["measurements"][0]["samples"])
    assert loaded["usage"]["minor_faults"] > bare["usage"]["minor_faults"] + 4000
