"""The texts in this file are synthetic. Those in outputs/ are from the real programs and shells."""

import pytest

from mitigauge_core.formats.tools.time_command import parse, recognises
from tests.support.parsed_views import cases, causes, output, primaries, samples

BASH = "\nreal\t1m2.500s\nuser\t0m3.250s\nsys\t0m0.750s\n"


@pytest.mark.parametrize(
    ("name", "real"),
    [
        ("gnu", [0.08]),
        ("gnu-verbose", [0.04]),
        ("gnu-portable", [0.05]),
        ("bash", [0.068, 0.096]),
        ("ksh", [0.1]),
        ("tcsh", [0.07]),
        ("busybox", [0.04]),
    ],
)
def test_real_outputs(name, real):
    parsed = parse(output(f"time/{name}.txt"))
    assert primaries(parsed) == [("time", "real", "s", real)]
    assert [result.metric for result in parsed.results] == ["real", "user", "sys"]


@pytest.mark.parametrize(
    "text",
    [
        "     3723.00 real        62.25 user         0.75 sys",
        "\t1h2m3.00s real\t\t1m2.25s user\t\t0.75s sys",
        "     3723,00 real        62,25 user         0,75 sys",
        "linking 12 of 12     3723.00 real        62.25 user         0.75 sys",
        "   62m03.00s real     1m02.25s user     0m00.75s system",
        "62.25user 0.75system 1:02:03elapsed 1%CPU",
        "done.62.25user 0.75system 1:02:03elapsed 1%CPU",
        "62.250u 0.750s 1:02:03.00 1.6%\t0+0k 0+0io 0pf+0w",
        "make -j2  62.25s user 0.75s system 1% cpu 1:02:03.00 total",
        "real\t62m3,000s\nuser\t1m2,250s\nsys\t0m0,750s",
        "real\t1h 2m 3s\nuser\t1m 2.25s\nsys\t0m 0.75s",
    ],
)
def test_hours_minutes_and_locales(text):
    assert recognises(text)
    assert [result.samples for result in parse(text).results] == [[3723], [62.25], [0.75]]


def test_a_command_is_a_parameter_only_beside_another():
    assert [params["command"] for params, _ in cases(parse(output("time/zsh.txt")))] == ["./work", "cat", "( ./work; )"]
    make, tar = (f"me@box:~/src$ time {command}\n{BASH}" for command in ("make", "tar xf big.tar"))
    assert cases(parse(make + make)) == [({}, [62.5, 62.5])]
    assert cases(parse(make + tar)) == [({"command": "make"}, [62.5]), ({"command": "tar xf big.tar"}, [62.5])]


def test_a_command_that_failed_gives_no_sample():
    parsed = parse(output("time/gnu-failed.txt"))
    assert samples(parsed, "real") == [[0.04]]
    assert causes(parsed) == [
        "3: The timed command failed: Command exited with non-zero status 1.",
        "6: The timed command failed: Command terminated by signal 9.",
    ]


@pytest.mark.parametrize("spoilt", ["^C" + BASH, "make: *** [all] Error 2\n" + BASH, BASH[:20], "  12.00 real  3.0"])
def test_what_a_shell_shows_of_failure(spoilt):
    parsed = parse(BASH + spoilt + "\n" + BASH)
    assert (samples(parsed, "real"), len(parsed.failed_runs)) == ([[62.5, 62.5]], 1)


def test_lines_picked_out_with_grep():
    assert samples(parse("real\t0m1.500s\nreal\t0m1.750s\n"), "real") == [[1.5, 1.75]]
