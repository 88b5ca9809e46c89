"""POST /results, with synthetic figures."""

import json
import math
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy import stats
from sqlalchemy.orm import Session

from mitigauge.ingest.submissions.schemas import MAX_SAMPLES, Submission
from mitigauge.ingest.submissions.service import store_submission
from mitigauge.store.accounts.credentials import first_admin
from mitigauge.store.database import connect
from mitigauge_core.protocol import Measurement
from tests.imports.uploads import finished, send, start

TPS = {"off": [100.0, 102.0, 98.0, 101.0], "pti": [90.0, 91.0, 89.0, 92.0]}


def entry(**fields):
    base = {"machine": "db1", "setting": "off", "round": 1, "workload": "pgbench", "params": {}, "metric": "tps"}
    return {**base, "unit": "1/s", "better": "higher", "samples": [1.0, 2.0], **fields}


def study(**fields):
    return [
        entry(setting=setting, round=number, samples=[tps], **fields)
        for setting, values in TPS.items()
        for number, tps in enumerate(values, 1)
    ]


def upload(api, results):
    stored = api.post("/results", json={"name": "nightly", "baseline": "off", "results": results}).raise_for_status()
    return stored.json(), api.get(f"/runs/{stored.json()['run_id']}/comparisons").raise_for_status().json()


def upload_as_the_release_did(service, workload):
    """It stored names with control characters."""
    submission = Submission(baseline="off", results=study(machine=uuid.uuid4().hex))
    for each in submission.results:
        each.workload = submission.name = workload
    engine = connect(service.database_url)
    with Session(engine) as db, db.begin():
        stored = store_submission(db, submission, first_admin(db)).model_dump(mode="json")
    engine.dispose()
    return stored, service.api.get(f"/runs/{stored['run_id']}/comparisons").raise_for_status().json()


def test_results_come_back_as_the_paired_test_gives_them(api):
    stored, analysis = upload(api, study())
    (comparison,) = analysis["comparisons"]
    interval = stats.ttest_rel(*([math.log(tps) for tps in TPS[side]] for side in ("pti", "off"))).confidence_interval()
    assert (stored["stored"], analysis["run_id"]) == (8, stored["run_id"])
    assert (comparison["ci_low"], comparison["ci_high"]) == pytest.approx([math.exp(bound) for bound in interval])
    assert (comparison["verdict"], comparison["verified"]) == ("slower", False)
    turned = api.get(f"/runs/{stored['run_id']}/comparisons", params={"baseline": "pti"}).json()["comparisons"][0]
    assert turned["ratio"] == pytest.approx(1 / comparison["ratio"])


def test_comparisons_are_gzipped_only_for_a_client_that_takes_that(api):
    stored, found = upload(api, study())
    for encoding, sent in (("gzip, br", "gzip"), ("identity", None)):
        reply = api.get(f"/runs/{stored['run_id']}/comparisons", headers={"Accept-Encoding": encoding})
        assert (reply.headers.get("Content-Encoding"), reply.headers["Vary"]) == (sent, "Accept-Encoding")
        assert reply.json() == found


def test_one_and_the_text_one_are_the_same_parameter(api):
    results = [{**each, "params": {"scale": 1 if each["setting"] == "off" else "1"}} for each in study()]
    assert [each["params"] for each in upload(api, results)[1]["comparisons"]] == [{"scale": 1}]


@pytest.mark.parametrize("bad", [0.0, -5.0])
def test_zero_and_negative_samples_never_become_a_ratio(api, bad):
    _, analysis = upload(api, [entry(), entry(setting="pti", samples=[bad, bad])])
    assert analysis["comparisons"] == []
    assert analysis["warnings"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"samples": [math.nan]}, "results.8.samples.0 must be a finite number"),
        ({"samples": [math.inf]}, "finite number"),
        ({"samples": []}, "results.8.samples"),
        ({"samples": [True]}, "results.8.samples.0 must be a number"),
        ({"better": None, "unit": "points"}, "which way is better"),
        ({"sample": [1]}, "results.8.sample"),
        ({"workload": "a\0b"}, "results.8.workload: it holds a control character"),
        *(({field: "a\x1b[2Jb"}, "control character") for field in ("machine", "setting", "metric", "unit")),
        *(({"workload": f"a{each}b"}, "control character") for each in "\n\x7f\x9b\u202e"),
        ({"params": {"note": "a\0b"}}, "the parameter 'note' holds a control character"),
        ({"params": {"a\ab": 1}}, "control character"),
        ({"metric": "\ud800"}, "unicode"),
    ],
)
def test_one_bad_entry_stores_nothing(api, fields, cause):
    machine = uuid.uuid4().hex
    body = json.dumps({"baseline": "off", "results": [*study(machine=machine), entry(**fields)]})
    reply = api.post("/results", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert machine not in [each["name"] for each in api.get("/machines").json()]


def test_an_unknown_baseline_is_refused_with_the_near_match(api):
    reply = api.post("/results", json={"baseline": "of", "results": study()})
    assert (reply.status_code, "Did you mean off?" in reply.json()["detail"]) == (422, True)


def test_show_prints_the_same_figures_and_keeps_names_as_text(bare_service):
    stored, analysis = upload_as_the_release_did(bare_service, "[red]w\x1b[2J")
    shown = bare_service.cli("show", stored["run_id"][:8], "--json")
    assert json.loads(shown.stdout)["comparisons"] == analysis["comparisons"]
    table = bare_service.cli("show", stored["run_id"]).stdout
    assert f"{analysis['comparisons'][0]['ratio']:.3f}" in table
    assert "[red]w" in table
    assert "\x1b" not in table


def test_factor_levels_are_read_in_any_letter_case(api):
    body = {"baseline": "pti", "factors": {"pti": {"pti": "On"}, "off": {"pti": "OFF"}}, "results": study()}
    run_id = api.post("/results", json=body).raise_for_status().json()["run_id"]
    (comparison,) = api.get(f"/runs/{run_id}/comparisons").json()["comparisons"]
    assert (comparison["ratio"], comparison["cost"]) == pytest.approx((1.108, 0.903), abs=0.001)


@pytest.mark.parametrize("level", ["enabled", "", True])
def test_any_other_factor_level_is_refused(api, level):
    reply = api.post("/results", json={"factors": {"pti": {"pti": level}}, "results": study()})
    assert reply.status_code == 422
    assert "factors.pti.pti" in reply.json()["detail"]
    assert "must be on or off" in reply.json()["detail"]


def test_an_upload_that_is_repeated_with_its_key_is_stored_once(api):
    body, key = {"results": study(machine=uuid.uuid4().hex)}, {"Idempotency-Key": "nightly 7"}

    def send(given, headers):
        return api.post("/results", json=given, headers=headers).raise_for_status().json()

    with ThreadPoolExecutor() as pool:
        first, *repeats = pool.map(lambda _: send(body, key), range(4))
    assert (first["stored"], repeats) == (8, [first] * 3)
    others = [send(body, {}), send(body, {"Idempotency-Key": "nightly 8"}), send(body | {"name": "other"}, key)]
    assert len({each["run_id"] for each in (first, *others)}) == 4
    assert len(api.get("/runs", params={"machine": body["results"][0]["machine"]}).json()) == 4


def test_entries_that_make_one_result_share_its_limit_on_samples(api):
    machine = uuid.uuid4().hex
    full = entry(machine=machine, samples=[1.0] * MAX_SAMPLES)
    refusal = api.post("/results", json={"results": [full] * 3})
    assert (refusal.status_code, "may have 100,000 samples" in refusal.json()["detail"]) == (422, True)
    assert machine not in [each["name"] for each in api.get("/machines").json()]
    assert api.post("/results", json={"results": [full, full | {"round": 2}]}).json()["stored"] == 2


def test_other_scripts_and_a_query_of_several_lines_are_taken(api):
    _, analysis = upload(api, study(workload="Auf\u200clage 測定", params={"query": "SELECT\n\t1"}))
    assert len(analysis["comparisons"]) == 1


def test_no_other_route_stores_a_name_with_a_control_character(api, agent):
    name, run_id = "a\x1bb", agent.start_run()
    agent.name = name
    refusals = [
        api.post("/results", json={"name": name, "results": study()}),
        api.post("/results", json={"factors": {"pti": {name: "on"}}, "results": study()}),
        api.patch(f"/runs/{run_id}", json={"name": name}),
        api.patch(f"/runs/{run_id}", json={"tags": [name]}),
        api.patch(f"/machines/{agent.machine_id}", json={"labels": [name]}),
        api.post("/enrolment-tokens", json={"labels": [name]}),
        agent.enrol(),
    ]
    assert [(each.status_code, "control character" in each.text) for each in refusals] == [(422, True)] * 7
    for choices in ({"machine": name}, {"name": name}):
        route = send(api, {"a.csv": b"setting,unit,value\noff,ms,10\n"})
        view = finished(api, start(api, route, **choices))
        assert (view["state"], "control character" in view["problem"]) == ("failed", True)


def test_an_agents_result_with_control_characters_is_kept_and_its_csv_can_be_compared(bare_service, agent, tmp_path):
    run_id, job = agent.start_run(), agent.poll()
    for trial in job["trials"]:
        odd = Measurement("ti\x1bme", "ms", "lower", [1.0 + trial["round"]], {"case": "a\0b"})
        agent.report(job, trial, odd).raise_for_status()
    results = bare_service.api.get(f"/runs/{run_id}/results").json()
    assert [(each["metric"], each["params"]["case"]) for each in results] == [(r"ti\x1bme", r"a\x00b")] * 4
    (tmp_path / "run.csv").write_bytes(bare_service.api.get(f"/runs/{run_id}/export?format=csv").content)
    compared = bare_service.cli("compare", tmp_path / "run.csv", "--baseline", "as-is")
    assert compared.returncode == 0, compared.stderr


def test_a_stored_name_with_a_control_character_survives_an_edit_and_an_archive(bare_service, api):
    name = "w\x1b[2J"
    route = f"/runs/{upload_as_the_release_did(bare_service, name)[0]['run_id']}"
    api.patch(route, json={"notes": "Still here."}).raise_for_status()
    archive = api.get(f"{route}/export?format=archive").raise_for_status().content
    api.delete(route).raise_for_status()
    api.delete(route.replace("runs", "deleted-runs")).raise_for_status()
    view = finished(api, start(api, send(api, {"run.zip": archive})))
    run = api.get(f"/runs/{view['run_id']}").json()
    assert (run["name"], run["workloads"], run["notes"]) == (name, [name], "Still here.")
