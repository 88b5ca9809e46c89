"""How settings' names combine, and how a time budget is written."""

import pytest

from mitigauge.base.errors import UserError
from mitigauge.cli.options.common import duration_seconds
from mitigauge.control.settings.names import canonical, matrix, split_roles


def sets_arguments(part):
    return part in ("default", "off", "no-pti", "no-pcid")


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        (" No-PTI + no-pcid+no-pti", "no-pti+no-pcid"),
        ("host:off+no-pti", "no-pti+host:off"),
        ("off+Kernel=6.12.9+bpo-RT", "off+kernel=6.12.9+bpo-RT"),
        ("host:kernel=newest+host:off", "host:off+host:kernel=newest"),
        ("kernel=newest+off", "off+kernel=newest"),
        ("host:kernel=running+off", "off+host:kernel=running"),
    ],
)
def test_a_name_has_one_spelling(name, spelling):
    assert (canonical(name), canonical(spelling)) == (spelling, spelling)


@pytest.mark.parametrize("name", ["", "+", " + "])
def test_a_name_with_no_part_is_refused(name):
    with pytest.raises(UserError, match="names no setting"):
        canonical(name)


def test_a_plus_in_a_kernels_version_stays_in_it():
    assert split_roles("off+kernel=6.12.9+bpo+host:kernel=6.1+") == (["off", "kernel=6.12.9+bpo"], ["kernel=6.1+"])


@pytest.mark.parametrize(
    ("factors", "names"),
    [
        ([], []),
        ([["no-pti"], ["no-pcid"]], ["default", "no-pcid", "no-pti", "no-pti+no-pcid"]),
        ([["ssbd"], ["smt-off"]], ["as-is", "smt-off", "ssbd", "ssbd+smt-off"]),
        ([["no-pti"], ["ssbd"]], ["default", "default+ssbd", "no-pti", "no-pti+ssbd"]),
        ([["as-is", "no-pti"]], ["as-is", "no-pti"]),
        (
            [["kernel=5.10", "kernel=newest"], ["default", "off"]],
            ["default+kernel=5.10", "off+kernel=5.10", "default+kernel=newest", "off+kernel=newest"],
        ),
        ([["host:no-pti"]], ["host:default", "host:no-pti"]),
        (
            [["no-pti"], ["host:no-pti"]],
            ["default+host:default", "default+host:no-pti", "no-pti+host:default", "no-pti+host:no-pti"],
        ),
    ],
)
def test_a_matrix_crosses_its_factors_and_begins_with_the_baseline(factors, names):
    assert matrix(factors, sets_arguments) == names


def test_a_matrix_that_is_too_large_is_refused():
    with pytest.raises(UserError, match="make 81 settings"):
        matrix([["a", "b", "c"]] * 4, sets_arguments)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90m", 5400), ("1h30m", 5400), ("1.5 Hours", 5400), ("2d 10 sec", 172810), ("5min", 300)]
)
def test_a_duration_is_read_with_its_units(text, seconds):
    assert duration_seconds(text) == seconds


@pytest.mark.parametrize("text", ["", "90", "-5m", "1h30", "5ms", "1,5h", "h", "2 months"])
def test_a_duration_that_could_be_misread_is_refused(text):
    with pytest.raises(UserError, match="has a unit"):
        duration_seconds(text)
