"""The published studies' figures, through `compare` and through `import` alike."""

import json
import statistics
from pathlib import Path

import pytest

from mitigauge.ingest.imports.examples import PUBLISHED
from mitigauge.ingest.imports.manifests import shipped_manifests

STUDIES = Path(__file__).parents[3] / "shared" / "corpus" / "studies"
needs_corpus = pytest.mark.skipif(not STUDIES.is_dir(), reason="needs ../shared/corpus")


def both_ways(service, *arguments):
    documents = []
    for command in ("compare", "import"):
        ended = service.cli(command, *arguments, "--json")
        assert ended.returncode == 0, ended.stderr
        documents.append(json.loads(ended.stdout))
    compared, imported = (
        {
            json.dumps([each[key] for key in ("machine", "setting", "workload", "params", "metric")]): each
            for each in found
        }
        for found in (document["comparisons"] for document in documents)
    )
    assert compared == imported
    return documents[1]


def test_freebsds_ministat_figures_digit_for_digit(bare_service):
    arguments = (PUBLISHED / "freebsd-2018.csv", "--baseline", "pti-off-pcid-on", "--method", "ministat")
    found = both_ways(bare_service, *arguments)["comparisons"]
    assert len(found) == 12
    assert {
        (each["metric"], each["setting"]): " ".join(f"{figure:g}" for figure in each["ministat"].values())
        for each in found
        if each["verdict"] != "inconclusive"
    } == {
        ("latency", "pti-on-pcid-off"): "232.5 26.8779 187.651 29.8653 28.6058",
        ("latency", "pti-on-pcid-on"): "148.3 19.2744 119.693 21.5323 20.5135",
        ("user", "pti-on-pcid-off"): "490.453 170.45 0.975014 0.341564 75.201",
        ("sys", "pti-on-pcid-off"): "121.877 48.8099 4.60811 1.87816 21.5345",
        ("sys", "pti-on-pcid-on"): "80.03 36.338 3.0259 1.40248 16.032",
    }


@needs_corpus
def test_vondras_figures(bare_service):
    def chosen(document, setting, **params):
        return [
            each
            for each in document["comparisons"]
            if each["primary"] and each["setting"] == setting and params.items() <= each["params"].items()
        ]

    document = both_ways(bare_service, STUDIES / "vondra-e5.tar.gz")
    assert all(each["verified"] for each in document["comparisons"])
    for setting, (*read_only, queries) in {
        "noretpoline-pti-nopcid": (0.891, 0.878, 1.000, 0.886),
        "noretpoline-pti-pcid": (0.924, 0.929, 1.011, 0.956),
        "retpoline-nopti-nopcid": (0.962, 0.965, 1.002, None),
        "retpoline-pti-pcid": (0.907, 0.912, 1.019, None),
    }.items():
        found = chosen(document, setting, mode="read-only", protocol="simple")
        assert [each["params"]["scale"] for each in found] == [100, 1000, 10000]
        assert [each["ratio"] for each in found] == pytest.approx(read_only, abs=0.001)
        ratios = [each["ratio"] for each in chosen(document, setting, scale=10)]
        assert len(ratios) == 22
        assert queries is None or statistics.geometric_mean(ratios) == pytest.approx(queries, abs=0.001)

    best = both_ways(bare_service, STUDIES / "vondra-e5.tar.gz", "--aggregate", "best")
    writing = {"mode": "read-write", "protocol": "simple", "scale": 100}
    (by_mean,), (by_best,) = (chosen(each, "retpoline-nopti-nopcid", **writing) for each in (document, best))
    assert by_best["ratio"] == pytest.approx(0.824, abs=0.001)
    assert by_mean["verdict"] == by_best["verdict"] == "inconclusive"


@needs_corpus
def test_what_costs_what_in_vondras_study(bare_service):
    study = STUDIES / "vondra-e5.tar.gz"
    run_id = json.loads(bare_service.cli("import", study, "--json").stdout)["run_id"]
    from_files, from_run = (
        json.loads(bare_service.cli("attribute", each, "--json").stdout) for each in (study, run_id)
    )
    for document in (from_files, from_run):
        in_memory = [
            each
            for each in document["attributions"]
            if (each["metric"], each["params"].get("mode")) == ("tps", "read-only") and each["params"]["scale"] < 10000
        ]
        assert len(in_memory) == 4
        for each in in_memory:
            pti, retpoline, pcid = each["effects"][:3]
            found = [(own["factors"], own["verdict"]) for own in (pti, retpoline, pcid)]
            assert found == [(["pti"], "slower"), (["retpoline"], "slower"), (["pcid"], "faster")]
            assert pti["ratio"] < pti["ratio"] * pcid["ratio"] < 0.96
            dearest = (each["params"]["protocol"], each["params"]["scale"]) == ("prepared", 100)
            assert retpoline["ratio"] == (pytest.approx(0.951, abs=0.001) if dearest else pytest.approx(0.97, abs=0.01))
            assert (each["waterfall"]["end"], each["single_trial"]) == ("retpoline-pti-pcid", True)


@needs_corpus
@pytest.mark.parametrize("name", sorted(shipped_manifests().keys() - {"vondra-e5"}))
def test_a_study_imports_with_no_option(bare_service, name):
    document = both_ways(bare_service, STUDIES / f"{name}.tar.gz")
    assert document["credit"] == shipped_manifests()[name].credit
    assert min(each["ratio"] or 1 for each in document["comparisons"]) < 0.95
    left_out = {each["cause"] for each in document["files"] if each["status"] != "read"}
    assert all(cause in ("is ignored", "is empty.") or cause.startswith("is a copy") for cause in left_out), left_out
