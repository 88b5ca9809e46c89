"""The texts in outputs/ are from ministat, run on synthetic figures."""

import pytest

from mitigauge.ingest.readers.ministat_output import parse
from mitigauge_core.formats.parsed import ParsedSummary
from tests.support.parsed_views import causes, output


@pytest.mark.parametrize("name", ["two-sets", "no-plot"])
def test_each_data_set_is_a_setting(name):
    parsed = parse("% ministat off on\n" + output(f"ministat/{name}.txt"))
    assert [(each.setting, each.summary) for each in parsed.results] == [
        ("off", ParsedSummary(4, 10.075, 0.17078251)),
        ("on", ParsedSummary(4, 11.2, 0.21602469)),
    ]
    assert parsed.derived == "ministat's output"


def test_several_tables_and_sets_of_one_name_stay_apart():
    table = output("ministat/no-plot.txt")
    parsed = parse(table + table.replace("+ on", "+ off"))
    assert [(each.params["table"], each.setting) for each in parsed.results] == [
        (1, "off"),
        (1, "on"),
        (2, "off (x)"),
        (2, "off (+)"),
    ]


def test_a_row_cut_short():
    assert causes(parse(output("ministat/no-plot.txt")[:-20])) == ["5: The row of data set + is cut short."]
