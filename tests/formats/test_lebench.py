"""All texts here are synthetic, after the tool's source."""

import pytest

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools.lebench import parse
from tests.support.parsed_views import cases, causes, samples

TWO_RUNS = """\
OS Benchmark experiment
Test Name:,6.1.0,6.1.0,
       ref          kbest:,0.000000020,0.000000021,
context siwtch          kbest:,0.000002000,0.000002100,
context siwtch        average:,0.000003000,0.000003100,
"""


@pytest.mark.parametrize("text", [TWO_RUNS, TWO_RUNS.replace(",\n", "\n").replace(",", ";").replace("0.0", "0,0")])
def test_each_column_is_a_sample_in_nanoseconds(text):
    parsed = parse(text)
    assert cases(parsed) == [({"case": "context switch"}, [2000, 2100])]
    assert samples(parsed, "average") == [[3000, 3100]]


def test_kernels_that_differ_are_settings():
    parsed = parse(TWO_RUNS.replace("6.1.0,\n", "6.6.0,\n"))
    assert [(each.setting, each.samples) for each in parsed.results if each.primary] == [
        ("6.1.0", [2000]),
        ("6.6.0", [2100]),
    ]


def test_a_cell_cut_short_is_no_sample():
    parsed = parse(TWO_RUNS[:-5])
    assert (samples(parsed, "average"), causes(parsed)) == ([[3000]], ["5: The row of context switch is cut short."])


def test_text_in_a_cell():
    with pytest.raises(FormatError, match="line 4: 'oops' is not a time"):
        parse(TWO_RUNS.replace("0.000002100", "oops"))
