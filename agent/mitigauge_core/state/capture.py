"""Reads a state from a capture: the output of FreeBSD's sysctl, or a listing of sysfs among optional `## ` sections."""

from __future__ import annotations

import re

from mitigauge_core.formats.base import FormatError
from mitigauge_core.host.kernel import read_fields
from mitigauge_core.protocol import State, Vulnerability
from mitigauge_core.state.classify import classify
from mitigauge_core.state.controls import FIELDS
from mitigauge_core.state.freebsd import is_freebsd_capture, read_freebsd_state
from mitigauge_core.state.knobs import read_knobs

_STATUS_TEXT = r"(?:kvm: )?(?:not affected|vulnerable|processor vulnerable|mitigation|unknown)\b.*"
_SEPARATOR = r"(?::1:|\s*[:,;=]\s*|\s+)"  # the first is from `grep -n`
# After a full path any text counts. After a bare name only a status does, or every line of prose would.
_LISTED = re.compile(rf"(?:\S*/)?vulnerabilities/+(\w+){_SEPARATOR}(\S.*)", re.IGNORECASE)
_NAMED = re.compile(rf"(?:\./)?([a-z]\w*(?:(?: \w+){{1,3}}?(?=:\s))??){_SEPARATOR}({_STATUS_TEXT})", re.IGNORECASE)
_HEADED = re.compile(r"^==> (\S+) <==\s*\n(?!==>)", re.MULTILINE)
# In a guest, any of these may be "unknown".
_CPUINFO_FIELDS = ("model", "model_name", "microcode", "stepping", "vendor_id")
# A process's status uses the words of a vulnerability's, as in "thread vulnerable".
_PROCESS_FIELDS = tuple(field.lower() for field in FIELDS.values())
_OTHER_SECTIONS = re.compile(rf"^## +(?:/proc/cmdline|{FIELDS['ssbd']}) *\n(?!##).*", re.MULTILINE)


def read_state(text: str) -> State:
    if is_freebsd_capture(text):
        return read_freebsd_state(text)
    sections = _sections(text)
    cpu = read_fields(text)
    flags = cpu["flags"].split() if "flags" in cpu else None  # not lscpu's Flags, which may be wrapped
    vulnerabilities = _vulnerabilities(text)
    return State(
        vulnerabilities=vulnerabilities,
        raw=text,
        kernel=sections.get("uname -r"),
        cmdline=sections.get("/proc/cmdline"),
        microcode=cpu.get("microcode"),
        pti=_pti(flags, vulnerabilities.get("meltdown")),
        pcid=None if flags is None else "pcid" in flags,
        smt={"1": True, "0": False}.get(sections.get("/sys/devices/system/cpu/smt/active", "")),
        knobs={**read_knobs(sections), **_forced_ssbd(sections, vulnerabilities.get("spec_store_bypass"))},
    )


def _sections(text: str) -> dict[str, str]:
    parts = re.split(r"^## +(.*)$", text, flags=re.MULTILINE)
    return {title.strip(): body.strip() for title, body in zip(parts[1::2], parts[2::2]) if body.strip()}


def _vulnerabilities(text: str) -> dict[str, Vulnerability]:
    found: dict[str, Vulnerability] = {}
    for name, raw in _listed_entries(text):
        if found.setdefault(name, Vulnerability(classify(raw), raw)).raw != raw:
            raise FormatError(f"{name} is listed twice, as {found[name].raw!r} and {raw!r}. Give one capture a file.")
    return dict(sorted(found.items()))


def _listed_entries(text: str) -> list[tuple[str, str]]:
    entries = []
    for line in map(str.strip, _HEADED.sub(r"\1:", _OTHER_SECTIONS.sub("", text)).splitlines()):
        if re.fullmatch(_STATUS_TEXT, line, re.IGNORECASE):
            continue  # `cat` prints no names, and "KVM: Vulnerable" is not a vulnerability called kvm
        match = _LISTED.fullmatch(line) or _NAMED.fullmatch(line)
        name = "_".join(match[1].lower().split()) if match else ""
        if match and name not in (*_CPUINFO_FIELDS, *_PROCESS_FIELDS):
            entries.append((name, match[2]))
    return entries


def _forced_ssbd(sections: dict[str, str], store_bypass: Vulnerability | None) -> dict[str, str]:
    """Tells whether SSBD is forced on for all processes, which arm64 shows by calling a process "not vulnerable"."""
    if FIELDS["ssbd"] not in sections or store_bypass is None:
        return {}
    forced = sections[FIELDS["ssbd"]] == "not vulnerable" and store_bypass.status == "mitigated"
    return {"ssbd_forced": "1" if forced else "0"}


def _pti(flags: list[str] | None, meltdown: Vulnerability | None) -> bool | None:
    # Only the flag shows PTI that was forced on where Meltdown says "Not affected".
    if meltdown and "pti" in meltdown.raw.lower().split():
        return True
    if flags is not None:
        return "pti" in flags or "kaiser" in flags
    return False if meltdown and meltdown.status == "vulnerable" else None
