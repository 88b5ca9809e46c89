"""Times the pages of 10,000 machines, in the API and in Chromium. The target for Cross-CPU is a second."""

import re
from statistics import median

import psycopg
from playwright.sync_api import sync_playwright

from tests.bench.archives import MACHINES, RUNS, build_wide_archive, quarterly_run
from tests.bench.pages import drawn_ms
from tests.bench.timing import timed
from tests.browser.dashboard import launch_chromium
from tests.support.service import Service
from tests.support.views import view
from tests.support.waiting import wait_until

TURNS = 3
_PATIENCE_SECONDS = 900
_ROUTES = (
    *(f"/views/{name}" for name in ("cross-cpu", "overview", "oltp", "olap", "workloads", "history")),
    "/runs",
    "/runs?machine=synthetic-07.600",
    "/run-facets?machines=false",
    "/machine-search?among=agents",
    "/machine-search?among=runs&q=07.600",
    "/machine-search?among=views&workload_class=OLAP&q=07.600",
    "/alarms",
)
# Each address, and what shows that it is drawn.
_PAGES = {
    **dict.fromkeys(("/cross-cpu", "/", "/oltp", "/olap", "/workloads", "/history"), "figure"),
    "/runs": "tbody tr",
    "/runs/new": "main [role=combobox], main [aria-haspopup=listbox]",
    "/schedules": "main:not(:has(input[type=file])) button",
}
# Nobody has asked for these before they are timed.
_NEW_CHOICES = ("workload=tpch", "workload=redis", "group=vendor")


def measure(shared, in_full=False):
    """`in_full` waits for every choice of Cross-CPU, and adds the metrics' costs and the wait after a declaration."""
    name = "wide_in_full" if in_full else "wide"
    wide = build_wide_archive(shared.servers, shared.folder, name)
    with Service(shared.folder / name, "--no-local-agent", env=wide) as service:
        service.api.timeout = _PATIENCE_SECONDS
        seconds, _ = timed(_wait_for_views, service, 2)
        print(f"With no visitor, the worker made the Overview and Cross-CPU within {seconds:.0f} s of the start")
        seconds += timed(_wait_for_worker if in_full else _wait_for_first_choices, service)[0]
        which = "which is all" if in_full else "with each single choice"
        print(f"and {_kept(service)} pages, {which}, in {seconds:.0f} s")
        if not in_full:
            print("It goes on with the pairs of choices while the following is timed")
        print(f"The API: the first request, and the median of the next {TURNS}")
        for route in _ROUTES:
            _report(service, route)
        _draw(service)
        _after_a_run(service)
        _report(service, "/metrics?costs=false", turns=1)
        if in_full:
            _slow_cases(service)


def _kept(service, only="true"):
    with psycopg.connect(service.database_url) as db:
        return db.execute(f"SELECT count(*) FROM kept_views WHERE {only}").fetchone()[0]


def _wait_for_views(service, number, only="asked = '{}'"):
    wait_until(lambda: _kept(service, only) >= number, _PATIENCE_SECONDS, what="the kept views", pause=1)


def _wait_for_first_choices(service):
    """The worker makes the pages that change one choice before those that change two."""
    _wait_for_views(service, 1, "asked LIKE '%\", \"%'")


def _wait_for_worker(service):
    def is_idle():
        with psycopg.connect(service.database_url) as db:
            return not db.execute("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND classid = 4").fetchall()

    wait_until(is_idle, _PATIENCE_SECONDS, what="the worker", pause=1)


def _report(service, route, turns=TURNS, remark=""):
    (first, reply), *others = (timed(lambda: service.api.get(route).raise_for_status()) for _ in range(1 + turns))
    later = f"{1000 * median(seconds for seconds, _ in others):6.0f} ms" if others else " " * 9
    print(f"  {route + remark:60} {1000 * first:6.0f} ms {later} {len(reply.content) / 1000:9,.1f} kB")


def _draw(service):
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900}, timezone_id="UTC")
        page.goto(service.sign_in_link())
        print("Chromium, from the click until the first screen and the whole page are drawn: one visit each")
        for address, content in (_PAGES | {f"/cross-cpu?{each}": "figure" for each in _NEW_CHOICES}).items():
            first, whole = drawn_ms(page, service.url, address, content, "synthetic-00")
            print(f"  {address:60} {first:6.0f} ms {whole:6.0f} ms")


def _after_a_run(service):
    service.api.post("/results", json=quarterly_run(MACHINES, RUNS - 1)).raise_for_status()
    wait_until(lambda: view(service, "history")["pending"] == 0, _PATIENCE_SECONDS, pause=1)
    _report(service, "/views/cross-cpu", 0, ", just after a new run, as pending")


def _slow_cases(service):
    seconds, _ = timed(wait_until, lambda: not view(service, "cross-cpu")["pending"], _PATIENCE_SECONDS, pause=1)
    print(f"  and it showed that run {seconds:.0f} s later")
    _report(service, "/views/cross-cpu?workload=tpch&case=query%3D7&group=vendor")
    _report(service, "/views/figure?workload=nginx&group=vendor&kind=Intel", 0)

    def has_costs():
        return re.search(rb"(?m)^mitigauge_cost_ratio\{", service.api.get("/metrics").raise_for_status().content)

    seconds, _ = timed(wait_until, has_costs, _PATIENCE_SECONDS, pause=10)
    print(f"  The metrics had the costs {seconds:.0f} s after the first scrape")
    _report(service, "/metrics", turns=1)
    service.api.put("/aliases", json={"kind": "workload", "name": "redis", "same_as": "valkey"}).raise_for_status()
    _report(service, "/views/cross-cpu", 0, ", just after a declaration")
