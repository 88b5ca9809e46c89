"""Reads the output of the agent's own C programs: one `sample CASE OPERATIONS NANOSECONDS` line for each sample."""

from __future__ import annotations

import re

_SAMPLE = re.compile(r"^sample (\S+) ([1-9][0-9]*) ([0-9]+)$", re.MULTILINE)


def parse_samples(text: str) -> dict[str, list[float]]:
    """Returns each case's samples, in nanoseconds per operation."""
    samples: dict[str, list[float]] = {}
    for case, operations, nanoseconds in _SAMPLE.findall(text):
        samples.setdefault(case, []).append(int(nanoseconds) / int(operations))
    return samples
