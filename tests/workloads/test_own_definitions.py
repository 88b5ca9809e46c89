"""What a workload's file may say."""

import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mitigauge.base.plain_text import printable
from mitigauge.ingest.readers.registry import FORMATS
from mitigauge_agent.workloads.registry import offer_of, offered_workloads
from mitigauge_core.formats.registry import TOOL_FORMATS
from mitigauge_core.wire import encode

IMPORT_ONLY = sorted({each.name for each in FORMATS} - {each.name for each in TOOL_FORMATS})
CLEAN = """description = "Sort."
class = "file-io"
run = "sort"
clean_up = "true"
[parameters.block]
default = "4kB"
maximum = "1MB"
[metrics.rate]
pattern = '(\\d+)'
better = "higher"
"""


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        "# A title\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("class", "Class").replace("file-io", "File I/O").replace("default", "DEFAULT"),
        CLEAN.replace("clean_up", "clean-up").replace("higher", "Higher").replace("4kB", "4 KiB"),
    ],
)
def test_a_file_as_people_type_it_is_the_same_workload(definitions, content):
    definitions.write("sorting.toml", CLEAN)
    clean = offer_of("sorting")
    assert (clean.unavailable, clean.category, clean.parameters[0].maximum) == (None, "file-io", 1024**2)
    (definitions.folder / "sorting.toml").unlink()
    definitions.write("Sorting.TOML", content)
    typed = offer_of("sorting")
    assert replace(typed, definition=None) == replace(clean, definition=None)
    assert "Higher" in str(content) or typed.definition == clean.definition


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "it is not UTF-8 text"),
        ("run = sort", "it is not TOML: Invalid value (at line 1"),
        ("", "the key run is missing"),
        ("run = ['sort']", "run cannot be ['sort']"),
        ("run = 'a'\nRun = 'b'", "given twice"),
        ("run = 'a'\nclass = 'oltpp'", "Did you mean oltp?"),
        ("run = 'a'\nformat = 'sysbnch'", "Did you mean sysbench?"),
        *((f"run = 'a'\nformat = '{name}'", 'or set format = "plain-json" and print') for name in IMPORT_ONLY),
        ("run = 'a'\nbuild = 'cc'", "build and binary go together"),
        ("run = 'a'\ndisk = '12'", "disk: '12' is not a size"),
        ("run = 'a'\nmetrics = 3", "metrics must be a table"),
        ("[parameters.n]\ndefault = 1\nrun = 'a'", "Unknown key 'run' in [parameters.n]"),
        ("run = 'a'\n[parameters]\nname = 'text'", "free text could be made a command"),
        ("run = 'a'\n[parameters]\nsamples = 1", "samples is taken"),
        ("run = 'a'\n[parameters]\n'a-b' = 1", "must be a letter, then"),
        ("run = 'a'\n[parameters.n]\ndefault = 0\nminimum = 1", "n must be at least 1"),
        ("run = 'a'\n[parameters.n]\ndefault = 0\nmaximum = inf", "must be finite"),
        ("run = 'a'\n[metrics.m]\npattern = '\\d+'\nunit = 'ms'", "one pair of parentheses"),
        ("run = 'a'\n[parameters.n]\ndefault = 0\nhelp = \"\\u0000\"", "its help one line of text"),
        ("run = 'a'\n[metrics.m]\npattern = '('", "no regular expression"),
        ("run = 'a'\n[metrics.m]\npattern = '(1)'\nunit = 'points'", 'needs better = "higher" or "lower"'),
        ("run = 'a'\n[sql]\ndump = 'd'\nqueries = 'q'", "run does not go with [sql]"),
        ("[sql]\ndump = 'd'\nqueries = 'q'", "cannot be read: No such file"),
        ("run = " + "[" * 2000, "nested too deeply"),
        ("run" + ".a" * 990 + " = 1", "nested too deeply"),
        ("run = " + "9" * 5000, "more than 64 bits"),
        ("run = 0x" + "f" * 5000, "more than 64 bits"),
        ("run = 'a'\n[metrics.m]\npattern = '(1{99999999999})'", "no regular expression"),
        ("run = 'a'\n[metrics.m]\npattern = '" + "(" * 2000 + "'", "no regular expression"),
        ('[pgbench]\nscript = "\\u0000"', "holds a control character"),
        ('[sql]\ndump = "\\u0000"\nqueries = "q"', "holds a control character"),
        (f"[pgbench]\nscript = '{'s' * 300}'", "cannot be read: File name too long"),
        (f"[sql]\ndump = 'faulty.toml'\nqueries = '{'q' * 300}'", "q" * 300),
        ("#" * 300_000, "larger than 256 kB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_file_is_listed_with_its_cause(definitions, content, cause):
    path = definitions.write("faulty.toml", content)
    assert offer_of("faulty").unavailable.startswith(f"{path} cannot be used: ")
    assert cause in offer_of("faulty").unavailable


def test_a_file_that_others_can_write_or_that_takes_a_built_in_name_is_not_used(definitions):
    definitions.write("open.toml", "run = 'true'").chmod(0o666)
    definitions.write("pgbench.toml", "run = 'true'")
    definitions.write("caf\udce9.toml", "run = 'true'")
    offers = {each.name: each for each in offered_workloads()}
    assert "writable by no other" in offers["open"].unavailable
    assert "name of a built-in workload" in offers["pgbench.toml"].unavailable
    assert "caf?.toml cannot be used: its name must be" in offers["caf?"].unavailable
    assert not offers["pgbench"].custom


KEYS = "description class run build binary format tools disk samples timeout parameters metrics sql pgbench".split()  # noqa: SIM905
INNER = "default type minimum maximum choices help pattern unit better wall_time dump queries script".split()  # noqa: SIM905
VALUES = st.sampled_from(
    [
        '"x"',
        '""',
        '"4MB"',
        '"(1)"',
        '"\\u0000"',
        "1",
        "-1",
        "nan",
        "1e400",
        "true",
        "[]",
        '["a", 1]',
        "{}",
        "2026-01-01",
    ]
)
TABLES = st.dictionaries(st.sampled_from(INNER), VALUES, max_size=3).map(
    lambda table: "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"
)


@settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES | TABLES | TABLES.map("{{a = {}}}".format), max_size=2))
def test_any_file_is_offered_or_refused_in_words(definitions, table):
    table = table if {"sql", "pgbench"} & table.keys() else {"run": '"true"'} | table
    definitions.write("any.toml", "\n".join(f"{key} = {value}" for key, value in table.items()))
    offer = offer_of("any")
    assert "error of its own" not in (offer.unavailable or "")
    assert "\\u0000" not in encode(offer)


def with_text_everywhere(text):
    quoted = json.dumps(text, ensure_ascii=False)
    parameter = f"[parameters.mode]\ndefault = {quoted}\nchoices = [{quoted}]\nhelp = {quoted}\n"
    return f"description = {quoted}\nrun = 'true'\n{parameter}[metrics.{quoted}]\npattern = '(1)'\nbetter = 'lower'\n"


@pytest.mark.parametrize(
    "text", ["Sort 10\u00a0MB", "10\u202fms", "by \U0001f469\u200d\U0001f4bb", "a\u200cb \U0001fae9"]
)
def test_peoples_text_may_hold_any_space_or_joiner(definitions, text):
    definitions.write("sorting.toml", with_text_everywhere(text))
    offer = offer_of("sorting")
    assert (offer.unavailable, offer.description, offer.parameters[0].help) == (None, text, text)
    assert printable(text) == text


@pytest.mark.parametrize("character", "\n\x1b\x85\u2028\u202e\u2066")
def test_line_breaks_controls_and_direction_overrides_are_refused(definitions, character):
    definitions.write("sorting.toml", with_text_everywhere(f"a{character}b"))
    assert "one line of text" in offer_of("sorting").unavailable
    assert character not in printable(character)
