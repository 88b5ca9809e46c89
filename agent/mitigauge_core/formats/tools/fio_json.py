"""Reads the jobs in fio's JSON output."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.parsing.figures import Figure, shortened
from mitigauge_core.formats.parsing.json_lists import (
    Item,
    JsonList,
    as_count,
    as_figure,
    as_item,
    as_text,
    lists_named,
    member,
)
from mitigauge_core.formats.parsing.readings import CUT_OFF, scaled
from mitigauge_core.formats.tools.fio_jobs import DIRECTIONS, INTERRUPTED, STOPPED_AFTER, WAS_INTERRUPTED, FioJob
from mitigauge_core.protocol import Params

LISTS = "jobs|client_stats"
_TARGETS = ("directory", "filename")
# Options that name, place or report a job.
_NO_PARAMETER = re.compile(
    r"name|description|directory|filename\w*|opendir|\w*log\w*|\w*percentile\w*|group_reporting|new_group|stonewall"
    r"|wait_for\w*|randseed|exec_\w+|unlink|hostname|port|http_\w+|\w*(?:key|password|secret)\w*"
)
_ALIASES = {"readwrite": "rw", "blocksize": "bs"}
_MICROSECONDS_PER_NANOSECOND = Decimal("0.001")


def jobs(text: str) -> Iterator[FioJob]:
    reports = list(lists_named(text, LISTS))
    for invocation, report in enumerate(reports):
        if invocation + 1 < len(reports) and _is_interim(report, reports[invocation + 1]):
            continue
        version = as_text(member(report.before, "fio version")).removeprefix("fio-") or None
        shared = as_item(member(report.before, "global options"))
        for line, item in report.items:
            if item.get("jobname") != "All clients":
                job = _job(line, invocation, item, shared | as_item(item.get("job options")))
                job.version = version
                if INTERRUPTED in report.before:
                    _note_interruption(job, item)
                yield job
        if report.broken_at_line:
            yield FioJob(report.broken_at_line, invocation, "", {}, failure=CUT_OFF)


def _note_interruption(job: FioJob, item: Item) -> None:
    """Marks a job that a signal ended.

    A timed job's rates hold for as long as it ran, so it only gets a parameter that keeps it apart from whole runs. Any
    other job has failed.
    """
    elapsed = as_count(item.get("elapsed"))
    if job.params.get("time_based", "0") != "0" and elapsed:
        job.params[STOPPED_AFTER] = elapsed
    else:
        job.failure = WAS_INTERRUPTED


def _is_interim(report: JsonList, following: JsonList) -> bool:
    """Says whether the next report replaces this one.

    With --status-interval, fio prints the totals so far again and again, and such reports have the same start.
    """
    earlier, later = (_start_and_elapsed(each) for each in (report, following))
    if earlier is None or later is None:
        return False
    unfinished = any(as_count(item.get("eta")) for _, item in report.items)
    return unfinished and abs(earlier[0] - later[0]) <= 1 and later[1] >= earlier[1]


def _start_and_elapsed(report: JsonList) -> Optional[tuple[int, int]]:
    now = as_count(member(report.before, "timestamp"))
    elapsed = max((as_count(item.get("elapsed")) or 0 for _, item in report.items), default=0)
    return (now - elapsed, elapsed) if now and elapsed else None


def _job(line: int, invocation: int, item: Item, options: Item) -> FioJob:
    params: Params = {
        _ALIASES.get(name, as_text(name)): shortened(as_text(value)) or True
        for name, value in options.items()
        if not _NO_PARAMETER.fullmatch(name[:100])
    }
    params["job"] = shortened(as_text(item.get("jobname")))
    error = as_count(item.get("error"))
    return FioJob(
        line,
        invocation,
        as_text(item.get("groupid")),
        params,
        {name: _figures(as_item(item.get(name))) for name in (*DIRECTIONS, "mixed")},
        failure=f"The job ended with error {error}." if error else None,
        target=" ".join(filter(None, map(as_text, [item.get("hostname"), *map(options.get, _TARGETS)]))) or None,
    )


def _figures(direction: Item) -> dict[str, Figure]:
    kibibytes = as_figure(direction.get("bw"))
    figures = {
        "iops": as_figure(direction.get("iops")),
        "bandwidth": as_figure(direction.get("bw_bytes")) or (scaled(kibibytes, 1024) if kibibytes else None),
    }
    # Before 3.0, latencies are in microseconds, under keys that name no unit.
    suffix, factor = ("_ns", _MICROSECONDS_PER_NANOSECOND) if "lat_ns" in direction else ("", Decimal(1))
    percentiles = as_item(as_item(direction.get(f"clat{suffix}")).get("percentile"))
    latencies = {
        "latency": as_figure(as_item(direction.get(f"lat{suffix}")).get("mean")),
        "latency_p99": as_figure(percentiles.get("99.000000", percentiles.get("99.00"))),
    }
    figures |= {name: scaled(each, factor) for name, each in latencies.items() if each}
    return {name: each for name, each in figures.items() if each}
