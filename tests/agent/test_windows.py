"""Maintenance windows, against an oracle that marks every minute of the week."""

import time
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_core.consent.windows import longest_seconds, seconds_left

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
DAY, WEEK = 1440, 7 * 1440
MONDAY = datetime(2024, 1, 8)

# Mostly on a coarse grid, so that windows often touch.
minutes = st.sampled_from(range(0, DAY, 360)) | st.integers(0, DAY - 1)
windows = st.tuples(st.integers(0, 6), st.integers(0, 6), minutes, minutes | st.just(DAY)).filter(
    lambda window: window[2] != window[3]
)


def spell(first_day, last_day, start, end):
    return f"{DAYS[first_day]}-{DAYS[last_day]} {start // 60}:{start % 60:02}-{end // 60:02}:{end % 60:02}"


def open_minutes(drawn):
    marked = set()
    for day, last_day, start, end in drawn:
        while True:
            marked |= {(day * DAY + each) % WEEK for each in range(start, end if end > start else end + DAY)}
            if day == last_day:
                break
            day = (day + 1) % 7
    return marked


def minutes_open_from(marked, minute):
    return next(count for count in range(WEEK) if (minute + count) % WEEK not in marked)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(windows, min_size=1, max_size=4), st.integers(0, 6), minutes, st.integers(0, 59))
def test_what_is_left_and_the_longest_window_agree_with_the_oracle(drawn, day, minute, second):
    texts, marked, minute = [spell(*each) for each in drawn], open_minutes(drawn), day * DAY + minute
    found = seconds_left(texts, MONDAY + timedelta(minutes=minute, seconds=second)), longest_seconds(texts)
    if len(marked) == WEEK:
        assert found == (None, None)
        return
    openings = [each for each in marked if (each - 1) % WEEK not in marked]
    longest = max(minutes_open_from(marked, each) for each in openings)
    assert found == (max(minutes_open_from(marked, minute) * 60 - second, 0), longest * 60)


@pytest.mark.parametrize("always", [[], ["00:00-24:00"], ["daily 06:00-18:00", "18:00-06:00"]])
def test_a_machine_that_is_always_open_has_no_window(always):
    assert (seconds_left(always, MONDAY), longest_seconds(always)) == (None, None)


@pytest.mark.parametrize(
    "text", ["Sat,Sun 22:00-06:00", "saturday to sunday 22.00 – 6.00", "Sat Sun, 22:00-06:00", " SU  22:00 to 06:00 "]
)
def test_a_window_belongs_to_the_day_on_which_it_opens(text):
    assert seconds_left([text], MONDAY + timedelta(hours=5)) == 3600
    assert seconds_left([text], MONDAY + timedelta(hours=23)) == 0


def test_a_night_in_which_the_clocks_go_forward_is_shorter(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        left = seconds_left(["22:00-06:00"], datetime(2024, 3, 31))
    time.tzset()
    assert left == 5 * 3600


@pytest.mark.parametrize(
    "text", ["", "Mon", "22-06", "25:00-06:00", "24:30-06:00", "Funday 01:00-02:00", "S 1:00-2:00", "10:00-10:00"]
)
def test_a_window_that_cannot_be_read_is_named(text):
    with pytest.raises(ValueError, match=f"window {text!r}"):
        longest_seconds([text])


def test_midnight_to_midnight_written_backwards_is_no_window():
    with pytest.raises(ValueError, match="ends when it begins"):
        longest_seconds(["24:00-00:00"])


def test_a_long_run_of_commas_takes_little_time():
    started = time.process_time()
    assert longest_seconds([f"{',' * 100_000}Mon, 22:00-06:00"]) == 8 * 3600
    assert time.process_time() - started < 1
