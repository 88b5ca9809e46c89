"""Each page's requests, with 1 million results against 100,000, in turns."""

from statistics import median

from tests.bench.archives import RUNS, quarterly_run
from tests.bench.timing import spell, timed
from tests.support.service import Service
from tests.support.views import choices_of, view
from tests.support.waiting import wait_until

TURNS = 20
_MACHINE = {"machine": "synthetic-03"}


def requests_of(service):
    newest, earlier = (each["id"] for each in service.api.get("/runs", params={**_MACHINE, "limit": 2}).json())
    mark = next(row for part in view(service, "oltp", **_MACHINE)["parts"] for row in part["rows"] if row.get("link"))
    views = {
        **{name: {} for name in ("overview", "cross-cpu")},
        **dict.fromkeys(("olap", "oltp", "workloads", "history"), _MACHINE),
        **{name: {"run": newest} for name in ("run", "attribution", "advice", "capacity")},
        "compare": {"a": earlier, "b": newest},
        "comparison": choices_of(mark["link"])[1],
    }
    lists = {route: {} for route in ("/runs", "/run-facets", "/machines")}
    return {f"/views/{name}": choices for name, choices in views.items()} | lists


def ask(service, route, choices):
    return timed(lambda: service.api.get(route, params=choices).raise_for_status())[0]


def measure(small, large, folder):
    # Each with a Redis database of its own, or the other's worker would take its messages.
    large = large | {"MITIGAUGE_REDIS_URL": f"{large['MITIGAUGE_REDIS_URL'].rpartition('/')[0]}/4"}
    with (
        Service(folder / "small", "--no-local-agent", env=small) as few,
        Service(folder / "large", "--no-local-agent", env=large) as many,
    ):
        sides = [(service, requests_of(service)) for service in (few, many)]
        print(f"Views: the median and p95 of {TURNS} requests, and the first ever. Targets: 2 ×, and 300 ms")
        print(f"{'':20}{'100,000 results':>16}{'1 million':>18}{'ratio':>8}{'first ever':>20}")
        for route in sides[0][1]:
            first, *turns = ([ask(service, route, own[route]) for service, own in sides] for _ in range(1 + TURNS))
            _report(route, turns, f"{1000 * first[0]:8.0f} and {1000 * first[1]:5.0f} ms")
        for route in ("/views/overview", "/views/cross-cpu"):
            turns = [[_just_after_a_run(service, route, number) for service, _ in sides] for number in range(3)]
            _report(route, [[each[0] for each in turn] for turn in turns], "  just after a new run, as pending")
            print(f"{'':20} and it showed that run within {max(each[1] for turn in turns for each in turn):.1f} s")


def _just_after_a_run(service, route, number):
    service.api.post("/results", json=quarterly_run(number, RUNS - 1)).raise_for_status()
    wait_until(lambda: view(service, "history", **_MACHINE)["pending"] == 0)
    seconds = ask(service, route, {})
    return seconds, timed(wait_until, lambda: service.api.get(route).json()["pending"] == 0, pause=0.3)[0]


def _report(route, turns, remark):
    few, many = zip(*turns, strict=True)
    print(f"{route:20} {spell(few)}   {spell(many)}{median(many) / median(few):8.1f}{remark}")
