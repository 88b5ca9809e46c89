"""Files as Windows saves them. All figures here are synthetic."""

import pytest

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports.files import raw_text
from mitigauge.ingest.imports.mapping import manifest_text
from mitigauge.ingest.imports.study import read_study
from tests.imports.synthetic import PTI_ON, pgbench, primary

each_encoding = pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
each_utf_16 = pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])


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


@each_utf_16
@pytest.mark.parametrize(
    "name",
    # The bytes of each look like ASCII, most with a line feed among them.
    ["村上", "あいうえおかきくけこ上", "本机数据本机数据上一次", "輸入伺服器位址…", "ਸਰਵਰਸਰਵਰ", "…ਹੋਰ", "сервер"],
)
def test_other_scripts_are_not_taken_for_appended_utf_8(write, encoding, name):
    study = read_study([write("a.csv", saved(f"setting,value\n{name},1.5\noff,2.5\n", encoding))])
    assert {each.setting: each.samples for each in study.results} == {name: [1.5], "off": [2.5]}
    study = read_study([write("a.log", saved(f"Time: 1.500 ms\n{name}\nTime: 2.500 ms\n{name}", encoding))])
    assert [sample for each in study.results for sample in each.samples] == [1.5, 2.5]


@each_utf_16
@pytest.mark.parametrize("appended", [pgbench(200), pgbench(2000), "Time: 2.5 ms\n", "Time: 2.50 ms\n", "Time: 2.5 ms"])
@pytest.mark.parametrize("later", ["", pgbench(300)], ids=["at the end", "in the middle"])
def test_utf_8_appended_to_utf_16_is_refused(write, encoding, appended, later):
    path = write("a.log", saved(pgbench(100), encoding) + appended.encode() + later.encode(encoding))
    with pytest.raises(UserError, match=r"a\.log: line 11: is not in UTF-16.* Was UTF-8 appended"):
        read_study([path])


@pytest.mark.parametrize("between", [b"\n", b"\r\n", b"ok\n", b"done\r\n", b"1.5\n2.5\n"])
def test_a_few_bytes_of_utf_8_cannot_hide_the_lines_after_them(write, between):
    path = write("a.log", saved("Time: 1.5 ms\n", "utf-16-le") + between + "Time: 2.5 ms\r\n".encode("utf-16-le"))
    with pytest.raises(UserError, match="line 2: is not in UTF-16"):
        read_study([path])


@pytest.mark.parametrize(
    ("start", "appended"),
    [("starting\n", pgbench(200)), (PTI_ON, "mds:Vulnerable\n"), ("setting,value\noff,1.5\n", "on,2.50\n")],
    ids=["results only in the appended part", "a state", "a table"],
)
def test_a_mixed_file_in_a_folder_is_not_passed_over(write, start, appended):
    write("good.log", pgbench(100))
    folder = write("mixed.txt", saved(start, "utf-16-le") + appended.encode()).parent
    with pytest.raises(UserError, match=rf"mixed\.txt: line {len(start.splitlines()) + 1}: is not in UTF-16"):
        read_study([folder])


@each_utf_16
@pytest.mark.parametrize("appended", ["\ufeffTime: 2.5 ms\n", "Time: 2.5 µs\n"], ids=["a mark", "a µ"])
def test_utf_16_appended_to_utf_8_is_refused_if_some_of_it_would_be_lost(write, encoding, appended):
    with pytest.raises(UserError, match=r"a\.log: line 2: is in UTF-16, but the file does not start"):
        read_study([write("a.log", b"Time: 1.5 ms\n" + appended.encode(encoding))])


@each_utf_16
def test_plain_ascii_appended_as_utf_16_is_read_whole(write, encoding):
    study = read_study([write("a.log", pgbench(100).encode() + pgbench(200).encode(encoding))])
    assert [each.samples for each in primary(study)] == [[100, 200]]
