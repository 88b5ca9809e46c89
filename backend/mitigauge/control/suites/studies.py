"""Defines suites after what five published studies ran. docs/suites.md says where ours differ from theirs."""

from mitigauge.control.suites.defining import with_short_variant, workload
from mitigauge_core.protocol import Params, Scalar, WorkloadRequest


def _postgresql(
    scales: list[Scalar], reading: int, writing: int, tpch: list[float], cache: str
) -> list[WorkloadRequest]:
    return [
        *(
            workload("pgbench", mode=mode, scale=scale, clients=16, threads=16, seconds=seconds, shared_buffers=cache)
            for scale in scales
            for mode, seconds in (("read-only", reading), ("read-write", writing))
        ),
        *(workload("tpch", scale=scale, samples=1, shared_buffers=cache) for scale in tpch),
    ]


def _eurolinux(seconds: int, totals: list[str], files: str, selects: int, updates: int) -> list[WorkloadRequest]:
    return [
        *(
            workload("sysbench-cpu", max_prime=prime, threads=threads, seconds=seconds)
            for prime, threads in ((5000, 1), (10_000, 4), (10_000, 16))
        ),
        *(workload("sysbench-memory", total_size=total) for total in totals),
        *(workload("sysbench-memory", block_size="4kB", operation=each, seconds=seconds) for each in ("read", "write")),
        workload("sysbench-fileio", mode="rndrw", total_size=files, seconds=seconds),
        *(
            workload("pgbench", mode=mode, scale=10, clients=clients, threads=threads, transactions=transactions)
            for mode, transactions in (("read-only", selects), ("tpcb-like", updates))
            for clients, threads in ((1, 1), (4, 1), (4, 4))
        ),
    ]


def _rails(batches: int, requests: int) -> list[WorkloadRequest]:
    return [workload("rails", processes=10, threads=6, load_threads=30, warmup=100, batches=batches, requests=requests)]


_PHORONIX: dict[str, tuple[Params, Params]] = {
    # Each workload has its parameters, and then those that the short variant changes.
    "file-tree": ({}, {"files": 2000, "samples": 2}),
    "build": ({"preset": "linux"}, {"config": "allnoconfig", "target": "init"}),
    "hackbench": ({"mode": "process", "groups": 16}, {"loops": 100, "samples": 2}),
    "pgbench": ({"scale": 100, "shared_buffers": "2GB", "clients": 16, "seconds": 120}, {"scale": 5, "seconds": 5}),
    "gimp": ({}, {"images": 1, "megapixels": 1}),
    "redis": ({"command": "get+set+lpush+lpop+sadd", "transport": "tcp"}, {"requests": 50_000, "samples": 1}),
    "nginx": ({"generator": "ab", "keep_alive": "off", "seconds": 60}, {"seconds": 3, "warmup": 1}),
    "apache": ({"generator": "ab", "keep_alive": "off", "seconds": 60}, {"seconds": 3, "warmup": 1}),
    "os-primitives": ({"case": "create-file+create-thread+create-process+launch-program"}, {"milliseconds": 100}),
}

STUDIES = [
    *with_short_variant(
        "postgresql-2018",
        "After Tomas Vondra: pgbench within shared_buffers, within memory and beyond it, and 22 queries at two sizes.",
        _postgresql(["buffers", "ram", "disk"], reading=1800, writing=3600, tpch=[10, 50], cache="2GB"),
        _postgresql(["buffers", 20], reading=5, writing=10, tpch=[0.02, 0.1], cache="128MB"),
    ),
    *with_short_variant(
        "freebsd-2018",
        "After Arshan Khanifar: getppid, and FreeBSD's buildworld.",
        [workload("syscall", case="getppid", samples=10, milliseconds=1000), workload("build", preset="buildworld")],
        [workload("syscall", case="getppid", samples=10), workload("build", preset="generated", files=100)],
    ),
    *with_short_variant(
        "eurolinux-2018",
        "After EuroLinux: sysbench's CPU, memory and file tests, and pgbench with one and four clients.",
        _eurolinux(seconds=30, totals=["10GB", "40GB"], files="2GB", selects=200_000, updates=20_000),
        _eurolinux(seconds=2, totals=["1GB", "4GB"], files="128MB", selects=5000, updates=500),
    ),
    *with_short_variant(
        "rails-2018",
        "After AppFolio's Rails Ruby Bench: 10 processes of 6 threads under 30 requests at once.",
        _rails(batches=20, requests=6000),
        _rails(batches=3, requests=600),
    ),
    *with_short_variant(
        "phoronix-2018",
        "After Phoronix: files, a kernel build, hackbench, PostgreSQL, GIMP, Redis, web servers and OS primitives.",
        [WorkloadRequest(name, full) for name, (full, _) in _PHORONIX.items()],
        [WorkloadRequest(name, full | changes) for name, (full, changes) in _PHORONIX.items()],
    ),
]
