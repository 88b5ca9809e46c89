"""Reads the reports of redis-benchmark and valkey-benchmark: full, quiet or CSV."""

from collections.abc import Iterator
from typing import Optional

from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, shortened
from mitigauge_core.formats.parsing.log_blocks import (
    COUNT,
    NUMBER,
    Block,
    LinePatterns,
    as_cause,
    is_script_or_document,
)
from mitigauge_core.formats.parsing.readings import CUT_OFF, Readings
from mitigauge_core.formats.parsing.tool_tables import SEPARATORS, CellFigures, cells_of, separator_of
from mitigauge_core.formats.tools.redis_benchmark_options import COMMAND, CommandLines
from mitigauge_core.formats.tools.redis_benchmark_rows import BUILT_IN_TEST, HEADER, rows
from mitigauge_core.protocol import Params

_RATE = rf"(?P<rate>{COUNT}\.[0-9]{{2}}|inf|-?nan) requests per second"
_LINES = LinePatterns(
    r"====== (?P<title>.+) ======$",
    rf"(?P<requests>{COUNT}) requests completed in ",
    rf"(?P<clients>{COUNT}) parallel clients",
    rf"(?P<payload>{COUNT}) bytes payload",
    r"keep alive: (?P<keep_alive>[01])",
    r'host configuration "appendonly": (?P<appendonly>\w+)',
    rf"cluster mode: yes \((?P<cluster_nodes>{COUNT}) ",
    rf"threads: (?P<threads>{COUNT})$",
    rf"(?:throughput summary: )?{_RATE}",
    r"(?P<latency_header>avg min p50 p95 p99 max)$",
    rf"(?P<latency>{NUMBER}) {NUMBER} (?P<latency_p50>{NUMBER}) (?P<latency_p95>{NUMBER}) (?P<latency_p99>{NUMBER}) \d",
    r"(?P<error>Error from server[: ].*|Could not connect to (?:Redis|Valkey|server) at .*"
    r"|Error: (?:Connection reset by peer|Server closed the connection)|All clients disconnected.*)",
    rf"(?P<quiet>.+?): {_RATE}(?:, p50=(?P<latency_p50>{NUMBER}) msec)?",
    r"(?P<progress>.+?): rps=\S+ \(overall: ",
    rf"(?P<progress>{BUILT_IN_TEST.pattern}): {COUNT}\.[0-9]{{2}}$",
)
_PARAMETERS = ("clients", "payload", "keep_alive", "appendonly", "cluster_nodes", "threads")
_LATENCY_COLUMNS = {
    "latency": "avg_latency_ms",
    **{f"latency_{each}": f"{each}_latency_ms" for each in ("p50", "p95", "p99")},
}
_FIRST_LINES = 200


def recognises(excerpt: str) -> bool:
    if is_script_or_document(excerpt):
        return False
    if any(mark in excerpt for mark in ("requests", "rps=", "Error from server", "Could not connect")):
        names = _LINES.names_in(excerpt)
        if names & {"quiet", "progress"} or {"requests", "clients"} <= names:
            return True
        # Other Redis clients word these errors alike.
        if "error" in names and ("server CONFIG" in excerpt or excerpt.startswith("Error from server: ERR")):
            return True
    return separator_of(excerpt, (*HEADER, "avg_latency_ms")) is not None or _starts_with_bare_rows(excerpt)


def parse(text: str) -> ParsedFile:
    readings = Readings("redis-benchmark")
    commands = CommandLines(text)
    for block in _blocks(text):
        test = block.get("title") or block.get("quiet") or block.get("progress") or ""
        printed: Params = {name: block[name] for name in _PARAMETERS if name in block}
        run = _run(block.line, test, commands.params_at(block.line) | printed)
        # Pipelines and threads complete a few more requests than were asked for.
        requests = f"{float(format(block.count('requests'), '.2g')):.0f}" if "requests" in block else None
        readings.add(block.line, list(_results(run, block)), _failure(block), {"requests": requests})
    _add_rows(readings, text, commands)
    return readings.parsed()


def _starts_with_bare_rows(excerpt: str) -> bool:
    """Says whether the text starts with the tool's CSV rows, without a header.

    Only its own test names, or its command line, tell such rows from other CSV.
    """
    lines = excerpt.split("\n", _FIRST_LINES)[:_FIRST_LINES]
    has_command = any(COMMAND.search(line[:1000]) for line in lines)
    for separator in SEPARATORS:
        table = (cells_of(line, separator) for line in lines if separator in line)
        figures = [cells for cells in table if len(cells) in (2, 8) and cells[1][:1].isdigit()]
        built_in = [cells for cells in figures if BUILT_IN_TEST.fullmatch(cells[0])]
        if 2 * len(built_in) > len(figures):
            return True
        if has_command and figures and any(line.startswith('"') for line in lines):
            return True
    return False


def _blocks(text: str) -> Iterator[Block]:
    block: Optional[Block] = None
    for line, fields in _LINES.scan(text):
        test = fields.get("title") or fields.get("quiet") or fields.get("progress")
        if test or "error" in fields:
            # A progress line stays only where nothing overwrote it, as in a log that turned returns into lines.
            continues = block and block.fields.keys() == {"progress"} and test in (None, block["progress"])
            if block and not continues and not _is_heading(block):
                yield block
            block = Block(line)
        elif block is None or ("requests" in fields and block.has(["requests", "rate"])):
            if "requests" not in fields:
                continue
            if block:
                yield block
            block = Block(line)
        elif "latency" in fields and "latency_header" not in block:
            continue
        block.add(line, fields)
    if block and not _is_heading(block):
        yield block


def _is_heading(block: Block) -> bool:
    """Says whether the block is only a script's own heading, written the way the tool writes a test's title."""
    return block.fields.keys() == {"title"} and not BUILT_IN_TEST.fullmatch(block["title"])


def _run(line: int, test: str, params: Params) -> ParsedResult:
    return ParsedResult(line, workload="redis", params={**params, "test": shortened(test)} if test else params)


def _results(run: ParsedResult, block: Block) -> Iterator[ParsedResult]:
    if block.fields.get("rate", "")[:1].isdigit():
        yield measured(run, "requests", "1/s", Figure.read(block["rate"]))
    for metric in _LATENCY_COLUMNS:
        if metric in block:
            yield measured(run, metric, "ms", Figure.read(block[metric]), primary=False)


def _failure(block: Block) -> Optional[str]:
    if "error" in block:
        return as_cause("redis-benchmark gave up", block["error"])
    return None if "rate" in block else CUT_OFF


def _add_rows(readings: Readings, text: str, commands: CommandLines) -> None:
    found = list(rows(text))
    cells = (cell for row in found for name, cell in row.cells.items() if name != "test")
    numbers = CellFigures(cells, found[0].separator if found else ",")
    for row in found:
        run = _run(row.line, row.cells.get("test", ""), commands.params_at(row.line))
        results = [
            measured(run, metric, "1/s" if column == "rps" else "ms", figure, primary=column == "rps")
            for metric, column in {"requests": "rps", **_LATENCY_COLUMNS}.items()
            if (figure := numbers.read(row.line, row.cells.get(column, "")))
        ]
        readings.add(row.line, results, None if row.cells else CUT_OFF)
