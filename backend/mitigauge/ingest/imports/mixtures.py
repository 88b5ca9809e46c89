"""Reads a log that may hold several tools' reports, or runs that its reports do not tell apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mitigauge.ingest.readers.registry import FORMATS
from mitigauge_core.formats.parsed import ParsedFile
from mitigauge_core.formats.parsing.log_blocks import PROMPT, tidy_lines
from mitigauge_core.formats.registry import Format
from mitigauge_core.protocol import Caution

_TOOLS = ("pgbench", "sysbench", "wrk", "ab", "hackbench")
_COMMAND = re.compile(rf"{PROMPT} (?:sudo )?\S*?\b(?P<command>(?:{'|'.join(_TOOLS)}) .+)")
_MEASURES_NOTHING = re.compile(r" (?:prepare|cleanup|help|-i|--initialize|--version|--help)(?: |$)")


def read_log(found: Format, text: str, excerpt: str) -> ParsedFile:
    """Reads every benchmark's report in a log.

    A timer is read only if there is no such report, since around a benchmark it only repeats that one's duration.
    """
    others = [each for each in FORMATS if each.in_logs and each is not found and each.recognises(excerpt)]
    parts = [found.parse(text), *(each.parse(text) for each in others if each.in_logs == "report")]
    parsed = replace(
        parts[0],
        results=[result for each in parts for result in each.results],
        failed_runs=[run for each in parts for run in each.failed_runs],
    )
    own = [caution for each in parts for caution in each.cautions]
    return replace(parsed, cautions=[*own, *_unread_timers(found, others), *_merged_commands(parsed, text)])


def _unread_timers(found: Format, others: Sequence[Format]) -> Iterator[Caution]:
    if found.in_logs == "timer" and others:
        message = f"It is read as {found.name}, and its {' and '.join(each.name for each in others)} lines are not."
        yield Caution("other_output", message, "To have both, split the file.")


def _merged_commands(parsed: ParsedFile, text: str) -> Iterator[Caution]:
    named = [tool for tool in _TOOLS if tool in text]
    lines = text.split("\n")
    candidates = "\n".join(line for tool in named for line in lines if tool in line)  # the pattern is slow
    typed = (match["command"] for _, line in tidy_lines(candidates) if (match := _COMMAND.match(line)))
    commands = list(dict.fromkeys(each for each in typed if not _MEASURES_NOTHING.search(each)))
    cases = {(each.workload, repr(each.params)) for each in parsed.results}
    if len(commands) > len(cases) + len(parsed.failed_runs):
        yield Caution(
            "differing_commands",
            f"It shows {len(commands)} different commands, but some of their reports look alike, and are pooled.",
            "If those measured different things, split the file.",
        )
