"""Synthetic results, as `POST /results` takes them."""

import csv
from dataclasses import asdict

import numpy as np


def measured(levels, rounds=5, noise=0.002, seed=1, **fields):
    """One result for each setting and round. `levels` has each setting's usual value."""
    random = np.random.default_rng(seed)
    case = {"machine": "db1", "workload": "pgbench", "metric": "tps", "unit": "1/s", **fields}
    return [
        {"setting": setting, "round": number, "samples": [level * float(np.exp(random.normal(0, noise)))], **case}
        for setting, level in levels.items()
        for number in range(1, rounds + 1)
    ]


def states_of(machine, states):
    return [{"machine": machine, "setting": name, "state": asdict(state)} for name, state in states.items()]


def store(service, results, baseline="off", **fields):
    """Returns the run's id."""
    reply = service.api.post("/results", json={"baseline": baseline, "results": results, **fields})
    assert reply.is_success, reply.text
    return reply.json()["run_id"]


def comparisons(service, run_id, **query):
    return service.api.get(f"/runs/{run_id}/comparisons", params=query).raise_for_status().json()


def shared(service, run_id, **exposure):
    """The view that a new share link shows."""
    url = service.api.post("/shares", json={"run_id": run_id, **exposure}).raise_for_status().json()["url"]
    return service.api.get(f"/shared/{url.rpartition('/')[2]}").raise_for_status().json()["view"]


def codes(answer):
    return [each["code"] for each in answer["caveats"]]


def message(answer, code):
    return next(each["message"] for each in answer["caveats"] if each["code"] == code)


def write_csv(path, results):
    """The same results as plain CSV, with a row for each sample."""
    rows = [
        {name: value for name, value in each.items() if name not in ("samples", "params")}
        | each.get("params", {})
        | {"value": sample}
        for each in results
        for sample in each["samples"]
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path
