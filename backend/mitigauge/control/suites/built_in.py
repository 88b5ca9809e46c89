"""Defines the built-in suites."""

from mitigauge.control.suites.defining import with_short_variant, workload
from mitigauge.control.suites.schemas import SuiteView
from mitigauge.control.suites.studies import STUDIES

QUICK = SuiteView(
    name="quick",
    description="A first look: small PostgreSQL OLTP and OLAP workloads, system calls and indirect calls.",
    workloads=[
        workload("pgbench", mode="read-only", scale=1, seconds=2),
        workload("pgbench", mode="read-only", scale=10, seconds=2),
        workload("tpch", scale=0.01),
        workload("syscall"),
        workload("indirect-call"),
    ],
    notice=(
        "This suite's figures are not this machine's whole mitigation cost. They come from small workloads, under "
        "settings that need no reboot; the kernel's own mitigations, such as PTI and its retpolines, are the same on "
        "both sides. To measure those, add a machine that runs no untrusted code, allow reboots and weakening in its "
        "policy, and run the settings `default` and `off` there."
    ),
)

# It needs only the kit, make and a C compiler, so that a host with no internet can run it.
_STANDARD = with_short_variant(
    "standard",
    "Every class of workload, in at most about 20 minutes a trial. Across reboots, later rounds are shorter.",
    [
        workload("pgbench", mode="read-only", scale=50, shared_buffers="1GB", clients=16, threads=4, seconds=120),
        workload("pgbench", mode="read-write", scale=50, shared_buffers="1GB", clients=16, threads=4, seconds=180),
        workload("tpch", scale=1, shared_buffers="1GB", samples=5),
        workload("nginx", seconds=90),
        workload("nginx", keep_alive="off", seconds=60),
        workload("redis", requests=1_000_000, samples=5),
        workload("build", samples=2),
        workload("file-tree"),
        workload("fio", seconds=20),
        workload("syscall", samples=10, milliseconds=500),
        workload("os-primitives", samples=10),
        workload("indirect-call", samples=10, milliseconds=500),
    ],
    [
        workload("pgbench", mode="read-only", scale=5, clients=16, threads=4, seconds=3),
        workload("pgbench", mode="read-write", scale=5, clients=16, threads=4, seconds=3),
        workload("tpch", scale=0.02, samples=1),
        workload("nginx", seconds=3, warmup=1),
        workload("nginx", keep_alive="off", seconds=3, warmup=1),
        workload("redis", requests=100_000, samples=1),
        workload("build", files=40),
        workload("file-tree", files=2000, samples=2),
        workload("fio", size="32MB", seconds=1),
        workload("syscall"),
        workload("os-primitives", milliseconds=50),
        workload("indirect-call"),
    ],
)

_SMALL, _LARGE = 32, 4096
# For each way into the kernel: the steps of work between two entries, and the pages that they use.
_CALIBRATED = {
    "null-call": [(0, _SMALL), (256, _SMALL), (1024, _SMALL), *((n, _LARGE) for n in (64, 512, 2048, 8192, 65536))],
    "file-call": [(0, _SMALL), (64, _LARGE), (256, _LARGE), (512, _SMALL), (1024, _LARGE), (4096, _SMALL)],
    "bulk-read": [(0, _SMALL), (1024, _LARGE), (4096, _SMALL)],
    "launch": [(0, _SMALL)],
    "page-fault": [(0, _SMALL), (256, _LARGE), (1024, _LARGE)],
    "context-switch": [(0, _SMALL), (256, _LARGE), (1024, _SMALL), (4096, _LARGE)],
}
CALIBRATION = SuiteView(
    name="calibration",
    description="Programs that enter the kernel at many rates. Estimates for this machine's twins are made from it.",
    workloads=[
        workload("working-set", entry=entry, steps=steps, pages=pages)
        for entry, sizes in _CALIBRATED.items()
        for steps, pages in sizes
    ],
    notice="These programs stand for no application. They show what an entry into the kernel costs, for estimates.",
)

BUILT_IN = {suite.name: suite for suite in (QUICK, *_STANDARD, CALIBRATION, *STUDIES)}
# A run may measure these suites' workloads for less long than they say. The lengths of every other suite are kept.
LENGTHS_ARE_CEILINGS = frozenset({"quick", "standard"})
