"""Reads a line from `uname -a`, and the kernel's command line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mitigauge_core.protocol import State
from mitigauge_core.state.files.reading import Reading, agreed, given, lines_around

_RELEASE = r"[0-9]+\.[0-9][\w.+~-]*"
_UNAME = re.compile(rf"(Linux|FreeBSD) (\S+) ({_RELEASE}) (?:#[0-9]|FreeBSD [0-9]).*")
_ARCHITECTURE = re.compile(r"x86_64|amd64|i[3-6]86|aarch64|arm64|armv\w+|ppc\w*|powerpc\w*|s390x?|riscv64|loongarch64")
_ROOT = re.compile(r"(?:^| )root=(?:/dev/|(?:PART)?(?:UUID|LABEL)=|ZFS=)")
_ARGUMENTS = re.compile(r"(?:BOOT_IMAGE=|[a-z][\w.-]*=|r[ow] |quiet )[^`$]*")
_BOOT_MESSAGE = re.compile(r"(?:\[ *[0-9.]+\] )?Kernel command line: (\S.*)")


def architecture_in(uname: str) -> str | None:
    return next((word for word in reversed(uname.split()) if _ARCHITECTURE.fullmatch(word)), None)


def read_uname(text: str) -> Reading | None:
    lines = [line.strip() for line in lines_around(text, "Linux ", "FreeBSD ", "uname -r")]
    unames = [found for found in map(_UNAME.fullmatch, lines) if found]
    releases = [line for line in _answers(lines, "uname -r") if re.fullmatch(_RELEASE, line)]
    kernel = agreed(("The kernel", each) for each in (*releases, *(uname[3] for uname in unames))).get("The kernel")
    if kernel is None:
        return None
    facts = {}
    if unames:
        # Two names are a client's and a server's, and nothing says which was measured.
        hostname = unames[0][2] if len({uname[2] for uname in unames}) == 1 else None
        facts = given(hostname=hostname, system=unames[0][1], architecture=architecture_in(unames[0][0]))
    return Reading("uname", State({}, raw=f"## uname -r\n{kernel}\n", kernel=kernel), facts)


def read_cmdline(text: str) -> Reading | None:
    lines = [line.strip() for line in lines_around(text, "BOOT_IMAGE=", "root=", "/proc/cmdline", "command line: ")]
    found = [
        *(line for line in _answers(lines, "## /proc/cmdline") if not line.startswith("## ")),
        *(line for line in _answers(lines, "cat /proc/cmdline") if _ARGUMENTS.fullmatch(line)),
        *(line for line in lines if _is_cmdline(line)),
        *(message[1] for message in map(_BOOT_MESSAGE.fullmatch, lines) if message),
    ]
    cmdline = agreed(("The command line", each) for each in found).get("The command line")
    return Reading("cmdline", State({}, raw=f"## /proc/cmdline\n{cmdline}\n", cmdline=cmdline)) if cmdline else None


def _is_cmdline(line: str) -> bool:
    return bool(" " in line and _ARGUMENTS.fullmatch(line) and (line.startswith("BOOT_IMAGE=") or _ROOT.search(line)))


def _answers(lines: list[str], command: str) -> Iterator[str]:
    """Yields the line below each line that ends in the command."""
    return (following for line, following in zip(lines, lines[1:]) if following and line.endswith(command))
