"""Reduces kernel command lines to their mitigation arguments, for all that leaves the service.

The rest of a line may hold passwords, addresses and names. It turns up in states, and in free text such as logs,
problems and a tool's output. There it is known by its form, or by the words of the lines that were observed.
"""

import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from mitigauge_agent.settings.arguments import mitigation_arguments, spell
from mitigauge_agent.state.evidence import EXTRA_MARKER
from mitigauge_agent.state.freebsd import STATE_KNOBS

Document = TypeVar("Document")
LEFT_OUT, NO_ARGUMENTS = "[…]", "no mitigation arguments"
# Messages quote a line in many ways, so quotes end a word, and so does the punctuation of a sentence.
_WORD = re.compile(r"""[^\s`'".,;:)]+(?:[.,;:)]+[^\s`'".,;:)]+)*""")
_ONLY_ON_KERNEL_LINES = re.compile(
    r"(?<![\w.-])(?:BOOT_IMAGE=|(?:net)?root=(?:/dev/|(?:PART)?(?:UUID|LABEL)=|ZFS=|iscsi:|nfs)|rd\.[\w.]+=|ip=[^\s=]*:)"
)
# What the kernel, kexec and the agent put before a line.
_INTRODUCTION = re.compile(
    r"[Kk]ernel command line(?::| parameters) |--command-line=|This boot is not .{1,600}?: it has "
)
# An import's warning quotes two lines, which would read as one.
_TWO_LINES = re.compile(r"(disagree on the command line: |The command line is listed twice, as ).*")
# Alerts and shifts that an earlier release stored name every argument that changed.
_CHANGE = re.compile(r"(kernel arguments (?:gained|lost) )(.+?)(?=; | under |\.?$)")


def public_arguments(cmdline: str) -> str:
    """Keeps FreeBSD's mitigation sysctls too, and the marks that say which arguments came from a host's policy."""
    arguments, also = mitigation_arguments(cmdline), {*STATE_KNOBS, EXTRA_MARKER}
    others = (word for word in cmdline.split() if word.partition("=")[0] in also - arguments.keys())
    return " ".join([spell(arguments), *others]).strip()


class Redaction:
    def __init__(self, cmdlines: Iterable[str], settings: Iterable[str] = ()) -> None:
        """The names of `settings` are shown in any case, so their words are spared."""
        self._lines = {line.strip() for each in cmdlines for line in each.split("\n")} - {""}
        words = {word for line in self._lines for word in _WORD.findall(line)}
        spared = {word for name in settings for word in _WORD.findall(name)}
        self._private = {word for word in words - spared if not public_arguments(word)}
        self._parameters: dict[str, str] = {}

    def text(self, text: str) -> str:
        return "\n".join(map(self._line, text.split("\n")))

    def document(self, document: Document) -> Document:
        """Returns a copy of nested dataclasses, dictionaries and lists, with every text reduced."""
        return cast(Document, self._part(document, ""))

    def parameter(self, value: Document) -> Document | str:
        """Values that differ still differ afterwards, or their cases would be pooled when they are read back."""
        if not isinstance(value, str) or (reduced := self.text(value)) == value:
            return value
        return self._parameters.setdefault(value, f"{reduced} ({len(self._parameters) + 1})")

    def _part(self, part: Any, name: str) -> Any:
        if isinstance(part, str):
            return public_arguments(part) if name == "cmdline" else self.text(part)
        if isinstance(part, dict):
            if name == "params":
                return {key: self.parameter(each) for key, each in part.items()}
            return {key: self._part(each, key) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return part if name == "samples" else [self._part(each, "") for each in part]
        if is_dataclass(part) and not isinstance(part, type):
            own = (each.name for each in fields(part) if each.init)
            return replace(part, **{key: self._part(getattr(part, key), key) for key in own})
        return part

    def _line(self, line: str) -> str:
        if line.strip() in self._lines:
            return public_arguments(line) or NO_ARGUMENTS
        if "=" not in line and not _INTRODUCTION.search(line):
            return line
        line = _CHANGE.sub(_reduced_change, _TWO_LINES.sub(rf"\1{LEFT_OUT}", line))
        # A chart wraps its texts. The places stay the same.
        flat = line.replace("<br>", "    ")
        words = list(_WORD.finditer(flat))
        known = [each for each in words if each[0] in self._private]
        assigned = [each for each in known if "=" in each[0]]
        starts = [introduction.end()] if (introduction := _INTRODUCTION.search(flat)) else []
        if _ONLY_ON_KERNEL_LINES.search(flat) or (assigned and len(known) > 1):
            starts.append(self._start(words))
        if starts:
            # Nothing shows for sure where it ends, so the rest of the line goes with it.
            return line[: min(starts)] + _reduced(flat[min(starts) :])
        return line[: assigned[0].start()] + LEFT_OUT + line[assigned[0].end() :] if assigned else line

    def _start(self, words: list[re.Match[str]]) -> int:
        """Finds the first assignment, and goes back over the known words before it."""
        first = next(place for place, each in enumerate(words) if "=" in each[0])
        while first and (words[first - 1][0] in self._private or public_arguments(words[first - 1][0])):
            first -= 1
        return words[first].start()


def _reduced(text: str) -> str:
    return f"{public_arguments(' '.join(_WORD.findall(text)))} {LEFT_OUT}".strip()


def _reduced_change(found: re.Match[str]) -> str:
    return found[0] if all(map(public_arguments, found[2].split())) else found[1] + _reduced(found[2])
