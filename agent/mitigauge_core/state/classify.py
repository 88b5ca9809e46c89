"""Turns a line of the kernel's vulnerability report into a status."""

from __future__ import annotations

import re

from mitigauge_core.protocol import Status

# "AVX disabled, no microcode" is a whole mitigation; "safe RET, no microcode" is not.
_HOLE = re.compile(r"vulnerable|but not bhb|ret, no microcode")


def classify(raw: str) -> Status:
    """Gives the text's status. Its first words decide, so this also works for vulnerabilities that are named later."""
    text = raw.strip().lower().removeprefix("kvm: ")
    if text.startswith("not affected"):
        return "not-affected"
    if text.startswith(("vulnerable", "processor vulnerable")):
        return "vulnerable"
    if not text.startswith("mitigation"):
        return "unknown"
    measures = text.removeprefix("mitigation").lstrip(":; ")
    if measures.startswith(("vulnerable", "none")):
        return "vulnerable"
    return "partial" if _HOLE.search(measures) else "mitigated"
