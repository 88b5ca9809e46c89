"""Reads the reports of ApacheBench."""

from collections.abc import Iterator
from typing import Optional

from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, shortened
from mitigauge_core.formats.parsing.http_errors import failure_by_errors
from mitigauge_core.formats.parsing.log_blocks import COUNT, NUMBER, Block, LinePatterns, as_cause
from mitigauge_core.formats.parsing.readings import CUT_OFF, Labels, Readings
from mitigauge_core.protocol import Params

_PERCENTILES = ("50", "90", "99")
_PROGRESS_STEPS = 10
_ABORT = r"(?P<abort>(?:apr_\w+(?:\(\))?:|socket:|Test aborted|Server timed out|SSL handshake failed).*)"
_LINES = LinePatterns(
    r"This is ApacheBench, Version (?P<version>\S+)",
    rf"Benchmarking \S+ (?:\[through \S+ )?(?P<started>\(be patient\))(?P<dots>\.*)(?P<done>done)?{_ABORT}?",
    r"\.\.(?P<done>done)",
    rf"Completed (?P<progress>{COUNT}) requests",
    rf"(?P<done>Finished) {COUNT} requests",
    _ABORT,
    r"Server Software: ?(?P<server>.*)",
    r"Server Hostname: (?P<host>\S+)",
    rf"Server Port: (?P<port>{COUNT})",
    r"SSL/TLS Protocol: (?P<tls>\S+)",
    r"Document Path: (?P<path>\S+)",
    rf"Concurrency Level: (?P<concurrency>{COUNT})",
    rf"Complete requests: (?P<responses>{COUNT})",
    rf"Failed requests: (?P<failed>{COUNT})",
    rf"\(Connect: {COUNT}, (?:Receive: {COUNT}, )?Length: (?P<other_length>{COUNT})",
    rf"(?:Write|Broken pipe) errors: (?P<write_errors>{COUNT})",
    rf"Non-2xx responses: (?P<errors>{COUNT})",
    r"(?P<keep_alive>Keep-Alive) requests:",
    r"Total (?P<upload>body sent|POSTed|PUT):",
    rf"Requests per second: (?P<rate>{COUNT}[.,][0-9]{{2}})\b",
    rf"Time per request: (?P<latency>{NUMBER}) \[ms\] \(mean\)",
    rf"Transfer rate: (?P<transfer>{NUMBER}) \[Kbytes/sec\] received",
    *(rf"{each}% (?P<latency_p{each}>{COUNT})$" for each in _PERCENTILES),
    r"(?P<table_end>100%) ",
)
# In the order printed, so one that comes after a later one starts the next run.
_LANDMARKS = ("version", "started", "server", "path", "concurrency", "responses", "rate")


def recognises(excerpt: str) -> bool:
    names = _LINES.names_in(excerpt)
    return "started" in names or {"concurrency", "responses"} <= names or {"responses", "rate"} <= names


def parse(text: str) -> ParsedFile:
    readings = Readings("ab")
    for block in _blocks(text):
        if block.has(_LANDMARKS[1:]):
            run = ParsedResult(block.line, workload="ab", params=_params(block), tool_version=block.get("version"))
            readings.add(block.line, list(_results(run, block)), _failure(block, readings), _labels(block))
    return readings.parsed()


def _blocks(text: str) -> Iterator[Block]:
    block = Block(1)
    for line, fields in _LINES.scan(text):
        landmark = next((index for index, name in enumerate(_LANDMARKS) if name in fields), None)
        if landmark is not None and (block.has(_LANDMARKS[landmark:]) or not block.has(_LANDMARKS)):
            yield block
            block = Block(line)
        block.add(line, fields)
    yield block


def _params(block: Block) -> Params:
    params: Params = {name: shortened(block[name]) for name in ("path", "concurrency", "tls") if name in block}
    return params | {name: True for name in ("keep_alive", "upload") if name in block}


def _labels(block: Block) -> Labels:
    responses = block.count("responses")
    return {
        "target": f"{block['host']}:{block.count('port')}" if "host" in block else None,
        "server": block.get("server"),
        # With a time limit the count is achieved, not chosen, and so is seldom round.
        "requests": str(responses) if responses % 100 == 0 else None,
    }


def _results(run: ParsedResult, block: Block) -> Iterator[ParsedResult]:
    if "rate" in block:
        yield measured(run, "requests", "1/s", Figure.read(block["rate"]))
    percentiles = [f"latency_p{each}" for each in _PERCENTILES if "table_end" in block]
    for metric in ("latency", *percentiles):
        if metric in block:
            yield measured(run, metric, "ms", Figure.read(block[metric]), primary=False)
    if "transfer" in block:
        yield measured(run, "transfer", "B/s", Figure.read(block["transfer"], 1024), primary=False)


def _failure(block: Block, readings: Readings) -> Optional[str]:
    if "rate" not in block:
        return as_cause("ab gave up", block["abort"]) if "abort" in block else CUT_OFF
    if "responses" not in block:
        return None
    responses, other_length = block.count("responses"), block.count("other_length")
    if _was_interrupted(block):
        return f"The run was stopped after {responses:,} requests."
    if other_length:
        readings.caution(
            "varying_length",
            f"ab counted responses as failed because their length varied, first in the run at line {block.line}.",
            "That is harmless for a page that changes; ab -l accepts it.",
        )
    socket_errors = max(block.count("failed") - other_length, block.count("write_errors"))
    return failure_by_errors(readings, block.line, responses, block.count("errors"), socket_errors)


def _was_interrupted(block: Block) -> bool:
    """Says whether the run was stopped early.

    Ctrl-C prints a whole report. Only the progress lines, where they were kept, tell it from a finished run.
    """
    if "done" in block:
        return False
    return block.get("dots") == "..." or block.count("responses") < _PROGRESS_STEPS * block.count("progress")
