import csv
import json
import threading
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from mitigauge.control.coverage.uses import effective_use
from mitigauge_core.protocol import PROTOCOL_VERSION, Policy
from tests.inventory.files import LAYOUT, change, imported, machine, write
from tests.settings.machines import captured, edited
from tests.support.ticking import alerts_about, let_ticks_pass, sql
from tests.support.uploads import measured, store
from tests.support.waiting import wait_until


def verified(service, *flags):
    """A scripted agent polls only when it is told to, so this does not wait for one."""
    return service.cli("verify", "--no-wait", *flags).returncode


def declare(service, label, use):
    assert service.cli("label", label, "--use", use).returncode == 0


@pytest.mark.parametrize(
    ("own", "labels", "use"),
    [
        (None, [], None),
        (None, ["plain"], None),
        (None, ["trusted", "plain"], "trusted"),
        (None, ["trusted", "users"], "users"),
        (None, ["guests", "users"], "tenants"),
        (None, ["guests", "tenants"], "tenants"),
        ("trusted", ["tenants"], "trusted"),
    ],
)
def test_a_machines_own_use_wins_and_those_of_labels_add_up(own, labels, use):
    assert effective_use(own, labels, {each: each for each in ("trusted", "users", "guests", "tenants")}) == use


def test_the_exit_statuses_of_verify(service, tmp_path):
    write(tmp_path, "v-fresh", "haswell--mitigations-off")
    write(tmp_path, "v-old", days_old=8)
    imported(service, tmp_path, *LAYOUT, "--label", "v")
    store(service, measured({"off": 100, "on": 90}, machine="v-results"))
    assert verified(service, "--machine", "v-fresh") == 4
    assert verified(service, "--machine", "v-fresh", "--use", "trusted") == 0
    assert verified(service, "--machine", "v-fresh", "--use", "users") == 3
    assert verified(service, "--machine", "v-results", "--use", "trusted") == 4
    declare(service, "v", "trusted")
    assert verified(service, "--machine", "v-fresh") == 0
    assert verified(service, "--machine", "v-fresh", "--machine", "v-typo") == 4
    assert verified(service, "--label", "V") == verified(service, "--label", "v-typo") == 4
    assert "8 days ago, which is stale" in service.cli("verify", "--machine", "v-old").stdout
    assert service.cli("machine", "v-fresh", "--use", "users").returncode == 0
    done = service.cli("verify", "--label", "v", "--json")
    fresh, old = json.loads(done.stdout)["machines"]
    assert (done.returncode, fresh["verdict"], old["verdict"]) == (3, "violates", "stale")
    assert "meltdown" in fresh["violations"]
    assert fresh["violations"] == machine(service, "v-fresh")["violations"]
    assert {"label.use", "inventory.import"} <= {row[0] for row in sql(service, "SELECT action FROM audit_events")}


def test_a_state_that_its_agent_does_not_confirm_never_passes(service, agent_in):
    agent = agent_in("epyc--default")
    change(service, agent.name, use="trusted")
    flags = ("--machine", agent.name)
    assert verified(service, *flags) == 0
    sql(service, "UPDATE machines SET last_seen_at = now() - interval '1 hour' WHERE id = %s", agent.machine_id)
    assert verified(service, *flags) == 4
    agent.poll_as(PROTOCOL_VERSION + 1)
    assert verified(service, *flags) == 4
    agent.poll()
    agent.start_run()
    job = agent.poll()
    agent.state = captured("epyc--mitigations-off")
    agent.poll()
    assert (verified(service, *flags), machine(service, agent.name)["verdict"]) == (4, "held")
    agent.state = captured("epyc--default")
    agent.do(job)
    agent.poll()
    assert verified(service, *flags) == 0
    service.api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    assert verified(service, *flags) == 4


def test_verify_waits_for_the_state_after_a_reboot(service, agent_in):
    agent = agent_in("haswell--default")
    agent.state = captured("haswell--mitigations-off")
    (polling := threading.Timer(0.5, agent.poll)).start()
    done = service.cli("verify", "--machine", agent.name, "--use", "users")
    polling.join()
    assert "Meltdown" in done.stdout


def test_a_guest_is_judged_by_the_smt_of_its_named_host(service, agent_in):
    guest, host = agent_in("haswell--default"), agent_in("haswell--nosmt")
    guest.state = edited(
        guest.state, ("Vulnerable: Clear CPU buffers attempted, no microcode", "Mitigation: Clear CPU buffers")
    )
    guest.poll()
    change(service, guest.name, use="users")
    assert "mds" in machine(service, guest.name)["violations"]
    change(service, guest.name, host=host.name)
    assert "mds" not in machine(service, guest.name)["violations"]
    sql(service, "UPDATE machines SET last_seen_at = now() - interval '1 hour' WHERE id = %s", host.machine_id)
    assert machine(service, guest.name)["stale"]
    host.state = captured("haswell--default")
    host.poll()
    assert "mds" in machine(service, guest.name)["violations"]


def test_one_alert_names_all_that_begin_to_violate_and_is_not_repeated(service, tmp_path):
    def new_alerts():
        let_ticks_pass(service)
        return alerts_about(service, "Use violated")[len(earlier) :]

    earlier = []
    earlier = new_alerts()
    for number in range(30):
        write(tmp_path / "many", f"a-{number:02}", disk=number)
    imported(service, tmp_path / "many", *LAYOUT, "--label", "a")
    declare(service, "a", "users")
    (alert,) = new_alerts()
    assert (alert["event"], alert["title"]) == ("use-violated", "Use violated: 30 machines")
    assert alert["body"].startswith("a-00, whose use is users, is open to ")
    imported(service, write(tmp_path, "a-00", disk=99), write(tmp_path, "a-01", "epyc--mitigations-off"), *LAYOUT)
    assert [each["title"] for each in new_alerts()[1:]] == ["Use violated: a-01"]


def test_a_machine_with_no_agent_has_metrics_whatever_its_name(service, tmp_path):
    name = 'm "\\{%s}'
    imported(service, write(tmp_path, "m", "haswell--mitigations-off", days_old=9), "--machine", name)
    change(service, name, use="users")
    families = text_string_to_metric_families(service.api.get("/metrics").text)
    own = {each.name: each for family in families for each in family.samples if each.labels.get("machine") == name}
    found = {key.removeprefix("mitigauge_machine_"): each.value for key, each in own.items()}
    assert found["violations"] == len(machine(service, name)["violations"]) > 0
    assert found["state_stale"] == found["mitigations_off"] == found["use_declared"] == found["vulnerability"] == 1
    assert "online" not in found


def test_the_table_is_filtered_ordered_and_paged_and_its_csv_runs_no_formula(service, tmp_path):
    for name, capture in {"t-a": "epyc--default", "t-b": "haswell--pti-off", "t-c": "epyc--mitigations-off"}.items():
        write(tmp_path, name, capture)
    write(tmp_path, "=t(1)", "haswell--default", days_old=50)
    imported(service, tmp_path, *LAYOUT, "--label", "t")
    change(service, "t-b", use="users")

    def names(**query):
        found = service.api.get("/inventory", params={"label": "t", **query}).raise_for_status().json()
        return [each["name"] for each in found["machines"]]

    assert names()[:2] == ["t-c", "t-b"]
    assert names(limit=1, offset=1) == names(show="violates") == names(use="users") == ["t-b"]
    assert names(vulnerability="meltdown") == names(name="T-B") == ["t-b"]
    assert (names(show="stale"), names(show="mitigations-off"), names(name="%")) == (["=t(1)"], ["t-c"], [])
    assert names(twins=machine(service, "t-a")["twin_group"]) == ["t-a"]
    printed = service.cli("machines", "--label", "t", "--csv").stdout
    rows = {row["machine"]: row for row in csv.DictReader(printed.splitlines())}
    assert set(rows) == {"'=t(1)", "t-a", "t-b", "t-c"}
    assert (rows["t-b"]["verdict"], rows["t-b"]["meltdown"], rows["t-b"]["cores"]) == ("violates", "vulnerable", "8")


def test_the_machines_to_measure_cover_the_most_cores(service, tmp_path, agent_in):
    for number in range(3):
        write(tmp_path, f"g-small-{number}", "haswell--default", cpus=4, kernel="6.1.0-g", disk=number)
    write(tmp_path, "g-large", cpus=64, kernel="6.1.0-g")
    (tmp_path / "g-unknown.txt").write_text("/sys/devices/system/cpu/vulnerabilities/meltdown:Not affected\n")
    imported(service, tmp_path, *LAYOUT, "--label", "g")
    agent = agent_in("haswell--default")
    agent.state, agent.policy = replace(agent.state, kernel="6.1.0-g"), Policy(allow_reboot=True, allow_weakening=True)
    agent.facts = replace(agent.facts, cpu_name="Intel Core Processor (Haswell)")
    agent.poll()
    change(service, agent.name, labels=["g"])

    def twins():
        return service.api.get("/inventory", params={"label": "g"}).json()["twins"]

    found = twins()
    suggested = [
        (each["cores"], each["to_measure"]["name"], each["to_measure"]["readiness"]) for each in found["groups"]
    ]
    assert suggested == [(64, "g-large", "no-agent"), (14, agent.name, "allowed")]
    assert found["ungrouped"] == 1
    assert "5 of 6 machines, with 78 of the 78 cores that are known" in found["headline"]

    run_id = agent.start_run()
    agent.do(agent.poll())
    sql(service, "UPDATE jobs SET state_before_id = state_after_id WHERE run_id = %s", run_id)
    assert not twins()["groups"][1]["measured"], "that run switched no mitigation of the machine"
    sql(service, "UPDATE jobs SET disrupts = true WHERE run_id = %s", run_id)
    assert (twins()["groups"][1]["measured"], twins()["groups"][1]["to_measure"]) == (True, None)


def test_the_worker_fills_in_the_profiles_that_an_earlier_release_lacks(service, agent_in):
    agent = agent_in("epyc--default")
    sql(service, "UPDATE snapshots SET profile_id = NULL WHERE machine_id = %s", agent.machine_id)
    filled = (
        "SELECT 1 FROM machines m JOIN snapshots s ON s.id = snapshot_id WHERE m.id = %s AND profile_id IS NOT NULL"
    )
    assert wait_until(lambda: sql(service, filled, agent.machine_id), 20, what="the profile")


def test_advice_and_the_report_start_from_the_machines_use(service):
    run_id = store(service, measured({"off": 100, "on": 90}, machine="advised"))

    def defaults():
        choices = service.api.get("/views/advice", params={"run": run_id}).raise_for_status().json()["choices"]
        report = service.api.get(f"/runs/{run_id}/export", params={"format": "html"}).raise_for_status().text
        return next(each["value"] for each in choices if each["name"] == "use"), "declared use" in report

    assert defaults() == ("tenants", False)
    change(service, "advised", use="guests")
    assert defaults() == ("guests", True)
