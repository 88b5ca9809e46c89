"""Per-process controls on a kernel that accepts one (ssbd) and refuses the other (stibp), whatever this host does."""

import json
from dataclasses import replace

import pytest

from mitigauge_agent.switches.registry import offered_settings
from mitigauge_core.protocol import TrialMethod
from tests.support.jobs import OfflineAgent, job_of, leave_job, postgres_folder, unpack_reports, workload
from tests.system.guest.initramfs import PYTHON, Initramfs
from tests.system.guest.qemu import boot

pytestmark = pytest.mark.needs("qemu-system-x86_64", "busybox", "cpio")

INIT = """#!/bin/busybox sh
[ $$ = 1 ] || exit 1
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mkdir -m 1777 /dev/shm
chown -R nobody /work/scratch; chmod -R go= /work/scratch
export PATH=/bin PYTHONPATH=/agent MITIGAUGE_AGENT_POSTGRES={postgres}
{python} -c '
from pathlib import Path
from mitigauge_agent.runner.journal import Journal
from mitigauge_agent.state.live import observe_state
left = Journal.unfinished(Path("/data")).entry
Journal.begin(Path("/data"), left.job, observe_state(), left.resolved)  # with the state of the guest, not the host
' || poweroff -f
{python} -m mitigauge_agent run --data-dir /data --work-dir /work &
while [ -e /data/journal.json ] && kill -0 $!; do sleep 1; done
{{
  {python} -m mitigauge_agent doctor --json | tr -d '\\n'; echo
  grep Speculation_Store_Bypass /proc/$!/status
  for report in /data/spool/*.json; do cat $report; echo; done
}} >/dev/ttyS1
poweroff -f
"""
PGBENCH = workload("pgbench", scale=1, clients=2, seconds=2, warmup=0, shared_buffers="16MB")


@pytest.fixture(scope="module")
def guest(tmp_path_factory, work_dir):
    folder = tmp_path_factory.mktemp("guest")
    # The data is made on the host, which is twenty times faster.
    OfflineAgent(folder / "host", work_dir).run(job_of([workload("pgbench", scale=1, transactions=1, warmup=0)]))
    (cluster,) = (work_dir / "scratch").glob("pgbench-1-*")

    image = Initramfs(folder / "root")
    image.add_agent()
    image.add_postgres(postgres_folder())
    image.add_folder(cluster, f"/work/scratch/{cluster.name}")
    image.at(f"/work/prepared/{cluster.name}").touch()
    image.at("/etc/passwd").write_text("root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")

    offered = {each.name: each for each in offered_settings()}
    expected = {"as-is": {"process.ssbd": "off"}, "ssbd": {"process.ssbd": "on"}, "stibp": {"process.stibp": "on"}}
    job = job_of([PGBENCH, PGBENCH], [replace(offered[name], expected=expected[name]) for name in expected])
    leave_job(image.at("/data"), replace(job, methods=[TrialMethod(sliced=True, pinned=True), TrialMethod()]))
    image.pack(INIT.format(python=PYTHON, postgres=postgres_folder()), folder / "initramfs")

    doctor, own_status, *spool = boot(folder / "initramfs", "EPYC").splitlines()
    trials, _ = unpack_reports([json.loads(line) for line in spool])
    return {
        "unavailable": {each["name"]: each["unavailable"] for each in json.loads(doctor)["settings"]},
        "agent": own_status,
        **dict(zip(expected, trials, strict=True)),
    }


@pytest.mark.parametrize(("setting", "words"), [("as-is", "thread vulnerable"), ("ssbd", "thread mitigated")])
@pytest.mark.parametrize(("position", "is_sliced"), [(0, True), (1, False)])
def test_ssbd_and_its_baseline_are_verified_in_postgresqls_backends(guest, setting, words, position, is_sliced):
    execution = guest[setting]["executions"][position]
    assert execution["method"]["sliced"] is is_sliced
    assert guest["unavailable"][setting] is None
    assert (guest[setting]["status"], execution["status"]) == ("finished", "finished"), execution["problem"]
    assert {"postgres", "postgres backend", "pgbench"} <= {each["name"] for each in execution["processes"]}
    assert {each["raw"]["Speculation_Store_Bypass"] for each in execution["processes"]} == {words}


def test_the_agent_itself_is_left_alone(guest):
    assert guest["agent"].endswith("thread vulnerable")


def test_stibp_is_unavailable_with_the_reason_and_void_if_tried(guest):
    assert "SpeculationIndirectBranch: always enabled" in guest["unavailable"]["stibp"]
    assert guest["stibp"]["status"] == "void"
    assert guest["stibp"]["problem"] == "The kernel refused to start postgres under this setting."
