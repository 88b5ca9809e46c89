"""A backup of five synthetic runs, made by the release with database revision 0010, opens whole."""

from pathlib import Path

import pytest

from tests.support.uploads import codes, comparisons
from tests.support.views import part, settled, texts, view
from tests.system.packaging.deployment import mitigauge

BACKUP = Path(__file__).with_name("backup-0010.zip")
# As that release computed them.
RATIOS = {"weeks": 0.9273204, "unnamed": 1.1483154, "future": 0.4995172, "plain": 0.8991310, "budget": 0.9115953}


def test_it_keeps_its_figures_and_gains_the_answers(empty, start_service):
    restored = mitigauge(empty, "restore", BACKUP)
    assert restored.returncode == 0, restored.stderr
    service = start_service("--no-local-agent", env=empty)
    settled(service)

    runs = {each["name"]: each for each in service.api.get("/runs").json()}
    found = {name: comparisons(service, run["id"]) for name, run in runs.items()}
    assert {name: each["comparisons"][0]["ratio"] for name, each in found.items()} == pytest.approx(RATIOS)
    assert [each["name"] for each in service.api.get("/saved-views").json()] == ["db1"]

    # It was asked for 10 rounds. Its job gave no reason for ending early, so the release noted that reports were lost.
    assert runs["budget"]["rounds"] == 3
    (caveat,) = found["budget"]["answer"]["caveats"]
    assert (caveat["code"], "14 of 20 trials never arrived" in caveat["message"]) == ("cut_short", True)
    assert "direction_unknown" in codes(found["unnamed"]["answer"])
    assert "unnamed" in str(texts(part(view(service, "overview"), "Not counted")))
    assert len(part(view(service, "history", machine="db3"), "Cost over time")["rows"]) == 3
    # The run that is dated 2972 no longer hides this one.
    metrics = service.api.get("/metrics").text.splitlines()
    (current,) = (line for line in metrics if line.startswith("mitigauge_cost_ratio{") and 'machine="db1"' in line)
    assert float(current.split()[-1]) == pytest.approx(RATIOS["plain"])
