import json

import pytest

from mitigauge_core.formats.tools import fio
from tests.support.tool_outputs import only_failure, output, result_of

ALL_FORMS = output("fio/all-forms.txt")
JSON = ALL_FORMS[ALL_FORMS.index("{\n") : ALL_FORMS.index("\n}\n") + 3]
TERSE = next(line for line in ALL_FORMS.split("\n") if line.startswith("3;")) + "\n"
TEXT = ALL_FORMS.replace(JSON, "").replace(TERSE, "")


@pytest.mark.parametrize("text", [ALL_FORMS, JSON, TERSE, TEXT], ids=["all", "json", "terse", "text"])
def test_every_form_gives_one_sample_in_the_same_units(text):
    assert fio.recognises(text)
    file = fio.parse(text)
    for metric, value in {"read_iops": 39850, "write_bandwidth": 166.6e6, "read_latency": 35.49}.items():
        assert result_of(file, metric, job="mix").samples == [pytest.approx(value, rel=0.005)]
    assert [each.metric for each in file.results if each.primary] == ["read_iops", "write_iops"]


def test_clones_add_up_and_appended_runs_are_samples():
    assert result_of(fio.parse(output("fio/two-jobs.txt") * 2), "read_iops", numjobs=2).samples == [31000, 31000]


def test_fio_2_means_kibibytes():
    synthetic = (
        "a: (groupid=0, jobs=1): err= 0: pid=1\n  read : io=9MB, bw=400KB/s, iops=100, runt= 9msec\n  cpu : usr=1"
    )
    assert result_of(fio.parse(synthetic), "read_bandwidth").samples == [409600]


def test_interim_reports_are_no_samples():
    interim = json.loads(JSON)
    interim["jobs"][0]["eta"] = 5
    assert len(result_of(fio.parse(json.dumps(interim) + JSON), "read_iops").samples) == 1
    assert len(result_of(fio.parse(TEXT + TEXT[TEXT.index("mix: (groupid") :]), "read_iops").samples) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (output("fio/interrupted.txt"), "signal"),
        (output("fio/full.txt"), "No space left on device"),
        (f"fio: terminating on signal 2\n{JSON}", "signal"),
        (JSON[:900], "cut off"),
        (TEXT[: TEXT.index("  write:")], "cut off"),
        (TEXT[: TEXT.index("mix: (groupid")], "cut off"),
        (TERSE[:300], "cut off"),
    ],
    ids=range(7),
)
def test_failures(text, cause):
    assert cause in only_failure(fio.parse(text)).cause


def test_a_timed_job_that_was_stopped_early_is_never_pooled_with_whole_ones():
    timed = JSON.replace('"job options" : {', '"job options" : {"time_based" : "1",')
    whole, stopped = fio.parse(timed), fio.parse(f"fio: terminating on signal 2\n{timed}")
    assert stopped.results[0].params.keys() - whole.results[0].params.keys() == {"stopped_after_seconds"}
    assert [each.code for each in stopped.cautions] == ["stopped_early"]
