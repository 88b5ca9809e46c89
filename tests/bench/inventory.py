"""The inventory of 10,000 synthetic machines, each with a state of its own: its routes, and its page in Chromium."""

import time
import uuid
from dataclasses import asdict, replace
from functools import cache
from statistics import median

import psycopg
from playwright.sync_api import sync_playwright

from mitigauge.ingest.imports.evidence import UNKNOWN_FACTS
from mitigauge.store.database import now
from mitigauge_core.state.saved import read_saved
from tests.bench.timing import spell, timed
from tests.browser.dashboard import go_to, launch_chromium
from tests.support.service import Service
from tests.support.synthetic_inventory import state_file, synthetic_fleet
from tests.support.waiting import wait_until

MACHINES, REPEATS = 10_000, 7
_FILES = 400
_USES = {"web": "users", "db": "trusted", "ci": "tenants"}
_ROUTES = {
    "/inventory": {"limit": 25},
    "/inventory?show=violates&label=web&offset=1000": None,
    "/inventory/verification?label=db": None,
    "/inventory/csv": None,
    "/metrics": None,
}
# It ends in the frame after the table's rows and the twins are there.
_DRAW = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  window.__TSR_ROUTER__.history.push("/machines");
  while (!document.querySelector(".matrix tbody tr") || !document.querySelector("[aria-label='Groups of twins']")) {
    if (performance.now() - start > 60000) throw new Error("The inventory was not drawn");
    await frame();
  }
  await frame();
  return performance.now() - start;
}"""


def measure(folder):
    with Service(folder / "inventory", "--no-local-agent") as service:
        _fill(service, folder / "states")
        _time_routes(service)
        _time_page(service)


@cache
def _read(kind):
    saved = read_saved(state_file(*kind))
    return asdict(replace(UNKNOWN_FACTS, **saved.facts)), asdict(saved.state)


def _as_sent(name, label, kind, disk):
    """What `mitigauge import` sends for this machine's file. Parsing each file would take minutes."""
    facts, state = _read(kind)
    own = {key: state[key].replace(str(uuid.UUID(int=0)), str(uuid.UUID(int=disk))) for key in ("raw", "cmdline")}
    return {"machine": name, "labels": [label], "observed_at": now().isoformat(), "facts": facts, "state": state | own}


def _fill(service, states):
    fleet = list(synthetic_fleet(MACHINES))
    for name, label, kind, disk in fleet[:_FILES]:
        (states / label).mkdir(parents=True, exist_ok=True)
        (states / label / f"{name}.txt").write_text(state_file(*kind, disk))
    seconds, done = timed(service.cli, "import", states, "--layout", "{label}/{machine}.txt")
    assert done.returncode == 0, done.stderr
    print(f"Importing {_FILES} state files: {seconds:.1f} s")
    for start in range(_FILES, MACHINES, _FILES):
        sent = [_as_sent(*each) for each in fleet[start : start + _FILES]]
        service.api.post("/inventory/states", json={"states": sent}).raise_for_status()
    for label, use in _USES.items():
        service.api.patch("/labels", json={"label": label, "use": use}).raise_for_status()
    with psycopg.connect(service.database_url, autocommit=True) as db:
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("states", "profiles")]
        print("{:,} distinct states, and {:,} profiles".format(*counts))
    wait_until(lambda: service.api.get("/alerts").json(), 120, what="the alert of the violations", pause=1)


def _time_routes(service):
    print(f"Each route: its first request, and then the median and 95th percentile of {REPEATS}")
    for route, query in _ROUTES.items():
        replies = [timed(service.api.get, route, params=query) for _ in range(REPEATS + 1)]
        (first, *later), size = [each[0] for each in replies], len(replies[0][1].raise_for_status().content)
        print(f"{route:48} {1000 * first:5.0f} ms, then {spell(later)}, {size / 1000:7.0f} kB")
    seconds, whole = timed(service.api.get, "/machines")
    print(f"{'/machines':48} {1000 * seconds:5.0f} ms, {len(whole.raise_for_status().content) / 1000:.0f} kB")
    print(service.api.get("/inventory").json()["headline"])


def _time_page(service):
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        page.goto(service.sign_in_link())
        clicks, loads = [], []
        for _ in range(REPEATS):
            started = time.perf_counter()
            page.goto(f"{service.url}/machines")
            page.wait_for_selector("[aria-label='Groups of twins']")
            loads.append(1000 * (time.perf_counter() - started))
            # From another page, so that none of its data is cached. The scripts are, as for anyone who has been here.
            page.goto(f"{service.url}/runs")
            go_to(page, "Import files")
            page.get_by_role("heading", name="Drop files").wait_for()
            clicks.append(page.evaluate(_DRAW))
    for name, times in (("from a click", clicks), ("from its address", loads)):
        print(f"The page, {name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
    print("The target is 1000 ms from a click.")
