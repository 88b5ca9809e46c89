"""What a line of the kernel's vulnerability report means."""

from __future__ import annotations

import re

from mitigauge_core.protocol import Status

# "AVX disabled, no microcode" is a whole mitigation; "safe RET, no microcode" is not.
_HOLE = re.compile(r"vulnerable|but not bhb|ret, no microcode")


def classify(raw: str) -> Status:
    """The head of the text decides, so this holds for vulnerabilities that nobody has named yet."""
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
