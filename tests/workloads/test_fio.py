import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from mitigauge_agent.workloads.direct_io import check_direct_io
from tests.support.jobs import OfflineAgent, job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.system_workloads import executions, left_behind
from tests.support.waiting import wait_until

CAPTURES = Path(__file__).parent / "captures"
TINY = {"size": "1MB", "seconds": 0.1, "warmup": 0}


@pytest.mark.needs("fio")
def test_it_yields_a_comparison(service):
    comparisons = compared(service, "fio", case="read-buffered", **TINY)
    assert [each["metric"] for each in comparisons if each["primary"]] == ["read_iops"]


@pytest.mark.needs("fio")
def test_parameters_reach_it_and_each_case_has_the_figures_of_its_own_report(agent):
    params = {"bs": "8kB", "size": "1500kB", "numjobs": 2, "ioengine": "posixaio", "iodepth": 2, "warmup": 0.05}
    (execution,) = executions(agent, workload("fio", seconds=0.2, **params))
    reports = [json.loads(text) for text in re.findall(r"^\{$.*?^\}$", execution["output"], re.MULTILINE | re.DOTALL)]
    primary = [each for each in execution["measurements"] if each["primary"]]
    cases = ["read-buffered", "write-buffered", "read-direct", "write-direct"]
    for case, measurement, report in zip(cases, primary, reports, strict=True):
        direction, _, route = case.partition("-")
        (job,) = report["jobs"]
        assert (measurement["params"], measurement["metric"]) == ({"case": case}, f"{direction}_iops")
        assert measurement["samples"] == [job[direction]["iops"]]
        told = {"bs": "8192", "size": "1536000", "numjobs": "2", "ioengine": "posixaio", "iodepth": "2"}
        told |= {"rw": f"rand{direction}", "runtime": "200ms", "ramp_time": "50ms"}
        assert told.items() <= job["job options"].items()
        assert ("direct" in job["job options"]) == (route == "direct")
    assert execution["tool_version"] == reports[0]["fio version"].replace("-", " ")
    assert left_behind(agent, "fio") == []


@pytest.fixture
def without_direct_io(agent):
    """Tools that, asked for direct I/O, replay what they said on ramfs. Mounting one would take root."""
    with tempfile.TemporaryDirectory(dir="/tmp") as kit:
        folder = Path(kit, "bin")
        folder.mkdir()
        for tool in ("fio", "sysbench"):
            (capture,) = CAPTURES.glob(f"{tool}-*-direct-on-ramfs.txt")
            refusal = f"printf %s {shlex.quote(capture.read_text())}; exit 1"
            (folder / tool).write_text(
                f'#!/bin/sh\ncase "$*" in *direct=1*|*=direct*) {refusal};; esac\nexec {shutil.which(tool)} "$@"\n'
            )
        for path in (Path(kit), folder, *folder.iterdir()):
            path.chmod(0o755)
        agent.environment["MITIGAUGE_AGENT_KIT_DIR"] = kit
        yield


@pytest.mark.usefixtures("without_direct_io")
@pytest.mark.needs("fio", "sysbench")
def test_refused_direct_io_is_explained_and_fails_no_buffered_case(agent):
    fio, sysbench = executions(
        agent,
        workload("fio", case="write-buffered+read-direct", **TINY),
        workload("sysbench-fileio", total_size="2MB", flags="direct"),
    )
    buffered, direct = (each for each in fio["measurements"] if each["primary"])
    assert (buffered["status"], direct["status"], direct["samples"]) == ("ok", "failed", [])
    for problem in (direct["problem"], sysbench["problem"]):
        assert problem.startswith(f"The file system of {agent.work_dir} refuses direct I/O")


@pytest.mark.needs("fio")
def test_an_interrupted_case_and_impossible_parameters_fail_and_leave_nothing(agent):
    endless = workload("fio", case="read-direct", size="1MB", seconds=600, warmup=0)
    agent.start(job_of([workload("fio", size="16TB"), workload("fio", iodepth=4), endless]))
    fio = wait_for_descendant(agent.process.pid, "--time_based")
    wait_until(lambda: fio.io_counters().read_count > 1000)
    fio.terminate()
    (trial,), _ = agent.reports()
    huge, deep, interrupted = trial["executions"]
    assert "needs about 17,592,186 MB" in huge["problem"]
    assert "psync makes one request at a time" in deep["problem"]
    assert [(each["samples"], each["problem"]) for each in interrupted["measurements"]] == [
        ([], "fio was ended by a signal.")
    ]
    assert left_behind(agent, "fio") == []


@pytest.mark.needs("fio", "sysbench")
def test_direct_io_to_memory_is_refused_though_tmpfs_accepts_it(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder).chmod(0o755)
        agent = OfflineAgent(tmp_path / "agent", Path(folder))
        try:
            fio, sysbench = executions(
                agent,
                workload("fio", case="write-buffered+read-direct", **TINY),
                workload("sysbench-fileio", total_size="2MB", flags="direct"),
            )
        finally:
            agent.stop()
    buffered, direct = (each for each in fio["measurements"] if each["primary"])
    assert (buffered["status"], direct["status"], direct["samples"]) == ("ok", "failed", [])
    assert all("lies in memory" in problem for problem in (direct["problem"], sysbench["problem"]))


@pytest.mark.parametrize(("kind", "expected"), [("zfs", ["cached_direct_io"]), ("ext4", [])])
def test_direct_io_on_zfs_has_a_caveat(kind, expected):
    """The output of df is synthetic."""
    output = f"Filesystem Type 1024-blocks Used Available Capacity Mounted on\nrpool/var {kind} 9 1 8 12% /var\n"
    assert [each.code for each in check_direct_io(SimpleNamespace(run=lambda *_, **__: output))] == expected


@pytest.mark.needs("fio")
def test_its_course_adds_up_all_threads_in_each_second(agent):
    (execution,) = executions(
        agent, workload("fio", case="read-buffered", size="1MB", numjobs=2, seconds=3.5, warmup=0)
    )
    (iops,) = (each for each in execution["measurements"] if each["primary"])
    assert len(iops["course"]) in (2, 3)
    assert sum(iops["course"]) / len(iops["course"]) == pytest.approx(iops["samples"][0], rel=0.4)
