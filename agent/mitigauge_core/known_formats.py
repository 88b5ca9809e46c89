"""The formats that results are read from. A new one is a parser in `formats` and a line here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from mitigauge_core.formats import (
    ab,
    fio,
    google_benchmark,
    hackbench,
    hyperfine,
    lebench,
    ministat_input,
    ministat_output,
    perf_stat,
    pgbench,
    plain_csv,
    plain_json,
    psql,
    redis_benchmark,
    sysbench,
    syscall_timing,
    time_command,
    tpch_log,
    wide_csv,
    wrk,
)
from mitigauge_core.formats.parsed import ParsedFile
from mitigauge_core.state import pts

_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True)
class Format:
    name: str
    # Judges by the start and the end of a file.
    recognises: Callable[[str], bool]
    parse: Callable[[str], ParsedFile]
    # It holds nothing but its figures and their names, so there is no output to keep.
    is_table: bool = False
    # A carriage return in a quoted cell is no progress line.
    takes_raw_text: bool = False
    has_own_state: bool = False
    # People make such files out of others.
    may_be_copy: bool = False
    # It may share a log with others: as a benchmark's report, or as the time that something took.
    in_logs: Literal["report", "timer"] | None = None


PLAIN_CSV = Format("plain-csv", plain_csv.recognises, plain_csv.parse, is_table=True, takes_raw_text=True)
WIDE_CSV = Format("wide-csv", wide_csv.recognises, wide_csv.parse, is_table=True)
# The first that recognises a file reads it. `perf stat`, `time` and bare numbers come late: other outputs hold them.
FORMATS = (
    Format("plain-json", plain_json.recognises, plain_json.parse, is_table=True),
    Format("google-benchmark", google_benchmark.recognises, google_benchmark.parse, in_logs="report"),
    Format("pts", pts.recognises, pts.parse, has_own_state=True),
    Format("fio", fio.recognises, fio.parse, in_logs="report"),
    Format("hyperfine", hyperfine.recognises, hyperfine.parse, in_logs="report"),
    Format("redis-benchmark", redis_benchmark.recognises, redis_benchmark.parse, in_logs="report"),
    Format("wrk", wrk.recognises, wrk.parse, in_logs="report"),
    Format("ab", ab.recognises, ab.parse, in_logs="report"),
    Format("pgbench", pgbench.recognises, pgbench.parse, in_logs="report"),
    Format("tpch-log", tpch_log.recognises, tpch_log.parse),
    Format("sysbench", sysbench.recognises, sysbench.parse, in_logs="report"),
    Format("syscall-timing", syscall_timing.recognises, syscall_timing.parse, in_logs="report"),
    Format("hackbench", hackbench.recognises, hackbench.parse, in_logs="report"),
    Format("lebench", lebench.recognises, lebench.parse),
    Format("psql-timing", psql.recognises, psql.parse, in_logs="timer"),
    Format("perf-stat", perf_stat.recognises, perf_stat.parse, in_logs="timer"),
    Format("ministat-output", ministat_output.recognises, ministat_output.parse, may_be_copy=True),
    PLAIN_CSV,
    Format("time", time_command.recognises, time_command.parse, in_logs="timer"),
    Format("ministat-input", ministat_input.recognises, ministat_input.parse, is_table=True, may_be_copy=True),
    WIDE_CSV,
)


def format_of(start: str, suffix: str) -> Format | None:
    by_content = next((each for each in FORMATS if each.recognises(start)), None)
    if by_content or suffix.lower() not in _TABLE_SUFFIXES:
        return by_content
    # It is meant to be a table, so its parser is to name the fault.
    return WIDE_CSV if wide_csv.has_header(start) else PLAIN_CSV
