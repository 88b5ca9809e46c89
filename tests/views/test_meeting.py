"""Results from different places meet: aliases, unlike parameters, and history without a baseline. All synthetic."""

import numpy as np
import pytest
from scipy import stats

from tests.support.views import follow, part, settled, texts, view

SPREAD = (1, 1.01, 0.99)


def upload(service, machine, workload, levels, baseline="off", params=None, **fields):
    """`levels` are by setting."""
    case = {"machine": machine, "workload": workload, "params": params or {}, "metric": "rate", "unit": "1/s", **fields}
    results = [
        {**case, "setting": setting, "round": number, "samples": [level * factor ** (1 + place / 2)]}
        for place, (setting, level) in enumerate(levels.items())
        for number, factor in enumerate(SPREAD)
    ]
    stored = service.api.post("/results", json={"baseline": baseline, "results": results}).raise_for_status().json()
    settled(service)
    return stored["run_id"]


def declare(service, kind, name, same_as):
    return service.api.put("/aliases", json={"kind": kind, "name": name, "same_as": same_as})


def machines(service, workload):
    cross = view(service, "cross-cpu", workload=workload)
    return {each["place"]: each for each in part(cross, "Each machine")["rows"]}, " ".join(
        [*cross["notices"], *cross["notes"]]
    )


def first_part(service, mark):
    """The address of the first comparison that a mark is made from."""
    return part(follow(service, mark["link"]), "Its parts")["rows"][0]["link"]


@pytest.mark.parametrize("name", ["overview", "olap", "oltp", "workloads", "cross-cpu", "history", "compare"])
def test_with_no_data_a_view_gives_the_next_step(own_service, name):
    empty = view(own_service, name)
    assert (empty["parts"], [each["link"] for each in empty["links"]]) == ([], ["/runs/new?suite=quick", "/import"])


def test_names_meet_once_declared_and_part_when_that_is_withdrawn(own_service):
    upload(own_service, "a", "web", {"off": 100, "default": 90}, params={"threads": 4})
    run_id = upload(own_service, "b", "www", {"none": 200, "default": 160}, "none", params={"threads": 8})
    assert list(machines(own_service, "web")[0]) == ["a"]

    alias = declare(own_service, "workload", "www", "web").json()
    rows, notes = machines(own_service, "web")
    assert [rows[name]["value"] for name in "ab"] == pytest.approx([0.9, 0.8], abs=0.001)
    assert "threads differs, so the ratios are not strictly alike: 4 on a; 8 on b" in notes
    assert "not all measured under the same two settings" in notes

    declare(own_service, "setting", "none", "off")
    rows, notes = machines(own_service, "web")
    assert "same two settings" not in notes
    assert "the setting off includes none" in notes
    assert follow(own_service, first_part(own_service, rows["b"]))["title"] == "default against none: www rate"
    assert own_service.api.get(f"/runs/{run_id}").json()["workloads"] == ["www"]

    own_service.api.delete(f"/aliases/{alias['id']}").raise_for_status()
    assert list(machines(own_service, "web")[0]) == ["a"]


def test_aliases_neither_chain_nor_loop(own_service):
    declare(own_service, "setting", "x", "y")
    declare(own_service, "setting", "y", "z")
    declared = {each["name"]: each["same_as"] for each in own_service.api.get("/aliases").json()}
    assert (declared["x"], declared["y"]) == ("z", "z")
    assert [declare(own_service, "setting", *pair).status_code for pair in ("zx", "zz")] == [422, 422]


def test_instances_that_are_one_machine_are_each_a_trial(own_service):
    costs = [0.88, 0.9, 0.93]
    for number, cost in enumerate(costs):
        level = 100 + 30 * number
        upload(own_service, f"i-{number}", "paired", {"off": level, "on": level * cost})
        declare(own_service, "machine", f"i-{number}", "m5.large")
    (row,) = machines(own_service, "paired")[0].values()
    logs = stats.ttest_1samp([np.log(each) for each in costs], 0).confidence_interval()
    assert (row["place"], row["caveats"]) == ("m5.large", ["unverified", "3 instances as trials"])
    assert (row["value"], row["low"]) == pytest.approx((stats.gmean(costs), np.exp(logs.low)), abs=0.001)
    absolute = view(own_service, "workloads", machine="m5.large", workload="paired", values="absolute")
    assert absolute["parts"][0]["rows"][0]["value"] == pytest.approx(stats.gmean([100, 130, 160]), rel=0.001)


def test_instances_that_each_ran_one_setting_make_a_comparison_only_together(own_service):
    levels = {"j-0": ("off", 100), "j-1": ("off", 102), "j-2": ("on", 80), "j-3": ("on", 81)}
    case = {"workload": "apart", "metric": "rate", "unit": "1/s"}
    results = [
        {**case, "machine": name, "setting": setting, "samples": [level]} for name, (setting, level) in levels.items()
    ]
    assert own_service.api.post("/results", json={"baseline": "off", "results": results}).is_success
    settled(own_service)
    assert "is not available" in machines(own_service, "apart")[1]
    for name in levels:
        declare(own_service, "machine", name, "c5.large")
    row = machines(own_service, "apart")[0]["c5.large"]
    assert (row["value"], row["outcome"]) == (pytest.approx(0.797, abs=0.001), "slower")


def test_only_the_cases_that_machines_share_are_set_side_by_side(own_service):
    for machine, size, cost in (("c", 1, 90), ("c", 2, 50), ("d", 1, 80)):
        upload(own_service, machine, "sized", {"off": 100, "on": cost}, params={"size": size})
    rows, notes = machines(own_service, "sized")
    assert [each["value"] for each in rows.values()] == pytest.approx([0.8, 0.9], abs=0.001)
    assert "Only the cases that all ranked machines share are counted: 1 of 2." in notes


def test_the_widest_pair_stands_for_a_machine_and_a_control_for_nothing(own_service):
    upload(own_service, "e", "wide", {"default": 80, "no-pti": 90, "off": 100}, "default")
    upload(own_service, "f", "wide", {"as-is": 100, "as-is-again": 100}, "as-is")
    upload(own_service, "e", "wide", {"off": 100, "default": 80, "nosmt": 60})
    rows, _ = machines(own_service, "wide")
    assert {name: (each["series"], round(each["value"], 2)) for name, each in rows.items()} == {"e": ("default", 0.8)}


def test_an_import_with_no_baseline_is_a_history_of_its_days(own_service):
    case = {"machine": "g", "setting": "as found", "workload": "nightly", "metric": "time", "unit": "s"}
    results = [
        {
            **case,
            "round": day,
            "date": f"2025-03-{day:02}T01:00:00Z",
            "samples": [(10 if day < 20 else 12) + day % 3 / 20],
        }
        for day in range(1, 29)
    ]
    own_service.api.post("/results", json={"results": results}).raise_for_status()
    settled(own_service)
    history = view(own_service, "history", machine="g")
    assert [len(each["rows"]) for each in history["parts"][:1]] == [28]
    ((since, _, shift, causes, _),) = texts(part(history, "Lasting shifts"))
    assert (since, causes) == ("2025-03-20", "nothing that was observed")
    assert shift == "time under as found went from 10.05 to 12.05 s, so it takes 20% longer"


def test_an_exclusion_reaches_the_views_and_can_be_undone_when_nothing_is_left(own_service):
    upload(own_service, "h", "spoilt", {"off": 100, "on": 90})
    link = first_part(own_service, machines(own_service, "spoilt")[0]["h"])
    trials = [
        each["trial"]
        for each in part(follow(own_service, link), "Trials")["rows"]
        if each["trial"]["name"].startswith("on")
    ]
    for trial in trials:
        own_service.api.put(f"/runs/{trial['run_id']}/trials/{trial['id']}/exclusion", json={"reason": "a backup"})
    settled(own_service)
    assert "is not available" in machines(own_service, "spoilt")[1]
    comparison = follow(own_service, link)
    assert comparison["answer"]["headline"] == "Incomplete: on was not measured. There is nothing left to compare."
    assert [row[1] for row in texts(part(comparison, "Trials"))] == ["counts", "excluded: a backup"] * 3


def test_a_setting_has_one_colour_on_every_page(own_service):
    run_id = upload(own_service, "k", "tinted", {"off": 100, "zeta": 90, "alpha": 80})

    def colours(charts):
        return {
            charts[0]["rows"][index]["series"]: colour
            for trace in charts[0]["figure"]["data"]
            if "customdata" in trace
            for index, colour in zip(trace["customdata"], trace["marker"]["line"]["color"], strict=True)
        }

    on_run_page = colours(own_service.api.get(f"/runs/{run_id}/charts").json()["charts"])
    assert len(set(on_run_page.values())) == 2
    assert colours(view(own_service, "history", machine="k")["parts"]) == on_run_page
    assert colours(view(own_service, "workloads", machine="k", setting="zeta")["parts"]) == {
        "zeta": on_run_page["zeta"]
    }


def test_a_state_for_no_result_stores_nothing(own_service):
    result = {"machine": "new", "setting": "off", "workload": "w", "metric": "time", "unit": "s", "samples": [1]}
    states = [{"machine": "new", "setting": "typo", "state": {"vulnerabilities": {}}}]
    reply = own_service.api.post("/results", json={"results": [result], "states": states})
    assert (reply.status_code, reply.json()["detail"]) == (422, "states: typo on new has no result, or is given twice.")
    assert "new" not in [each["name"] for each in own_service.api.get("/machines").json()]


def test_of_settings_that_lie_equally_far_apart_the_costliest_stands_for_the_machine(own_service):
    upload(own_service, "l", "one-at-a-time", {"as-is": 100, "ssbd": 70, "stibp": 100}, "as-is")
    assert machines(own_service, "one-at-a-time")[0]["l"]["series"] == "ssbd"


def test_a_mean_does_not_hide_a_case_that_pays(own_service):
    case = {"machine": "m", "workload": "reports", "metric": "time", "unit": "s"}
    results = [
        {**case, "params": {"query": query}, "setting": setting, "round": number, "samples": [level * noise]}
        for query in range(30)
        for setting, level, spread in (("off", 1, SPREAD), ("on", 1.2 if query == 9 else 1, (1, 1.011, 0.99)))
        for number, noise in enumerate(spread)
    ]
    own_service.api.post("/results", json={"baseline": "off", "results": results}).raise_for_status()
    settled(own_service)
    olap, cross = (view(own_service, name, workload="reports")["answer"]["headline"] for name in ("olap", "cross-cpu"))
    assert olap.startswith("For reports (query=9), on costs 17%")
    assert cross == f"No mean shows a cost, but a single case does. {olap}"


def test_instances_are_not_compared_across_their_own_runs(own_service):
    for name in ("n-0", "n-1"):
        upload(own_service, name, "later", {"off": 100, "default": 95}, date="2026-01-01T00:00:00Z")
        upload(own_service, name, "later", {"default": 190}, None, date="2026-02-01T00:00:00Z")
        declare(own_service, "machine", name, "n")
    assert machines(own_service, "later")[0]["n"]["value"] == pytest.approx(0.95, abs=0.001)
    assert len(own_service.api.get("/runs", params={"machine": "n"}).json()) == 4
    assert view(own_service, "history", machine="n-1")["subtitle"] == "later on n"


def observed(service, machine, workload, day, levels, states):
    case = {
        "machine": machine,
        "workload": workload,
        "metric": "rate",
        "unit": "1/s",
        "date": f"2026-01-{day:02}T00:00:00Z",
    }
    results = [{**case, "setting": name, "samples": [level + day % 3 / 10]} for name, level in levels.items()]
    given = [
        {"machine": machine, "setting": name, "state": {"vulnerabilities": {}, **each}} for name, each in states.items()
    ]
    return service.api.post("/results", json={"baseline": "off", "results": results, "states": given}).json()["run_id"]


def test_a_shift_is_found_across_instances_for_as_long_as_they_are_one_machine(own_service):
    for day in range(1, 15):
        state = {"kernel": "6.1" if day < 9 else "6.8"}
        observed(own_service, f"o-{day}", "fresh", day, {"off": 100, "on": 95 if day < 9 else 70}, {"on": state})
        declare(own_service, "machine", f"o-{day}", "o")
    settled(own_service)
    history = view(own_service, "history", machine="o")
    assert [row[3] for row in texts(part(history, "Lasting shifts"))] == ["kernel 6.1 → 6.8"]
    assert [row[1] for row in texts(part(history, "Kernel, microcode"))] == ["kernel 6.1 → 6.8"]
    for alias in own_service.api.get("/aliases").json():
        if alias["name"] in ("o-9", "o-10", "o-11"):
            own_service.api.delete(f"/aliases/{alias['id']}").raise_for_status()
    settled(own_service)
    assert texts(part(view(own_service, "history", machine="o"), "Lasting shifts")) == []


def test_a_cost_that_shifts_with_its_less_protected_side_names_that_sides_change(own_service):
    for day in range(1, 15):
        state = {"cmdline": f"BOOT_IMAGE=/{day} ro" + " mitigations=off" * (day < 9)}
        observed(own_service, "p", "exposed", day, {"off": 100 if day < 9 else 81, "on": 80}, {"off": state})
    settled(own_service)
    details = view(own_service, "history", machine="p")["answer"]["details"]
    assert details[0] == "What changed then: kernel arguments lost mitigations=off under off."


def test_two_runs_that_share_no_case_still_tell_their_kernels(own_service):
    a, b = (observed(own_service, "q", name, 1, {"off": 1}, {"off": {"kernel": name}}) for name in ("6.1", "6.8"))
    assert ["q", "kernel 6.1 → 6.8"] in texts(part(view(own_service, "compare", a=a, b=b), "Differences"))


def test_two_runs_of_instances_allow_for_the_spread_between_them(own_service):
    def run(first, factor):
        case = {"setting": "off", "workload": "spread", "metric": "rate", "unit": "1/s"}
        results = [
            {**case, "machine": f"r-{first + n}", "round": number, "samples": [(110 + 10 * n) * factor + number / 10]}
            for n in range(4)
            for number in range(3)
        ]
        for n in range(4):
            declare(own_service, "machine", f"r-{first + n}", "r")
        return own_service.api.post("/results", json={"results": results}).json()["run_id"]

    (row,) = part(view(own_service, "compare", a=run(0, 1), b=run(4, 1.04)), "B against A")["rows"]
    assert (round(row["value"], 2), row["outcome"]) == (1.04, "inconclusive")


def test_a_case_that_is_no_longer_measured_is_not_part_of_the_current_cost(own_service):
    upload(own_service, "s", "retired", {"off": 100, "on": 50}, params={"scale": 10}, date="2018-01-01T00:00:00Z")
    upload(own_service, "s", "retired", {"off": 100, "on": 98}, params={"scale": 100})
    assert machines(own_service, "retired")[0]["s"]["value"] == pytest.approx(0.98, abs=0.001)


def test_two_settings_of_one_run_that_are_declared_the_same_show_the_costlier_and_say_so(own_service):
    upload(own_service, "t", "twice", {"off": 100, "p1": 60, "p2": 99})
    declare(own_service, "setting", "p1", "p2")
    row = machines(own_service, "twice")[0]["t"]
    assert (round(row["value"], 2), row["caveats"][-1]) == (0.6, "the costlier of two that were declared the same")


def test_odd_units_are_tracked_and_odd_dates_refused(own_service):
    case = {"machine": "u", "workload": "units", "metric": "m", "unit": "s", "samples": [1]}
    results = [{**case, "setting": "on", "round": 0, "unit": "1/s", "samples": [0]}]
    results += [{**case, "setting": setting, "round": number} for setting in ("off", "on") for number in (1, 2)]
    own_service.api.post("/results", json={"baseline": "off", "results": results}).raise_for_status()
    settled(own_service)
    assert machines(own_service, "units")[0]["u"]["value"] == 1
    late = {**case, "setting": "off", "date": "9999-12-31T23:00:00-05:00"}
    assert "lies in the future" in own_service.api.post("/results", json={"results": [late]}).json()["detail"]


def test_a_trials_mean_is_of_the_samples_that_count_and_a_report_without_a_baseline_has_values(own_service):
    case = {"machine": "v", "workload": "cold", "metric": "time", "unit": "s"}
    results = [{**case, "setting": setting, "samples": [100, 10, 12, 0]} for setting in ("off", "on")]
    run_id = own_service.api.post("/results", json={"results": results}).json()["run_id"]
    comparison = view(own_service, "comparison", run=run_id, **case, setting="on", baseline="off", skip=1)
    assert [each["value"] for each in part(comparison, "Every sample")["rows"]] == [11, 11]
    assert texts(part(comparison, "Trials"))[0][2:5] == ["11 s", "1.414", "4 samples, 2 set aside"]
    assert [each["series"] for each in part(view(own_service, "run", run=run_id), "cold time")["rows"]] == ["off", "on"]


def test_default_protects_more_than_off_even_where_nothing_else_tells(own_service):
    upload(own_service, "w", "bare", {"default": 70, "off": 100}, "default")
    assert machines(own_service, "bare")[0]["w"]["value"] == pytest.approx(0.7, abs=0.001)
