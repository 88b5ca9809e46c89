import json
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.ingest.imports.instances import split_by_instance
from mitigauge_core.formats.base import FormatError
from mitigauge_core.state.files.prometheus import labels_in
from tests.inventory.files import LAYOUT, imported, machine, write
from tests.service.scripted_agent import ScriptedAgent
from tests.support.synthetic_inventory import state_file
from tests.support.ticking import alerts_about
from tests.support.uploads import measured, store

SCRAPE = (Path(__file__).parents[1] / "formats/outputs/node_exporter/scrape.prom").read_text()
SAMPLES = [line for line in SCRAPE.splitlines() if line.startswith("node_") and "_info{" in line]


def days_old(found):
    return round((time.time() - datetime.fromisoformat(found["state_at"]).timestamp()) / 86_400)


def test_state_files_add_machines_with_labels_and_dates_and_make_no_run(service, tmp_path):
    write(tmp_path, "web/new-1", days_old=2, cpus=24)
    write(tmp_path, "db/new-2", "haswell--mitigations-off", days_old=30)
    (tmp_path / "notes.md").write_text("Made by cron.")
    flags = ("--layout", "{label}/{machine}.txt", "--label", "New")
    assert imported(service, tmp_path, *flags, "--dry-run") == {"new-1": None, "new-2": None}
    assert machine(service, "new-1") is None
    assert imported(service, tmp_path, *flags) == {"new-1": "added", "new-2": "added"}
    first, second = json.loads(service.cli("machines", "--label", "new", "--json").stdout)
    assert (first["labels"], days_old(first), first["stale"], first["facts"]["cpus"]) == (["new", "web"], 2, False, 24)
    assert (days_old(second), second["stale"], second["mitigations_off"], second["use"]) == (30, True, True, None)
    assert second["vulnerabilities"]["meltdown"] == {"status": "vulnerable", "raw": "Vulnerable"}
    assert "MITIGATIONS OFF" in service.cli("machines", "--label", "db").stdout
    assert service.api.get("/runs").json() == []


def test_only_a_newer_file_replaces_a_state(service, tmp_path):
    def refresh(capture, days):
        outcome = imported(service, write(tmp_path, "aging", capture, days), *LAYOUT)["aging"]
        found = machine(service, "aging")
        return outcome, days_old(found), found["mitigations_off"]

    assert refresh("epyc--default", 20) == ("added", 20, False)
    assert refresh("epyc--default", 10) == ("confirmed", 10, False)
    assert refresh("epyc--mitigations-off", 15) == ("older", 10, False)
    assert refresh("epyc--mitigations-off", 5) == ("changed", 5, True)
    assert refresh("epyc--default", 1) == ("changed", 1, False)


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_keeps_the_dates_of_its_files(service, tmp_path, kind):
    write(tmp_path / "states", f"in-{kind}", days_old=40)
    imported(service, shutil.make_archive(tmp_path / "packed", kind, tmp_path, "states"), *LAYOUT)
    assert days_old(machine(service, f"in-{kind}")) == 40


def test_a_date_can_be_given_but_not_one_in_the_future(service, tmp_path):
    write(tmp_path, "dated")
    assert "in the future" in service.cli("import", tmp_path, *LAYOUT, "--date", "2099-01-01").stderr
    assert "may mean" in service.cli("import", tmp_path, *LAYOUT, "--date", "01/02/2024").stderr
    imported(service, tmp_path, *LAYOUT, "--date", "2024-02-01")
    assert machine(service, "dated")["state_at"].startswith("2024-02-01")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("ssh: connect to host bad port 22: No route to host\n", "holds no state"),
        ("Linux bad 6.1.0-1-amd64 #1 SMP x86_64 GNU/Linux\n", "names no vulnerability"),
        (state_file("epyc--default") + state_file("epyc--mitigations-off"), "listed twice"),
    ],
    ids=["empty", "error", "no-status", "two-boots"],
)
def test_a_damaged_file_is_named_and_nothing_is_stored(service, tmp_path, text, cause):
    write(tmp_path, tmp_path.name)
    (tmp_path / "bad.txt").write_text(text)
    done = service.cli("import", tmp_path, *LAYOUT)
    assert done.returncode == 1
    assert f"{tmp_path}/bad.txt: " in done.stderr
    assert cause in done.stderr
    assert machine(service, tmp_path.name) is None
    assert imported(service, tmp_path, *LAYOUT, "--skip-failed") == {tmp_path.name: "added"}


def test_without_a_layout_a_file_must_name_its_host(service, tmp_path):
    path = write(tmp_path, "off")
    assert "--layout '{machine}.txt'" in service.cli("import", tmp_path).stderr
    assert imported(service, path, "--machine", "chosen") == {"chosen": "added"}
    path.write_text(f"{path.read_text()}Linux by-uname 6.1.0-59-cloud-amd64 #1 SMP x86_64 GNU/Linux\n")
    assert imported(service, tmp_path) == {"by-uname": "added"}


def test_a_file_never_overrides_an_agent_and_an_agent_takes_over_quietly(service, tmp_path):
    write(tmp_path, "joining", "haswell--mitigations-off")
    imported(service, tmp_path, *LAYOUT)
    agent = ScriptedAgent(service, "joining")
    write(tmp_path, "joining", "haswell--mitigations-off")
    assert imported(service, tmp_path, *LAYOUT) == {"joining": "has-agent"}
    found = machine(service, "joining")
    assert (found["state_from_file"], found["state"]["kernel"]) == (False, agent.state.kernel)
    assert alerts_about(service, "joining") == []
    agent.http.close()


def test_such_a_machine_outlives_a_run_and_can_be_removed(service, tmp_path):
    write(tmp_path, "leaving")
    imported(service, tmp_path, *LAYOUT)
    run_id = store(service, measured({"off": 100, "on": 90}, machine="leaving"))
    service.api.delete(f"/runs/{run_id}").raise_for_status()
    service.api.delete(f"/deleted-runs/{run_id}").raise_for_status()
    assert machine(service, "leaving")["vulnerabilities"]
    assert service.cli("machine", "leaving", "--remove").returncode == 0
    assert machine(service, "leaving") is None


def listing(instance, host):
    own = labels_in(next(line for line in SAMPLES if line.startswith("node_uname")))["nodename"]
    lines = (line.replace(f'nodename="{own}"', f'nodename="{host}"') for line in SAMPLES)
    return [line.replace("{", f'{{instance="{instance}",job="node",', 1) for line in lines]


def as_federation(lines, seconds):
    return "".join(f"{line} {seconds}000\n" for line in sorted(lines))


def as_query_reply(lines, seconds):
    series = [{"metric": {"__name__": x.partition("{")[0], **labels_in(x)}, "value": [seconds, "1"]} for x in lines]
    return json.dumps({"status": "success", "data": {"resultType": "vector", "result": series}})


@pytest.mark.parametrize("form", [as_federation, as_query_reply])
def test_one_listing_of_prometheus_gives_many_machines(service, tmp_path, form):
    name, seconds = form.__name__, int(time.time()) - 3 * 86_400
    hosts = {f"{name}-a:9100": name, f"{name}-b:9100": "localhost", f"{name}-c:9100": "localhost"}
    (tmp_path / "listing").write_text(form([line for each in hosts.items() for line in listing(*each)], seconds))
    (tmp_path / "scrape").write_text(SCRAPE)
    assert set(imported(service, tmp_path / "listing")) == {name, f"{name}-b:9100", f"{name}-c:9100"}
    imported(service, tmp_path / "scrape", "--machine", "scraped")
    found, scraped = machine(service, name), machine(service, "scraped")
    assert days_old(found) == 3
    assert found["vulnerabilities"] == scraped["vulnerabilities"] != {}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.data())
def test_a_cut_listing_never_gives_one_instance_the_lines_of_another(data):
    whole = as_federation(data.draw(st.permutations([*listing("a", "a")[:6], *listing("b", "b")[:6]])), 1_700_000_000)
    try:
        found = split_by_instance(whole[: data.draw(st.integers(0, len(whole)))])
    except FormatError:
        return
    assert all(f'instance="{name}"' in line for name, own in found.items() for line in own.text.splitlines())
