"""Reads the reports of wrk and wrk2."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Optional

from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, measured, shortened
from mitigauge_core.formats.parsing.http_errors import failure_by_errors
from mitigauge_core.formats.parsing.log_blocks import COUNT, NUMBER, Block, LinePatterns, as_cause
from mitigauge_core.formats.parsing.readings import CUT_OFF, Readings
from mitigauge_core.protocol import Params

_MILLISECONDS = {"us": Decimal("0.001"), "ms": Decimal(1), "s": Decimal(1000), "m": Decimal(60_000)}
_MILLISECONDS["h"] = 60 * _MILLISECONDS["m"]
_BYTES = {prefix: 1024**power for power, prefix in enumerate(["", "K", "M", "G", "T"])}
_URL = re.compile(r"(?P<scheme>\w+://)?(?P<host>[^/?]*)(?P<path>.*)")
_PERCENTILES = ("50", "90", "99")


def _time(name: str) -> str:
    return rf"(?P<{name}>{NUMBER}) ?(?P<{name}_unit>us|ms|s|m|h)\b"


_LINES = LinePatterns(
    rf"Running {_time('duration')} test @ (?P<url>\S+)",
    rf"(?P<threads>{COUNT}) threads and (?P<connections>{COUNT}) connections",
    r"(?P<fixed_rate>Thread calibration: mean lat|Latency Distribution \(HdrHistogram)",
    rf"Latency {_time('latency')}",
    *(rf"{each}(?:\.000)?% {_time(f'latency_p{each}')}$" for each in _PERCENTILES),
    rf"(?P<responses>{COUNT}) requests in {_time('elapsed')}",
    rf"Socket errors: connect (?P<connect>{COUNT}), read (?P<read>{COUNT}), write (?P<write>{COUNT}), "
    rf"timeout (?P<timeout>{COUNT})",
    rf"Non-2xx or 3xx responses: (?P<errors>{COUNT})",
    rf"Requests/sec: ?(?P<rate>{COUNT}[.,][0-9]{{2}})\b",
    rf"Transfer/sec: ?(?P<transfer>{NUMBER})(?P<transfer_prefix>[KMGT]?)B",
    r"(?P<refusal>unable to (?:connect to \S+:\w+ |resolve \S+:\w+ |create thread \d+)[^%]*)$",
    r"wrk (?P<version>\S+) \[(?:epoll|kqueue|evport|select)\]",
)


def recognises(excerpt: str) -> bool:
    names = _LINES.names_in(excerpt)
    return "url" in names or {"responses", "rate"} <= names or ("refusal" in names and excerpt.count("\n") < 5)


def parse(text: str) -> ParsedFile:
    readings = Readings("wrk")
    blocks = list(_blocks(text))
    version = next((block["version"] for block in blocks if "version" in block), None)
    fixed_rate = any("fixed_rate" in block for block in blocks)
    for block in blocks:
        if "refusal" in block:
            readings.fail(block.line, as_cause("wrk did not start", block["refusal"]))
        elif block.has(["url", "responses", "rate"]):
            url = _URL.fullmatch(block.get("url") or "")
            workload = "wrk2" if "fixed_rate" in block else "wrk"
            run = ParsedResult(block.line, workload=workload, params=_params(block, url), tool_version=version)
            # The credentials that a URL may carry are no part of its name.
            target = url["host"].rpartition("@")[2] if url else None
            readings.add(block.line, list(_results(run, block)), _failure(block, readings), {"target": target})
    if fixed_rate:
        readings.caution(
            "fixed_rate",
            "wrk2 sends requests at a rate that it does not print, so equal rates do not show equal speed.",
            "Judge by the latency, and check that both settings used the same --rate.",
        )
    return readings.parsed()


def _blocks(text: str) -> Iterator[Block]:
    block = Block(1)
    for line, fields in _LINES.scan(text):
        repeats = block.has(fields.keys() & {"threads", "latency", "responses", "rate"})
        follows_report = "rate" in block and fields.keys() & {"threads", "latency", "responses"}
        if "url" in fields or "refusal" in fields or "refusal" in block or repeats or follows_report:
            yield block
            block = Block(line)
        block.add(line, fields)
    yield block


def _params(block: Block, url: Optional["re.Match[str]"]) -> Params:
    params: Params = {name: block.count(name) for name in ("threads", "connections") if name in block}
    if url and "url" in block:
        params["duration"] = float(_milliseconds(block, "duration").value / 1000)
        params["path"] = shortened(url["path"] or "/")
        if url["scheme"] == "https://":
            params["tls"] = True
    return params


def _results(run: ParsedResult, block: Block) -> Iterator[ParsedResult]:
    if "rate" in block:
        yield measured(run, "requests", "1/s", Figure.read(block["rate"]))
    for metric in ("latency", *(f"latency_p{each}" for each in _PERCENTILES)):
        if metric in block:
            primary = metric == "latency" and "fixed_rate" in block
            yield measured(run, metric, "ms", _milliseconds(block, metric), primary)
    if "transfer" in block:
        yield measured(run, "transfer", "B/s", Figure.read(block["transfer"], _BYTES[block["transfer_prefix"]]), False)


def _failure(block: Block, readings: Readings) -> Optional[str]:
    if "rate" not in block:
        return CUT_OFF
    if "responses" not in block:
        return None
    if "duration" in block and _milliseconds(block, "elapsed").value < _shortest_full_run(block):
        elapsed, planned = (block[name] + block[f"{name}_unit"] for name in ("elapsed", "duration"))
        return f"The run was stopped after {elapsed} of {planned}."
    socket_errors = sum(block.count(name) for name in ("connect", "read", "write", "timeout"))
    return failure_by_errors(readings, block.line, block.count("responses"), block.count("errors"), socket_errors)


def _shortest_full_run(block: Block) -> Decimal:
    """Gives the fewest milliseconds that a whole run can have taken.

    wrk rounds the duration that it announces, so 90 s is shown as 2m.
    """
    planned = _milliseconds(block, "duration").value
    unit = block["duration_unit"]
    return (planned - _MILLISECONDS[unit] / 2 if unit in ("m", "h") else planned) * Decimal("0.95")


def _milliseconds(block: Block, name: str) -> Figure:
    return Figure.read(block[name], _MILLISECONDS[block[f"{name}_unit"]])
