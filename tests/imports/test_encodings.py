"""Files as Windows saves them. All figures here are synthetic."""

import pytest

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports.files import raw_text
from mitigauge.ingest.imports.mapping import manifest_text
from mitigauge.ingest.imports.study import read_study
from tests.imports.synthetic import pgbench, primary

each_encoding = pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])


def saved(text, encoding):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)


@each_encoding
def test_a_table_keeps_its_names(write, encoding):
    study = read_study([write("a.txt", saved("setting\tunit\tvalue\ncafé\tµs\t1.5\n日本\tµs\t2.5\n", encoding))])
    assert {each.setting: each.samples for each in study.results} == {"café": [1.5], "日本": [2.5]}


@each_encoding
def test_the_first_line_of_a_log_is_read(write, encoding):
    study = read_study([write("a.log", saved("Time: 1.500 ms\nTime: 20.250 ms\n", encoding))])
    assert [sample for each in study.results for sample in each.samples] == [1.5, 20.25]


@each_encoding
def test_a_report_at_the_end_of_a_long_log(write, encoding):
    path = write("a.log", saved("waiting …\n" * 30_000 + pgbench(123), encoding))
    assert [each.samples for each in primary(read_study([path]))] == [[123]]
    kept = raw_text(path, 4099)
    assert (kept[:10], kept.count("bytes are left out"), kept.endswith(pgbench(123))) == ("waiting …\n", 1, True)


@each_encoding
def test_a_manifest(write, encoding):
    assert manifest_text(write("m.toml", saved('name = "café"\n', encoding)), "m") == 'name = "café"\n'


def test_a_manifest_in_an_unnamed_encoding_is_not_guessed_at(write):
    with pytest.raises(UserError, match="is not UTF-8"):
        manifest_text(write("m.toml", 'name = "café"'.encode("cp1252")), "m")
