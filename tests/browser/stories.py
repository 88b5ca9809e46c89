"""Synthetic runs that tell a clear, a noisy or an incomplete story. The states are from QEMU captures."""

from dataclasses import asdict

from mitigauge_core.protocol import Facts
from tests.advice.states import server
from tests.support.uploads import measured, states_of, store

# Each machine's capture, its CPU, and how much dearer the mitigations are on it than on the first.
MACHINES = {
    "db-haswell": ("haswell", "Intel Xeon E5-2680 v3", 1),
    "db-skylake": ("skylake-server", "Intel Xeon Gold 6130", 0.7),
    "db-epyc": ("epyc", "AMD EPYC 7551", 0.25),
}
_PGBENCH = {(100, 4): 0.12, (100, 32): 0.2, (1000, 4): 0.08, (1000, 32): 0.14}
_QUERIES = {query: 0.02 + 0.005 * (query * 7 % 22) for query in range(1, 23)}


def tell(service, story, machine="db-haswell"):
    """Stores a run of pgbench and tpch on one machine, and returns its id. The dearest case costs 20% on the first."""
    capture, cpu, dearness = MACHINES[machine]
    noise = 0.3 if story == "noisy" else 0.004
    results = []
    for seed, ((scale, clients), cost) in enumerate(_PGBENCH.items()):
        levels = {"off": 9000, "default": 9000 * (1 - cost * dearness * (0.2 if story == "noisy" else 1))}
        if story == "incomplete" and (scale, clients) == (1000, 32):
            del levels["default"]
        results += measured(levels, 6, noise, seed, machine=machine, params={"scale": scale, "clients": clients})
    for query, cost in _QUERIES.items():
        levels = {"off": 2, "default": 2 / (1 - cost * dearness * (0.2 if story == "noisy" else 1))}
        if story == "incomplete" and query == 9:
            del levels["default"]
        case = {"workload": "tpch", "metric": "time", "unit": "s", "params": {"scale": 10, "query": query}}
        results += measured(levels, 6, noise, 100 + query, machine=machine, **case)
    states = states_of(
        machine, {"off": server(f"{capture}--mitigations-off"), "default": server(f"{capture}--default")}
    )
    facts = asdict(Facts(machine, "Linux", "x86_64", cpus=16, memory_bytes=2**36, cpu_name=cpu))
    name = f"Synthetic figures: {machine}"
    return store(service, results, name=name, states=[each | {"facts": facts} for each in states])
