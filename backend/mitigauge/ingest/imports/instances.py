"""Splits Prometheus's listing of node_exporter's metrics by the instance that each line is of."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from mitigauge_core.formats.base import FormatError
from mitigauge_core.state.files.prometheus import labels_in

_SAMPLE = re.compile(r"^[ \t]*node_\w+_info\{.*", re.MULTILINE)
_INSTANCE = re.compile(r'(?<!\w)instance="(?:[^"\\]|\\.)*"')
# /federate ends a line in milliseconds, and promtool in @[seconds].
_TIME = re.compile(r"\} +\S+ +(?P<milliseconds>[0-9]{13})\s*$|@\[(?P<seconds>[0-9]{10})(?:\.[0-9]+)?\]\s*$")
_QUERY_REPLY = re.compile(r'\s*\{\s*"status"\s*:\s*"success"')


@dataclass(frozen=True)
class Instance:
    text: str
    # The time of its oldest sample, if the listing gives times.
    sampled_at: datetime | None


def split_by_instance(text: str) -> dict[str, Instance]:
    """Gives each instance's lines. It is empty for a plain scrape, and for any other text.

    Among several instances, a line that names none is refused, since any of them may have lost it.
    """
    lines: defaultdict[str, list[str]] = defaultdict(list)
    unowned = []
    for line in _lines_of_reply(text) if _QUERY_REPLY.match(text) else _SAMPLE.findall(text):
        if found := _INSTANCE.search(line):
            lines[labels_in(found[0])["instance"]].append(line)
        else:
            unowned.append(line)
    if unowned and len(lines) > 1:
        raise FormatError(f"lists several instances, but this line names none, and may be cut: {unowned[0]!r:.200}.")
    if unowned:
        return {}
    return {name: Instance("".join(f"{line}\n" for line in own), _oldest(own)) for name, own in lines.items()}


def _lines_of_reply(text: str) -> Iterator[str]:
    """Writes the reply of Prometheus's /api/v1/query as /federate would."""
    try:
        for series in json.loads(text)["data"]["result"]:
            labels = dict(series["metric"])
            name = labels.pop("__name__")
            pairs = ",".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items())
            yield f"{name}{{{pairs}}} 1 {round(float(series['value'][0]) * 1000)}"
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise FormatError("is cut short, or is not Prometheus's reply to a query for whole series.") from None


def _oldest(lines: list[str]) -> datetime | None:
    stamps = filter(None, (_TIME.search(line[-60:]) for line in lines))
    seconds = [int(each["seconds"] or each["milliseconds"][:10]) for each in stamps]
    return datetime.fromtimestamp(min(seconds), UTC) if seconds else None
