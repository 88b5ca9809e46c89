"""Reads a listing of sysfs, however the shell printed it, and the other sections of the agent's own capture."""

from __future__ import annotations

import re
from dataclasses import replace

from mitigauge_core.state.capture import read_state
from mitigauge_core.state.controls import FIELDS
from mitigauge_core.state.evidence import KALLSYMS
from mitigauge_core.state.files.reading import Reading, agreed, lines_around
from mitigauge_core.state.files.reports import CLUES, KNOWN_NAMES, REPORT, vouched_for, vulnerabilities_in
from mitigauge_core.state.knobs import KNOBS

_CPU = "/sys/devices/system/cpu"
_FOLDER = "vulnerabilities/"
_OTHER_TITLES = (*(knob.path for knob in KNOBS.values() if knob.path), f"{_CPU}/smt/active", FIELDS["ssbd"], KALLSYMS)
# The :1: is from `grep -n`.
_ENTRY = re.compile(r'"?(?P<folder>[^\s"`]*/)?(?P<name>[a-z][a-z0-9_]*)"?(?P<gap>:1:|\s*(?:[:,;=]|[-=]>)\s*|\s+)(\S.*)')
_LONE_NAME = re.compile(r"[-=#*\s]*(?:==> )?(?:\S*/)?([a-z][a-z0-9_]*)(?: <==|:|[-=#*\s]*)")
_LAST_PATH = re.compile(rf"{_FOLDER}+([a-z][a-z0-9_]*)(?: <==|:)?$")
# As in the table that `probe` prints.
_STATUS_COLUMN = re.compile(r"^(?:mitigated|partial|vulnerable|not-affected|unknown)  +")
_ERRORS = ("No such file", "Permission denied")


def read_sysfs(text: str) -> Reading | None:
    lines = [line.strip() for line in lines_around(text, *CLUES)]
    found = vulnerabilities_in(_entries(lines))
    if not found:
        return None
    others = _other_sections(lines)
    sections = {
        f"grep . {_CPU}/{_FOLDER}*": "\n".join(f"{_CPU}/{_FOLDER}{name}:{each.raw}" for name, each in found.items()),
        **{title: others[title] for title in _OTHER_TITLES if title in others},
    }
    state = read_state("".join(f"## {title}\n{body}\n" for title, body in sections.items()))
    return Reading("sysfs", replace(state, vulnerabilities=found))


def _entries(lines: list[str]) -> list[tuple[str, str]]:
    entries: list[tuple[str, str]] = []
    pathless: list[tuple[str, str]] = []
    previous = ""
    # `more` puts rows of colons around a file's name.
    for line in (line for line in lines if line.strip(":")):
        if REPORT.fullmatch(line):
            entries += [(name, line) for name in _announced(previous)]
        elif entry := _ENTRY.fullmatch(line):
            name, raw = entry["name"], _unquoted(_STATUS_COLUMN.sub("", entry[4]))
            if _FOLDER in (entry["folder"] or ""):
                # After a path and a colon any text counts, since a kernel may find new words.
                if REPORT.fullmatch(raw) or (":" in entry["gap"] and not raw.startswith(_ERRORS)):
                    entries.append((name, raw))
            elif REPORT.fullmatch(raw):
                pathless.append((name, raw))
                previous = ""
                continue
        if pathless:
            entries += vouched_for(pathless)
            pathless = []
        previous = line
    return entries + vouched_for(pathless)


def _announced(line: str) -> list[str]:
    """Finds the one file that a heading or a `cat` names, for a report that follows without its name."""
    if line.count(_FOLDER) == 1 and (path := _LAST_PATH.search(line)):
        return [path[1]]
    lone = _LONE_NAME.fullmatch(line.rpartition("cat ")[2]) if len(line) < 200 else None
    return [lone[1]] if lone and (lone[1] in KNOWN_NAMES or line.startswith("==> ")) else []


def _unquoted(value: str) -> str:
    quoted = re.fullmatch(r'"([^"]+)",?', value)
    return quoted[1].strip() if quoted and REPORT.fullmatch(quoted[1].strip()) else value


def _other_sections(lines: list[str]) -> dict[str, str]:
    pairs = []
    for line, following in zip(lines, [*lines[1:], ""]):
        path, _, value = line.partition(":")
        last_word = line.rpartition(" ")[2]
        if path in _OTHER_TITLES and path.startswith("/"):
            pairs.append((path, value.strip()))
        elif last_word in _OTHER_TITLES and line.endswith((f"## {last_word}", f"cat {last_word}")):
            pairs.append((last_word, following))
    return agreed(pair for pair in pairs if re.fullmatch(r"\w+(?: \w+){0,2}(?: \(read-only\))?", pair[1]))
