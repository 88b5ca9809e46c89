"""Reads spectre-meltdown-checker's output, in any of its forms."""

from __future__ import annotations

from mitigauge_core.protocol import Caution, State
from mitigauge_core.state.files.checker_json import scan_json
from mitigauge_core.state.files.checker_text import scan_lines
from mitigauge_core.state.files.reading import Reading, agreed
from mitigauge_core.state.files.reports import pti_by_report
from mitigauge_core.state.files.verdicts import NAMES, Scan, kernel_report, vulnerabilities_by_verdict

_KIND = "spectre-meltdown-checker"
_ADVICE = "Save `grep . /sys/devices/system/cpu/vulnerabilities/*` beside the results."


def read_checker_text(text: str) -> Reading | None:
    return _read(scan_lines(text))


def read_checker_json(text: str) -> Reading | None:
    return _read(scan_json(text))


def _read(scan: Scan) -> Reading | None:
    if not any(verdict.cve in NAMES for verdict in scan.verdicts):
        return None
    if not scan.is_of_running_system():
        message = "spectre-meltdown-checker did not examine the running system, so its verdicts are not used."
        return Reading(_KIND, State({}), scan.facts, [Caution("checker_offline", message, _ADVICE)])
    found, state_fields = vulnerabilities_by_verdict(scan.verdicts), agreed(scan.state_fields)
    lines = [f"{name}: {value}" for name, value in sorted(state_fields.items())]
    lines += [f"{name}: {each.raw}" for name, each in found.items()]
    raw = "".join(f"{line}\n" for line in (f"## {_KIND}", *lines))
    reports = {name: kernel_report(each) or each for name, each in found.items()}
    cautions = []
    if overruled := [name for name in found if reports[name] != found[name]]:
        message = (
            f"spectre-meltdown-checker and the kernel differ on {', '.join(overruled)}. The checker's word is used."
        )
        cautions.append(Caution("checker_differs", message, _ADVICE))
    return Reading(_KIND, State(found, raw, pti=pti_by_report(reports), **state_fields), scan.facts, cautions)
