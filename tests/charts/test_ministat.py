"""Our dot plot and table against the real ministat's, on synthetic samples."""

import random
import re
import subprocess

import pytest

from mitigauge.ingest.imports.study import read_study
from mitigauge.present.charts.ministat_cases import ministat_text

# Older releases compute this one figure in another way. The statistics' tests check it.
OLD_MARGIN = re.compile(r"% \+/- \S+%")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.needs("ministat")
def test_it_prints_what_ministat_prints(tmp_path, seed):
    chance = random.Random(seed)
    names = ["off", "pti", "nosmt"][: 2 + seed % 2]
    # Growing, since ministat makes its plot only as tall as the latest set needs, and loses the others' top rows.
    # Odd, since older releases take the upper middle value for the median.
    for name, size in zip(names, (3, 21, 151), strict=False):
        mean = chance.uniform(100, 110)
        (tmp_path / name).write_text("".join(f"{chance.gauss(mean, 3):.2f}\n" for _ in range(size)))
    theirs = subprocess.run(["ministat", *names], cwd=tmp_path, capture_output=True, text=True, check=True)
    with read_study([tmp_path / name for name in names]) as study:
        ours = ministat_text(study.observations(), "off")
    ours, theirs = (OLD_MARGIN.sub("%", text).splitlines() for text in (ours.partition("\n")[2], theirs.stdout))
    assert ours == theirs
