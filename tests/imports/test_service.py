"""Imports through the real service and its worker. All figures here are synthetic."""

import json
import uuid

import psycopg
import pytest

from mitigauge.ingest.imports import limits
from tests.imports.synthetic import ABORTED, PTI_OFF, PTI_ON, pgbench
from tests.imports.uploads import announce, finished, send, start

LAYOUT = ("--layout", "{setting}/{sample}.log", "--baseline", "off")
CSV = b"setting,unit,value\noff,ms,10\non,ms,12\n"


@pytest.fixture
def machine():
    return f"imported-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def filled(write, folder):
    for name, tps in {"off/1": 100, "off/2": 101, "on/1": 90, "on/2": 90.5}.items():
        write(f"{name}.log", pgbench(tps))
    write("on/3.log", ABORTED + pgbench(20))
    write("off/state.txt", PTI_OFF)
    write("on/state.txt", PTI_ON)
    write("notes.md", "Private notes.")
    return folder


def printed(ended):
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def runs_of(service, machine):
    return service.api.get("/runs", params={"machine": machine}).json()


def machine_names(service):
    return [each["name"] for each in service.api.get("/machines").json()]


def test_import_gives_what_compare_does_once_and_can_be_undone(bare_service, filled, write, machine):
    cli, api, arguments = bare_service.cli, bare_service.api, (filled, *LAYOUT, "--machine", machine, "--json")
    dry = printed(cli("import", *arguments, "--dry-run"))
    assert [each["status"] for each in dry["files"]] == ["skipped", *["read"] * 5, "failed", "read"]
    assert machine not in machine_names(bare_service)

    compared, imported = printed(cli("compare", *arguments)), printed(cli("import", *arguments, "--name", "Mine"))
    assert imported["comparisons"] == compared["comparisons"]
    assert [each["verified"] for each in compared["comparisons"]] == [True, True]
    assert [each["code"] for each in imported["warnings"]] == ["unread_files", "failed_runs"]
    (problem,) = imported["problems"]
    assert (imported["name"], problem["setting"]) == ("Mine", "on")
    assert ABORTED in api.get(f"/executions/{problem['execution_id']}/output").text
    assert "notes.md" not in api.get(f"/runs/{imported['run_id']}/import").text

    again = printed(cli("import", *arguments))
    assert (again["run_id"], again["already_imported"]) == (imported["run_id"], True)
    write("on/4.log", pgbench(91))
    grown = printed(cli("import", *arguments))
    assert "5 of the files are in the run 'Mine'" in grown["warnings"][-1]["message"]

    assert cli("undo-import", imported["run_id"]).returncode == 0
    assert printed(cli("show", grown["run_id"], "--json"))["comparisons"] == grown["comparisons"]
    assert cli("undo-import", grown["run_id"]).returncode == 0
    assert machine not in machine_names(bare_service)


def test_a_fault_while_storing_stores_nothing(bare_service, machine):
    """The database refuses the last row, which is stored after the first batch."""
    rows = [{"setting": "off", "workload": "w", "params": {"case": n}, "metric": "m"} for n in range(1500)]
    rows[-1]["params"] = {"case": "refused"}
    with psycopg.connect(bare_service.database_url) as db:
        db.execute("ALTER TABLE series ADD CHECK (params ->> 'case' <> 'refused' OR (params ->> 'case')::int > 0)")
    content = json.dumps([{**each, "unit": "s", "samples": [1.0]} for each in rows]).encode()
    route = send(bare_service.api, {"a.json": content})
    view = finished(bare_service.api, start(bare_service.api, route, machine=machine))
    assert (view["state"], view["run_id"]) == ("failed", None)
    assert "cannot be stored" in view["problem"]
    assert machine not in machine_names(bare_service)


def test_a_preview_is_corrected_and_then_imported(bare_service, machine):
    api = bare_service.api
    route = send(api, {"a.csv": CSV})
    preview = finished(api, start(api, route, dry_run=True, machine=machine))
    assert (preview["state"], preview["report"]["likely_baseline"]) == ("previewed", "off")
    assert "Which setting is the baseline" in finished(api, start(api, route, machine=machine))["problem"]
    assert runs_of(bare_service, machine) == []
    view = finished(api, start(api, route, machine=machine, baseline="off"))
    assert [each["id"] for each in runs_of(bare_service, machine)] == [view["run_id"]]
    assert api.post(f"{route}/start", json={}).status_code == 409
    with psycopg.connect(bare_service.database_url) as db:
        assert db.execute("SELECT count(*) FROM import_chunks WHERE import_id = %s", [view["id"]]).fetchone() == (0,)


def test_two_imports_of_one_thing_at_once_store_it_once(bare_service, machine):
    api = bare_service.api
    routes = [send(api, {"a.csv": CSV}) for _ in range(3)]
    views = [finished(api, each) for each in [start(api, route, machine=machine, baseline="off") for route in routes]]
    assert sorted(each["already_imported"] for each in views) == [False, True, True]
    assert len(runs_of(bare_service, machine)) == 1


def test_uploads_are_checked(bare_service):
    api = bare_service.api
    too_large = api.post("/imports", json={"uploads": [{"name": "a", "size": limits.MAX_UPLOAD_BYTES + 1}]})
    assert "More than 1 GiB" in too_large.json()["detail"]
    route = announce(api, {"a.csv": CSV})
    binary = {"Content-Type": "application/octet-stream"}
    assert "must have" in api.put(f"{route}/uploads/0", content=CSV[1:], headers=binary).json()["detail"]
    assert api.put(f"{route}/uploads/1", content=CSV, headers=binary).status_code == 404
    assert "Only 0 of" in api.post(f"{route}/start", json={}).json()["detail"]
    for _ in range(2):
        api.put(f"{route}/uploads/0", content=CSV, headers=binary).raise_for_status()
    assert "brace" in api.post(f"{route}/start", json={"choices": {"layouts": [{"pattern": "{"}]}}).json()["detail"]
    assert finished(api, start(api, route, dry_run=True))["report"]["settings"] == ["off", "on"]


def test_the_tick_finds_what_a_dead_worker_left_and_deletes_old_drafts(bare_service, machine):
    api = bare_service.api
    stranded, cursed, abandoned = (send(api, {"a.csv": CSV}) for _ in range(3))
    choices = json.dumps({"machine": machine, "baseline": "off"})
    change = (
        "UPDATE imports SET state = %s, attempts = %s, dry_run = false, choices = %s, "
        "touched_at = now() - interval '2 days' WHERE id = %s"
    )
    with psycopg.connect(bare_service.database_url) as db:
        for route, state, attempts in [(stranded, "storing", 1), (cursed, "reading", 3), (abandoned, "uploading", 0)]:
            db.execute(change, [state, attempts, choices, route.rpartition("/")[2]])
    assert finished(api, stranded)["state"] == "imported"
    assert "stopped 3 times" in finished(api, cursed)["problem"]
    assert api.get(abandoned).status_code == 404


def test_examples_load_on_a_first_start_only_and_go_in_one_request(start_service, tmp_path_factory):
    data = tmp_path_factory.mktemp("examples")
    first = start_service("--no-local-agent", data_dir=data, examples=True)
    runs = first.api.get("/runs").json()
    assert [(each["is_example"], bool(each["credit"])) for each in runs] == [(True, True)] * 3
    assert all(first.api.get(f"/runs/{each['id']}/comparisons").json()["comparisons"] for each in runs)
    first.api.delete("/examples").raise_for_status()
    first.stop()
    second = start_service("--no-local-agent", data_dir=data, examples=True)
    assert second.api.get("/runs").json() == second.api.get("/machines").json() == []


def test_a_folder_under_another_name_is_the_same_import_unless_its_machine_is_named(bare_service, machine):
    api, log = bare_service.api, pgbench(uuid.uuid4().int % 10**6 + 1).encode()
    first, copy, other = (
        finished(api, start(api, send(api, {f"{folder}/off.log": log}), **choices))
        for folder, choices in ((machine, {}), ("backup", {}), ("backup", {"machine": f"{machine}-2"}))
    )
    assert (copy["already_imported"], copy["run_id"]) == (True, first["run_id"])
    assert [each["code"] for each in other["report"]["warnings"]] == ["imported_before"]
