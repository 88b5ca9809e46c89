"""Names a machine's CPU in the words that people group machines by."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from archspec.cpu import TARGETS
from archspec.cpu.schema import TARGETS_JSON

UNKNOWN = "unknown"
_VENDORS = {"GenuineIntel": "Intel", "AuthenticAMD": "AMD"}
_DECORATION = re.compile(r"\((?:R|TM)\)|\b(?:CPU|\d+-Core|Processor)\b|@.*", re.IGNORECASE)


@dataclass(frozen=True)
class Processor:
    vendor: str
    name: str
    # None where the CPU's flags are not known, as in most imports.
    microarchitecture: str | None


def processor_of(facts: Mapping[str, Any]) -> Processor:
    given = facts.get("cpu_vendor") or ""
    vendor = TARGETS_JSON["conversions"]["arm_vendors"].get(given, given)
    target = _target(vendor, facts)
    name = short_name(facts.get("cpu_name") or "")
    vendor = vendor or (target.vendor if target else UNKNOWN)
    return Processor(
        _VENDORS.get(vendor, vendor), name or (target.name if target else UNKNOWN), target.name if target else None
    )


def short_name(cpu_name: str) -> str:
    """Drops the trade marks, core count and clock from a CPU's name, which leaves such as Intel Xeon E5-2620 v4."""
    return " ".join(_DECORATION.sub(" ", cpu_name).split())


def _target(vendor: str, facts: Mapping[str, Any]) -> Any:
    """Finds the newest microarchitecture that the flags allow.

    A guest whose host hides flags therefore looks older than it is.
    """
    named = TARGETS.get((facts.get("cpu_name") or "").lower().replace("-", "_"))
    own = [each for each in TARGETS.values() if each.vendor == vendor]
    by_part = [each for each in own if each.cpu_part and each.cpu_part == facts.get("cpu_model")]
    flags = set(facts.get("cpu_flags") or ())
    # Linux calls SSE3 pni.
    if "pni" in flags:
        flags.add("sse3")
    fitting = [each for each in own if each.features and each.features <= flags]
    return named or max(by_part or fitting, key=lambda each: (len(each.ancestors), len(each.features)), default=None)
