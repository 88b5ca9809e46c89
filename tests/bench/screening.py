"""Simulates the same screenings with the release's code and with today's. All data is synthetic."""

import inspect
import json
import os
import subprocess
import sys
from statistics import fmean
from types import SimpleNamespace
from unittest.mock import patch

from tests.analysis.screening_bars import Code, studies, todays_code
from tests.bench.yardsticks import earlier_code

STUDIES = 1000
TARGET = "8 factors, 6% and 3%, 2% noise"
# A row's position is part of its seeds.
ROWS = {
    "8 factors, 6% and 3%, 1% noise": {},
    "the same, 4% more together": {"together": 0.04},
    TARGET: {"noise": 0.02},
    "8 factors, no cost, 1% noise": {"costs": ()},
    "8 factors, no cost, 2% noise": {"costs": (), "noise": 0.02},
    "8 factors, no cost, 4% noise": {"costs": (), "noise": 0.04},
    "3 factors, 6% and 3%, 2% noise": {"factors": 3, "noise": 0.02},
    "5 factors, 6% and 3%, 2% noise": {"factors": 5, "noise": 0.02},
    "12 factors, 6% and 3%, 2% noise": {"factors": 12, "noise": 0.02},
    "3 factors, no cost, 2% noise": {"factors": 3, "costs": (), "noise": 0.02},
    "8 factors, 10%, 5% and 4%, 3% noise": {"costs": (0.1, 0.05, 0.04), "noise": 0.03},
}


def measure(commit, folder):
    print(f"{STUDIES:,} studies a row, on the same seeds. Each figure is the release's ({commit}), then today's.")
    titles = ("all found", "innocent blamed", "interaction", "intervals hold", "mean boots", "most boots")
    print(f"  {'':36}", *(f"{each:>15}" for each in titles))
    variables = os.environ | earlier_code(commit, folder)
    for name, truth in ROWS.items():
        command = [sys.executable, "-m", __name__, name]
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as release:
            now = _figures(name, todays_code())
            then = json.load(release.stdout)
        forms = ("6.1%", "6.1%", "6.1%", "6.1%", "6.1f", "6")
        cells = [f"{old:{form}} → {new:{form}}" for old, new, form in zip(then, now, forms, strict=True)]
        if truth.get("costs") == ():
            cells[0] = cells[2] = ""
        target = "   target 70% in 32 boots" if name == TARGET else ""
        print(f"  {name:36}", " ".join(f"{each:>15}" for each in cells) + target, flush=True)


def _figures(name, code):
    # An attribution compares settings only for its waterfall, which takes most of the time and decides nothing.
    with patch.object(inspect.getmodule(code.attribute), "compare", lambda *_: SimpleNamespace(comparisons=())):
        made = studies(STUDIES, list(ROWS).index(name), code, **ROWS[name])
    shares = (
        fmean(bool(getattr(each, what)) for each in made) for what in ("found_all", "blamed_innocent", "interaction")
    )
    boots = [each.boots for each in made]
    return [*shares, fmean(each.coverage for each in made), fmean(boots), max(boots)]


def _code_of_the_release():
    from mitigauge.analysis.attribution.attribute import attribute
    from mitigauge.analysis.model import Observation
    from mitigauge.analysis.screening import first_stage, next_stage, open_factors

    return Code(Observation, attribute, first_stage, lambda found, done: next_stage(open_factors(found), done))


if __name__ == "__main__":
    print(json.dumps(_figures(sys.argv[1], _code_of_the_release())))
