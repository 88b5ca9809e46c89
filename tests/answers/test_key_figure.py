"""An answer's one number, its line on trust, and the titles of settings. All figures are synthetic."""

from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.caveats import CONFOUNDERS
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.model import RunCaveat
from mitigauge.insight.answers.titles import title_of, titles_of

COST = Mark(
    *("db1", "pgbench", {}, "tps", "1/s", "higher"),
    **{"primary": True, "setting": "default", "against": "off", "value": 0.89, "low": 0.88, "high": 0.9},
    **{"outcome": "slower", "caveats": ()},
)
NOISY = replace(COST, value=0.97, low=0.923, high=1.02, outcome="inconclusive")
FREE = replace(COST, value=1, low=0.995, high=1.005, outcome="equivalent")
SIDES = "“Default mitigations” against “Mitigations off”"
GAP = RunCaveat("unmeasured_setting", "nosmt was not measured")


def other(mark, **changes):
    return replace(mark, workload="nginx", **changes)


@pytest.mark.parametrize(
    ("marks", "figure", "level"),
    [
        ([COST], ("Cost: pgbench", "11%", "10% to 12%"), "solid"),
        ([COST, other(FREE)], ("Largest clear cost: pgbench", "11%", "10% to 12%"), "solid"),
        ([NOISY], ("Cost: pgbench", "up to 7.7%", "too noisy to tell"), "weak"),
        ([NOISY, other(FREE)], ("Largest possible cost: pgbench", "up to 7.7%", "too noisy to tell"), "weak"),
        ([FREE], ("Cost", "under 1%", "in every case compared"), "solid"),
        ([replace(NOISY, low=None, high=None)], ("Cost: pgbench", "3%", "no interval"), "weak"),
        ([replace(COST, relation="unknown")], ("Difference: pgbench", "11% slower", "10% to 12%"), "solid"),
        ([replace(COST, caveats=("single_trial",))], ("Cost: pgbench", "11%", "10% to 12%"), "weak"),
        ([replace(COST, low=0.82, high=0.96)], ("Cost: pgbench", "11%", "4% to 18%"), "fair"),
        ([replace(NOISY, low=0.27)], ("Cost: pgbench", "Too noisy", "may be up to 73%"), "weak"),
        ([replace(COST, caveats=("a_tools_own_warning",))], ("Cost: pgbench", "11%", "10% to 12%"), "fair"),
        ([FREE, other(FREE, caveats=("unverified",))], ("Cost", "under 1%", "in every case compared"), "fair"),
    ],
)
def test_the_figure_and_its_trust(marks, figure, level):
    answer = answer_for(marks)
    assert (astuple(answer.figure), answer.trust.level) == ((*figure, SIDES), level)


def test_an_incomplete_answer_keeps_a_cost_but_gives_no_reassuring_figure():
    found, calm = answer_for([COST], [GAP]), answer_for([FREE], [GAP])
    assert (found.figure.number, calm.figure) == ("11%", None)
    assert found.trust.level == calm.trust.level == "weak"


@pytest.mark.parametrize("code", sorted(CONFOUNDERS.keys() - {"kernel_comparison"}))
@pytest.mark.parametrize("mark", [COST, FREE])
def test_a_confounded_figure_is_weak(mark, code):
    assert astuple(answer_for([replace(mark, caveats=(code,))]).trust) == ("weak", CONFOUNDERS[code])


def test_a_noisy_control_weakens_every_figure_and_another_figures_caveat_does_not():
    assert answer_for([COST, other(FREE, caveats=("single_trial",))]).trust.level == "solid"
    assert answer_for([COST, other(FREE, caveats=("noisy_control",))]).trust.level == "weak"


def test_a_microbenchmarks_figure_says_that_it_overstates():
    assert "overstates" in answer_for([replace(COST, workload="syscall")]).trust.text
    assert "overstates" not in answer_for([COST]).trust.text


def test_a_larger_cost_that_may_hide_in_noise_is_never_folded_away():
    answer = answer_for([COST, other(NOISY, low=0.6)])
    assert answer.details[: answer.leading_details] == [
        "Others are too noisy to tell: for nginx, default may cost up to 40% against off."
    ]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("pti-on-pcid-off", "PTI on, PCID off"),
        ("noretpoline-pti-nopcid", "Retpoline off, PTI on, PCID off"),
        ("no-pti+no-pcid", "PTI off, PCID off"),
        ("no-mds", "MDS mitigation off"),
        ("pti=off", "PTI off"),
        ("nosmt", "SMT off"),
        ("no-pti+host:no-pti", "PTI off, PTI off (on the host)"),
        ("runtime-no-ibrs", "IBRS off (at run time)"),
        *((each, each) for each in ("mds", "no-pti-off", "pti-maybe", "before", "off+kernel=6.1", "host:x", "", "+")),
    ],
)
def test_titles(name, title):
    assert title_of(name) == title


@given(st.sets(st.lists(st.sampled_from(["no", "-", "+", "pti", "smt", "on", "off", "x"]), max_size=5).map("".join)))
def test_settings_that_differ_have_titles_that_differ(names):
    assert len(set(titles_of(names).values())) == len(names)
