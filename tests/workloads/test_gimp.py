"""The real GIMP, on one small picture."""

import re

import pytest

from mitigauge_agent.workloads.pictures import dimensions, ppm_pieces
from tests.support.jobs import job_of, workload
from tests.support.measuring import compared

TINY = {"images": 1, "megapixels": 0.01}


@pytest.mark.needs("gimp-console")
def test_gimp_yields_a_comparison(service):
    (comparison,) = compared(service, "gimp", rounds=1, case="resize", **TINY)
    assert (comparison["metric"], comparison["params"]["case"]) == ("time", "resize")


@pytest.mark.needs("gimp-console")
def test_each_edit_is_timed_by_gimp_and_a_script_error_fails_the_trial(agent):
    requests = [workload("gimp", case="auto-levels+unsharp-mask", **TINY)]
    (trial,), _ = agent.run(job_of([*requests, workload("gimp", case="rotate", samples=2, threads=100, **TINY)]))
    for gimp, counts in zip(trial["executions"], ({"auto-levels": 1, "unsharp-mask": 1}, {"rotate": 2}), strict=True):
        assert {each["params"]["case"]: len(each["samples"]) for each in gimp["measurements"]} == counts
        printed = re.findall(r"batch took (\d+) s (-?\d+) us", gimp["output"])
        assert [sample for each in gimp["measurements"] for sample in each["samples"]] == pytest.approx(
            [int(seconds) + int(microseconds) / 1e6 for seconds, microseconds in printed]
        )
        assert re.fullmatch(r"GIMP [23]\.\d+\.\d+", gimp["tool_version"])
    assert "threads: 64" in trial["executions"][1]["output"]

    (picture,) = (agent.work_dir / "scratch").glob("gimp-*-1x0.01/*")
    intact = picture.read_bytes()
    picture.write_text("no picture")
    try:
        (trial,), _ = agent.run(job_of(requests))
    finally:
        picture.write_bytes(intact)
    (gimp,) = trial["executions"]
    assert gimp["problem"].startswith("GIMP's script failed: ")
    assert "gimp-file-load" in gimp["problem"]
    assert not (agent.work_dir / "scratch/gimp-work").exists()


def test_a_picture_follows_from_its_seed_and_leaves_room_to_stretch():
    def picture(seed):
        return "".join(ppm_pieces(seed, *dimensions(0.54))).encode()

    *header, pixels = picture(1).split(b"\n", 3)
    assert header == [b"P6", b"900 600", b"127"]
    assert len(pixels) == 900 * 600 * 3
    assert 0 < min(pixels) < max(pixels) < 127
    assert picture(1) == picture(1) != picture(2)
