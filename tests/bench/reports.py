"""The report, share link and answer of a two-factor run, at 100 cases and at ten and thirty times as many."""

from itertools import product
from statistics import median

from tests.bench.timing import timed
from tests.support.external_servers import new_database
from tests.support.service import Service
from tests.support.uploads import measured, store
from tests.support.views import settled

CASES, TURNS = (100, 1000, 3000), 5
_FACTORS = {f"pti-{pti}-mds-{mds}": {"pti": pti, "mds": mds} for pti, mds in product(("off", "on"), repeat=2)}


def _requests(service, cases):
    levels = dict(zip(_FACTORS, (100, 97, 90, 87), strict=True))
    results = [
        each
        for case in range(cases)
        for each in measured(levels, 3, 0.01, case, machine=f"db{cases}", params={"case": case})
    ]
    run = store(service, results, "pti-off-mds-off", factors=_FACTORS)
    settled(service)
    link = service.api.post("/shares", json={"run_id": run}).raise_for_status().json()["url"]

    def get(route):
        return lambda: service.api.get(route).raise_for_status()

    return {
        "report": get(f"/runs/{run}/export?format=html"),
        "share link": get(f"/shared/{link.rpartition('/')[2]}"),
        "mitigauge show": lambda: service.cli("show", run).check_returncode(),
    }


def measure(servers, folder):
    with Service(folder / "reports", "--no-local-agent", env=new_database(servers, "reports")) as service:
        sizes = [_requests(service, cases) for cases in CASES]
        print(f"A run of {CASES} cases: the median of {TURNS} turns. Target: time grows no faster than the cases")
        for name in sizes[0]:
            turns = [[timed(each[name])[0] for each in sizes] for _ in range(TURNS)]
            seconds = list(map(median, zip(*turns, strict=True)))
            figures = (f"{each:6.2f} s ({each / seconds[0]:4.1f} ×)" for each in seconds)
            print(f"{name:16}", *figures)
