"""Picks the platform whose settings and rules apply to a machine."""

from __future__ import annotations

from mitigauge_core.protocol import Facts
from mitigauge_core.settings.allowed import platform_of
from mitigauge_core.settings.arm64 import ARM64
from mitigauge_core.settings.freebsd import FREEBSD
from mitigauge_core.settings.other_architectures import POWER, S390, UNKNOWN
from mitigauge_core.settings.rules import Platform
from mitigauge_core.settings.x86 import X86

_PLATFORMS = {"x86": X86, "arm64": ARM64, "POWER": POWER, "s390": S390, "FreeBSD": FREEBSD}


def tables_for(facts: Facts) -> Platform:
    return _PLATFORMS.get(platform_of(facts), UNKNOWN)
