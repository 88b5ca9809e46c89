"""Stores and compares the same synthetic results in mitigauge and in LNT, in turns, and prints ratios."""

import json
from pathlib import Path
from statistics import median

import numpy as np
import psycopg

from tests.bench.lnt import VERSION, Lnt, running_lnt
from tests.bench.steps import profile_comparison
from tests.bench.timing import timed
from tests.support.external_servers import new_database
from tests.support.service import Service
from tests.support.views import settled

RESULTS, SAMPLES, TURNS = 1000, 10, 7
_JSON = {"Content-Type": "application/json"}


def synthetic(random):
    values = (100 * np.exp(random.normal(0, 0.01, (RESULTS, SAMPLES)))).round(4).tolist()
    return {f"test{number}": samples for number, samples in enumerate(values)}


def body(by_setting) -> bytes:
    """With no baseline, so that the worker cannot compare them before they are asked for."""
    results = [
        {"machine": "bench", "setting": setting, "workload": "nts", "metric": name, "unit": "s", "samples": values}
        for setting, samples in by_setting.items()
        for name, values in samples.items()
    ]
    return json.dumps({"results": results}).encode()


def bare_copy(db: psycopg.Connection, samples) -> None:
    with db.transaction(), db.cursor().copy("COPY bare FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["text", "float8[]"])
        for row in samples.items():
            copy.write_row(row)


def one_turn(service: Service, lnt: Lnt, db: psycopg.Connection, random) -> dict[str, float]:
    off, on, seconds = synthetic(random), synthetic(random), {}
    seconds["LNT stores"], lnt_off = timed(lnt.upload, json.dumps(lnt.body(off)).encode())
    lnt_on = lnt.upload(json.dumps(lnt.body(on)).encode())
    seconds["LNT compares"], page = timed(lnt.compare, lnt_on, lnt_off)
    assert f"test{RESULTS - 1}" in page

    seconds["COPY"], _ = timed(bare_copy, db, off)
    seconds["we store"], reply = timed(service.api.post, "/results", content=body({"off": off}), headers=_JSON)
    assert reply.raise_for_status().json()["stored"] == RESULTS
    settled(service)
    run = service.api.post("/results", content=body({"off": off, "on": on}), headers=_JSON).json()["run_id"]
    settled(service)
    seconds["we compare"], reply = timed(service.api.get, f"/runs/{run}/comparisons", params={"baseline": "off"})
    assert len(reply.raise_for_status().json()["comparisons"]) == RESULTS
    seconds["again"], _ = timed(service.api.get, f"/runs/{run}/comparisons", params={"baseline": "off"})
    return seconds


def report(turns: list[dict[str, float]]) -> None:
    print(
        f"{RESULTS:,} results of {SAMPLES} samples, against LNT {VERSION}: the median of {TURNS} turns, and their range"
    )
    for name, ours, theirs, target in (
        ("storing, against LNT", "we store", "LNT stores", "target 50"),
        ("storing, against a bare COPY", "we store", "COPY", ""),
        ("comparing, against LNT", "we compare", "LNT compares", "target 10; LNT answers in HTML, and we in JSON"),
        (
            "the same, once it is cached",
            "again",
            "LNT compares",
            "as it is once the worker has had a run with a baseline",
        ),
    ):
        ratios = [each[theirs] / each[ours] for each in turns]
        own, other = (1000 * median(each[side] for each in turns) for side in (ours, theirs))
        spread = f"{median(ratios):.3g} × ({min(ratios):.3g}–{max(ratios):.3g})"
        print(f"{name:30} {spread:24} {own:5.0f} ms against {other:5.0f} ms  {target}")


def measure(servers, folder: Path) -> None:
    url, random = servers["MITIGAUGE_DATABASE_URL"], np.random.default_rng(0)
    with (
        Service(folder / "mitigauge", "--no-local-agent", env=new_database(servers, "mitigauge")) as service,
        running_lnt(url, folder / "lnt") as lnt,
        psycopg.connect(url, autocommit=True) as db,
    ):
        db.execute("CREATE TABLE bare (name text, samples float8[])")
        one_turn(service, lnt, db, random)  # it makes the series, and loads what each side loads late
        turns = [one_turn(service, lnt, db, random) for _ in range(TURNS)]
        report(turns)
        newest = service.api.get("/runs", params={"limit": 1}).json()[0]["id"]
        profile_comparison(service.database_url, newest, median(each["we compare"] for each in turns))
