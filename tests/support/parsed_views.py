"""Saved output of real tools, and short views of what a parser makes of it."""

from pathlib import Path

from mitigauge_core.formats.parsed import ParsedFile
from mitigauge_core.formats.parsing.terminal import as_shown

OUTPUTS = Path(__file__).parents[1] / "formats" / "outputs"


def output(name: str) -> str:
    return as_shown((OUTPUTS / name).read_text())


def samples(parsed: ParsedFile, metric: str) -> list[list[float]]:
    return [result.samples for result in parsed.results if result.metric == metric]


def primaries(parsed: ParsedFile) -> list[tuple]:
    return [(each.workload, each.metric, each.unit, each.samples) for each in parsed.results if each.primary]


def cases(parsed: ParsedFile) -> list[tuple]:
    return [(each.params, each.samples) for each in parsed.results if each.primary]


def causes(parsed: ParsedFile) -> list[str]:
    return [f"{failed.line}: {failed.cause}" for failed in parsed.failed_runs]
