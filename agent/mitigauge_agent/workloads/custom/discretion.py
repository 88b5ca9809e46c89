"""Keeps the values of the owner's rows on the machine, though PostgreSQL quotes them in its messages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mitigauge_agent.workloads.bench import Bench
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.base import FormatError

_WITHHELD = "[withheld]"
_MESSAGE = re.compile(r"\b(?:ERROR|FATAL|WARNING|NOTICE|INFO): ")
_DETAIL = re.compile(r"\b(?:DETAIL|CONTEXT|HINT|QUERY|STATEMENT):|^Command was:")
# Quotes hold a value, unless the word before them says that they hold a name.
_NAME = re.compile(r'\b(?:relation|table|column|constraint|index|role|schema|database|extension|near) "[^"]*"')
_VALUE = re.compile(r"""["']|: (?! )(?=.)|\d""")
# How the tools and the server's log begin a line of their own, which ends a value of several lines.
_OWN_LINE = re.compile(r"pgbench\b|pg_restore:|psql:|transaction type:|Time: |== |\d{4}-\d\d-\d\d \S+ \S+ \[\d+\] ")


def without_values(output: str) -> str:
    """Cuts each of PostgreSQL's messages where it begins to quote a value."""
    kept, is_withholding = [], False
    for line in output.split("\n"):
        message, detail = _MESSAGE.search(line), _DETAIL.search(line)
        if is_withholding and not _OWN_LINE.match(line) and not (message and message.start() == 0):
            continue
        cut = _start_of_value(line, message.end()) if message else None
        if detail and (cut is None or detail.end() < cut):
            cut = detail.end()
        is_withholding = cut is not None
        kept.append(line if cut is None else f"{line[:cut].rstrip()} {_WITHHELD}")
    return "\n".join(kept)


def _start_of_value(line: str, start: int) -> int | None:
    value = _VALUE.search(_NAME.sub(lambda name: "_" * len(name[0]), line), start)
    return value.start() if value else None


class _DiscreetBench(Bench):
    def __init__(self, bench: Bench) -> None:
        self.__dict__ = bench.__dict__  # the same bench, with the same transcript

    def keep(self, output: str) -> None:
        super().keep(without_values(output))


@contextmanager
def discreetly(bench: Bench) -> Iterator[Bench]:
    """Yields a bench that withholds row values from the output that it keeps. Errors lose their values too."""
    try:
        yield _DiscreetBench(bench)
    except (WorkloadError, FormatError) as fault:
        fault.args = (without_values(str(fault)),)
        raise
