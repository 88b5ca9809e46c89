"""The cases that no upload can make: a switched host, and a setting with a missing case."""

from dataclasses import replace

import pytest

from mitigauge.insight.advice.choice import choose
from mitigauge.insight.advice.exposure import exposures_of
from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.advice.performance import Performance
from mitigauge.insight.advice.service import candidate_for
from mitigauge.store.models.runs import FrozenSetting
from tests.advice.states import server

FASTER = Performance(1.2, 1.19, 1.21, 1.18, 1.22, "faster", "faster", single_trial=False, verified=True, caveats=())


def candidate(name, use, own, host=None, performance=None):
    exposures = [*exposures_of(own), *(replace(each, on_host=True) for each in (exposures_of(host) if host else ()))]
    return candidate_for(MeasuredSetting(FrozenSetting(name=name, switches=[]), [own], exposures, {}), performance, use)


@pytest.mark.parametrize(
    ("use", "of_host", "recommended"),
    [
        ("trusted", "mitigations-off", "default"),
        ("users", "mitigations-off", "default"),
        ("trusted", "pti-off", "weaker host"),
        ("tenants", "pti-off", "default"),
    ],
)
def test_a_host_stays_closed_to_its_other_guests(use, of_host, recommended):
    safe, weaker = server("haswell--nosmt"), server(f"haswell--{of_host}", smt=False)
    others = [candidate("weaker host", use, safe, weaker, FASTER)]
    assert choose(candidate("default", use, safe, safe), others, use).recommended == recommended


def test_the_only_setting_that_covers_is_not_recommended_if_it_lacks_a_case():
    default, nosmt = (candidate(name, "guests", server(f"haswell--{name}")) for name in ("default", "nosmt"))
    choice = choose(default, [nosmt], "guests", is_complete=False)
    assert (choice.recommended, nosmt.covers) == (None, True)
    assert choice.reasons[0].startswith("default is not enough")
