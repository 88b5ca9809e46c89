"""Reads /proc/cpuinfo. It gives no status, since its `bugs` are what the CPU has and not what the kernel does."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mitigauge_core.protocol import State
from mitigauge_core.state.files.flags import has_flag, pti_by_flags
from mitigauge_core.state.files.reading import Reading, agreed, count, given, lines_around

_TITLE = "## /proc/cpuinfo (first processor)"
_FIELD = re.compile(r"([A-Za-z][\w ]{0,24})\t*:(.*)")
_OPENERS = ("processor", "vendor_id", "model name", "flags", "CPU implementer")
_X86_FIELDS = ("vendor_id", "cpu family", "model", "model name", "stepping", "microcode", "flags", "bugs")
_OTHER_FIELDS = ("Features", "CPU implementer", "CPU architecture", "CPU part", "CPU revision", "cpu", "revision")


def read_cpuinfo(text: str) -> Reading | None:
    lines = lines_around(text, "vendor_id", "model name", "CPU implementer", "POWER", ": fpu ")
    processors = [fields for fields in _blocks(lines) if _is_processor(fields)]
    if not processors:
        return None
    # The cores of one machine may differ, but two listings of one core may not.
    first = [fields for fields in processors if fields.get("processor") == processors[0].get("processor")]
    first = first if "processor" in processors[0] else first[:1]
    cpu = agreed((name, each[name]) for name in (*_X86_FIELDS, *_OTHER_FIELDS) for each in first if name in each)
    flags = cpu.get("flags", "").split()
    siblings, cores = count(first[0].get("siblings")), count(first[0].get("cpu cores"))
    state = State(
        vulnerabilities={},
        raw="".join(f"{line}\n" for line in (_TITLE, *(f"{name}: {value}" for name, value in cpu.items()))),
        microcode=cpu.get("microcode") or None,
        pti=pti_by_flags(flags, kernel_is_recent="bugs" in cpu),
        pcid=has_flag(flags, "pcid"),
        smt=siblings > cores if siblings and cores else None,
    )
    numbers = {fields["processor"] for fields in processors if "processor" in fields}
    is_whole = "0" in numbers and len(numbers) >= (siblings or 1) and _TITLE not in text
    facts = given(
        cpus=len(numbers) if is_whole else None,
        cpu_vendor=cpu.get("vendor_id", cpu.get("CPU implementer")),
        cpu_name=cpu.get("model name", cpu.get("cpu")),
        cpu_family=cpu.get("cpu family", cpu.get("CPU architecture")),
        cpu_model=cpu.get("model", cpu.get("CPU part")),
        cpu_stepping=cpu.get("stepping", cpu.get("CPU revision")),
        cpu_flags=flags or cpu.get("Features", "").split(),
        guest=has_flag(flags, "hypervisor"),
    )
    return Reading("cpuinfo", state, facts)


def _blocks(lines: list[str]) -> Iterator[dict[str, str]]:
    block: dict[str, str] = {}
    for line in filter(None, map(str.strip, lines)):
        field = _FIELD.match(line)
        name = field[1].rstrip() if field else ""
        if block and (not field or name == "processor" or name in block):
            yield block
            block = {}
        if field and (block or name in _OPENERS):
            block[name] = field[2].strip()
    yield block


def _is_processor(fields: dict[str, str]) -> bool:
    """Says whether a block of fields describes a processor. A lone "model name" counts only if it names a CPU."""
    return (
        ("vendor_id" in fields and len(fields) > 1)
        or fields.get("CPU implementer", "").startswith("0x")
        or fields.get("flags", "").startswith("fpu ")
        or fields.get("cpu", "").startswith("POWER")
        or bool(re.search(r"Intel|AMD|ARMv|\bCPU\b|Processor", fields.get("model name", "")))
    )
