"""The views of a large fleet are kept. Its figures are synthetic."""

import psycopg

from mitigauge.present.views.kept import MOST_TRACKS_UNKEPT
from tests.support.views import view
from tests.support.waiting import wait_until


def upload(service, machine, metrics):
    case = {"machine": machine, "workload": "synthetic", "unit": "s"}
    results = [
        {**case, "metric": f"m{number}", "setting": setting, "samples": samples}
        for number in range(metrics)
        for setting, samples in (("off", [1.0, 1.01]), ("default", [1.2, 1.21]))
    ]
    run = service.api.post("/results", json={"baseline": "off", "results": results}).raise_for_status().json()["run_id"]
    wait_until(lambda: view(service, "history", machine=machine)["pending"] == 0)  # a view that is never kept
    return run


def test_a_kept_view_follows_new_runs_as_pending_and_removals_at_once(start_bare_service):
    service = start_bare_service()

    def shown():
        document = view(service, "cross-cpu")
        return sorted(document["machines"]), document["pending"]

    def made_at():
        with psycopg.connect(service.database_url) as db:
            return db.execute("SELECT made_at FROM kept_views").fetchall()

    upload(service, "small", 1)
    assert (shown(), made_at()) == ((["small"], 0), [])
    upload(service, "large", MOST_TRACKS_UNKEPT // 3 + 1)
    fresh, first = view(service, "cross-cpu"), made_at()
    assert (view(service, "cross-cpu"), made_at(), len(first)) == (fresh, first, 1)

    deleted, undone = upload(service, "deleted", 1), upload(service, "undone", 1)
    assert shown() == (["large", "small"], 2)
    wait_until(lambda: shown() == (["deleted", "large", "small", "undone"], 0))

    service.api.delete(f"/runs/{deleted}").raise_for_status()
    assert shown()[0] == ["large", "small", "undone"]
    with psycopg.connect(service.database_url) as db:
        db.execute("UPDATE runs SET is_example = true WHERE id = %s", [undone])
    service.api.delete("/examples").raise_for_status()
    assert shown()[0] == ["large", "small"]
    machines = next(each for each in view(service, "history")["choices"] if each["name"] == "machine")
    assert [each["value"] for each in machines["options"]] == ["large", "small"]
    service.api.put("/aliases", json={"kind": "workload", "name": "synthetic", "same_as": "renamed"}).raise_for_status()
    assert view(service, "cross-cpu")["choices"][0]["value"] == "renamed"
