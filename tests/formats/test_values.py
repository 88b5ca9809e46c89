import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_core.formats.values import canonical_params, canonical_value


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        ([1, 1.0, "1", " 1 ", "1.0", "1.00"], 1),
        ([0, -0.0, "0", "0.0"], 0),
        ([-3, "-3"], -3),
        ([0.01, "0.01"], 0.01),
        ([1e-5, "1e-05", "0.00001"], 1e-5),
        ([True, "true", "TRUE"], True),
        ([2**60, str(2**60)], str(2**60)),
        ([math.nan, "nan"], "nan"),
        ([math.inf, "inf"], "inf"),
    ],
)
def test_spellings_of_one_value_meet(spellings, expected):
    assert [repr(canonical_value(each)) for each in spellings] == [repr(expected)] * len(spellings)


@pytest.mark.parametrize("text", ["2.10", "007", "2.3.4", "1e5", "1_000", "1.", "read-only", ""])
def test_text_that_a_number_would_spell_differently_stays_text(text):
    assert canonical_value(text) == text


def test_parameters_come_sorted():
    assert list(canonical_params({"scale": "1", "mode": "ro"}).items()) == [("mode", "ro"), ("scale", 1)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers() | st.floats() | st.floats().map(repr) | st.text("0123456789.e-+ "))
def test_a_canonical_value_stays_as_it_is(value):
    once = canonical_value(value)
    assert repr(canonical_value(once)) == repr(once)
