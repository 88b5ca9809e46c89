"""Which side is the protected one comes from the user, the states, the factors or the names, and is never guessed."""

import json

import pytest

from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.limit import judge
from tests.analysis.synthetic import rounds
from tests.support.ticking import unique
from tests.support.uploads import codes, comparisons, measured, shared, store, write_csv
from tests.support.views import settled, view

SLOW, FAST = [800, 801, 799, 802, 798], [1000, 1001, 998, 1003, 999]
MITIGATED, OPEN = {"vulnerabilities": {"mds": "mitigated"}}, {"vulnerabilities": {"mds": "vulnerable"}}
ON, OFF = {"factors": {"pti": "on"}}, {"factors": {"pti": "off"}}


def both_ways(slow, fast, of_slow=None, of_fast=None):
    observations = rounds(slow, SLOW, **of_slow or {}) + rounds(fast, FAST, **of_fast or {})
    return [findings_of(observations, baseline) for baseline in (slow, fast)]


def assert_costs_a_fifth(found):
    assert [each.comparisons[0].cost for each in found] == pytest.approx([0.8, 0.8], abs=0.001)
    assert found[0].answer.headline == found[1].answer.headline
    assert " 20% (" in found[0].answer.headline


@pytest.mark.parametrize(
    ("protected", "exposed"),
    [
        *(("default", name) for name in ("no-pti", "nopti", "NoPTI", "pti=off", "pti=0", "PTI off", "no_kpti")),
        *(("default", name) for name in ("mitigations=off", "Off", "OFF", "no mitigations", "mitigationsoff", "none")),
        *(("stock", name) for name in ("unpatched", "un-patched", "all-off", "nospectre_v2", "results_off", "w-off")),
        ("on", "off"),
        ("mitigations-on", "mitigations-off"),
        ("patched", "unpatched"),
        ("patched", "patched-nopti"),
        ("partial", "pre-patch"),
        ("nopti", "off"),
        ("nosmt", "default"),
        ("ssbd", "as-is"),
        ("mitigations=auto,nosmt", "mitigations=auto"),
        ("retpoline-pti-nopcid", "noretpoline-nopti-pcid"),
    ],
)
def test_names_that_plainly_say_it(protected, exposed):
    assert_costs_a_fifth(both_ways(protected, exposed))


@pytest.mark.parametrize(
    "names",
    [
        ("before", "after"),
        ("old", "new"),
        ("default", "tuned"),
        ("turbo-on", "turbo-off"),
        ("office", "online"),
        ("nopti", "no-mds"),
        ("run-0", "run-1"),
        ("stock", "meltdown"),
        *(("pti", name) for name in ("all", "full", "default")),
        ("retpoline", "eibrs"),
        ("on", "paranoid"),
        ("patched", "hardened"),
        ("mitigations-on", "after"),
        ("nosmt", "paranoid"),
        ("retpoline-pti-nopcid", "vanilla"),
        ("pti-nopcid", "baseline"),
        ("disable_pti=on", "default"),
        ("off,nosmt", "default"),
    ],
)
def test_other_names_leave_it_unknown_and_the_result_visible(names):
    for found in both_ways(*names):
        (comparison,) = found.comparisons
        assert (comparison.relation, comparison.cost, found.answer.complete) == ("unknown", None, True)
        assert "direction_unknown" in [each.code for each in found.answer.caveats]
        assert "cost" not in found.answer.headline
    assert both_ways(*names)[0].answer.headline.startswith(f"For w, {names[1]} is 25% faster than {names[0]}")


@pytest.mark.parametrize(
    ("of_slow", "of_fast"),
    [
        ({"said_protected": True} | OPEN | OFF, MITIGATED | ON),
        (MITIGATED | OFF, OPEN | ON),
        ({"vulnerabilities": {"mds": "partial"}}, OPEN),
        (ON, OFF),
        ({"factors": {"ssbd": "on"}}, {}),
        ({"factors": {"smt": "off"}}, {"factors": {"smt": "on"}}),
        ({"factors": {"pti": "on", "pcid": "off"}}, {"factors": {"pti": "off", "pcid": "on"}}),
        (OFF, {"factors": {"mitigations": "off"}}),
    ],
)
def test_the_user_beats_the_states_which_beat_the_factors_which_beat_the_names(of_slow, of_fast):
    assert_costs_a_fifth(both_ways("off", "on", of_slow, of_fast))


@pytest.mark.parametrize(
    ("names", "of_slow", "of_fast", "relation"),
    [
        (("a", "b"), {"factors": {"pti": "on", "ssbd": "off"}}, {"factors": {"pti": "off", "ssbd": "on"}}, "unknown"),
        (("a", "b"), MITIGATED, {"vulnerabilities": {"mds": "unknown"}}, "unknown"),
        (("no-pcid", "default"), {}, {}, "alike"),
        (("kernel=6.1.0-55", "kernel=6.1.0-10"), {}, {}, "kernels"),
        (("4.9.70-25.242", "4.9.62-21.56"), {}, {}, "kernels"),
        (
            ("a", "b"),
            MITIGATED | {"circumstances": {"kernel": "6"}},
            OPEN | {"circumstances": {"kernel": "5"}},
            "kernels",
        ),
    ],
)
def test_what_is_no_mitigations_cost(names, of_slow, of_fast, relation):
    for found in both_ways(*names, of_slow, of_fast):
        assert [(each.relation, each.cost) for each in found.comparisons] == [(relation, None)]
        assert "cost" not in found.answer.headline


def pgbench_log(path, tps):
    path.write_text(
        "".join(
            "transaction type: <builtin: select only>\nscaling factor: 100\nquery mode: simple\nnumber of clients: 8\n"
            f"number of threads: 8\nduration: 60 s\nnumber of transactions actually processed: {int(60 * each)}\n"
            f"tps = {each:f} (without initial connection time)\n"
            for each in (tps * 0.999, tps, tps * 1.001)
        )
    )
    return path


def costs_in_metrics(service, machine):
    lines = service.api.get("/metrics").text.splitlines()
    return [float(each.split()[-1]) for each in lines if "cost_ratio{" in each and f'machine="{machine}"' in each]


def test_before_and_after_are_neutral_until_someone_says_which_is_protected(service, tmp_path):
    logs, machine = (
        [pgbench_log(tmp_path / "before.log", 377_200), pgbench_log(tmp_path / "after.log", 433_800)],
        unique("m"),
    )
    imported = json.loads(service.cli("import", *logs, "--machine", machine, "--json").stdout)
    run_id, neutral = imported["run_id"], "For pgbench, after is 15% faster than before"
    assert imported["answer"]["headline"].startswith(neutral)
    assert shared(service, run_id)["answer"]["headline"].startswith(neutral)
    settled(service)
    assert costs_in_metrics(service, machine) == []
    assert f"/runs/{run_id}" in json.dumps(view(service, "overview")["parts"])

    assert service.api.patch(f"/runs/{run_id}", json={"protected": ["befor"]}).status_code == 422
    service.api.patch(f"/runs/{run_id}", json={"protected": ["before"]}).raise_for_status()
    answer = shared(service, run_id)["answer"]
    assert answer["headline"].startswith("For pgbench, before costs 13% (")
    assert "direction_unknown" not in codes(answer)
    settled(service)
    assert costs_in_metrics(service, machine) == [pytest.approx(0.8695, abs=0.001)]
    compared = json.loads(service.cli("compare", *logs, "--protected", "Before", "--json").stdout)
    assert compared["answer"] == answer

    service.cli("import", *logs, "--machine", machine, "--protected", "after")
    assert comparisons(service, run_id)["answer"]["headline"].endswith("though it is the more protected.")


def test_the_protected_side_travels_with_an_archive(service, tmp_path):
    path = write_csv(tmp_path / "a.csv", measured({"a": 800, "b": 1000}, machine=unique("m")))
    run_id = json.loads(service.cli("import", path, "--baseline", "a", "--protected", "a", "--json").stdout)["run_id"]
    service.cli("export", run_id, "-o", tmp_path / "run.zip")
    service.api.delete(f"/runs/{run_id}").raise_for_status()
    assert json.loads(service.cli("import", tmp_path / "run.zip", "--json").stdout)["comparisons"][0]["cost"] < 0.81


@pytest.mark.parametrize("exposed", ["no-pti", "nopti", "mitigations=off", "Off"])
def test_a_protected_baseline_gives_one_answer_and_a_cost_in_the_metrics(service, exposed):
    machine = unique("m")
    run_id = store(service, measured({"default": 800, exposed: 1000}, machine=machine), "default")
    answer = comparisons(service, run_id)["answer"]
    assert answer["headline"].startswith("For pgbench, default costs 20% (")
    assert view(service, "run", run=run_id)["answer"] == answer
    settled(service)
    assert costs_in_metrics(service, machine) == [pytest.approx(0.8, abs=0.005)]


def test_the_sentence_counts_verdicts_as_the_charts_draw_them(service):
    """As in Vondra's study, with its most protected setting as the baseline."""
    levels = {"retpoline-pti-nopcid": 800, "retpoline-pti-pcid": 850, "noretpoline-nopti-pcid": 1000}
    machine = unique("m")
    results = [each for scale in (100, 1000) for each in measured(levels, machine=machine, params={"scale": scale})]
    store(service, results, "retpoline-pti-nopcid")
    settled(service)
    oltp = view(service, "oltp", machine=machine)
    assert [row["outcome"] for chart in oltp["parts"] for row in chart["rows"]] == ["faster"] * 4
    assert "4 comparisons against retpoline-pti-nopcid: 4 faster." in oltp["answer"]["details"]


def test_a_comparison_of_kernels_is_no_cost_anywhere(service):
    machine = unique("m")
    run_id = store(service, measured({"kernel=6.1": 1000, "kernel=6.12": 850}, machine=machine), "kernel=6.1")
    answer = comparisons(service, run_id)["answer"]
    assert answer["headline"].startswith("For pgbench, kernel=6.12 is 15% slower than kernel=6.1")
    assert "kernel_comparison" in codes(answer)
    settled(service)
    assert costs_in_metrics(service, machine) == []
    assert machine not in view(service, "overview")["machines"]
    assert view(service, "oltp", machine=machine)["answer"] == answer
    assert [service.cli("show", run_id, "--max-cost", limit).returncode for limit in ("5%", "20%")] == [3, 0]


@pytest.mark.parametrize("names", [("default", "no-pcid"), ("pti-nopcid", "pti-pcid"), ("web-pcid-off", "web")])
def test_names_that_differ_only_in_pcid_are_alike(names):
    assert [each.comparisons[0].relation for each in both_ways(*names)] == ["alike", "alike"]


def test_with_no_direction_the_largest_difference_leads_whichever_way_it_points():
    small = rounds("before", FAST, workload="a") + rounds("after", [each * 0.98 for each in FAST], workload="a")
    large = rounds("before", SLOW, workload="b") + rounds("after", FAST, workload="b")
    assert findings_of(small + large, "before").answer.headline.startswith("For b, after is 25% faster")


@pytest.mark.parametrize(
    ("of_off", "of_default"),
    [(OPEN, OPEN), (MITIGATED, MITIGATED), (MITIGATED, OPEN), (OPEN | {"said_protected": True}, MITIGATED)],
)
def test_states_that_do_not_bear_out_the_claim_never_pass_a_limit(of_off, of_default):
    found = findings_of(rounds("off", FAST, **of_off) + rounds("default", FAST[::-1], **of_default), "off")
    assert found.answer.headline.endswith("But an observed state contradicts its setting.")
    assert judge(found.answer, found.comparisons, 0.05).status == 4


@pytest.mark.parametrize(
    ("protected", "exposed", "differ"),
    [
        ("default+kernel=6.12", "off+kernel=5.4", True),
        ("linux-6.12", "linux-5.4-nopti", True),
        ("linux-5.4", "linux-5.4-nopti", False),
    ],
)
def test_kernels_that_only_the_names_show_are_a_caveat(protected, exposed, differ):
    for found in both_ways(protected, exposed):
        assert found.comparisons[0].relation == "cost"
        assert ("different_kernels" in found.comparisons[0].caveats) == differ
