"""Reduces kernel command lines to their mitigation arguments, for all that leaves the service.

The rest of a line may hold passwords, addresses and names. It turns up in states, and in free text such as logs,
problems and a tool's output. There it is known by its form, or by the words of the lines that were observed.
"""

import hmac
import re
import secrets
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from itertools import groupby
from typing import Any, TypeVar, cast

from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.state.evidence import EXTRA_MARKER
from mitigauge_core.state.freebsd import STATE_KNOBS

Document = TypeVar("Document")
LEFT_OUT, NO_ARGUMENTS = "[…]", "no mitigation arguments"
# Messages quote a line in many ways, so quotes end a word, and so does the punctuation of a sentence.
_WORD = re.compile(r"""[^\s`'".,;:)]+(?:[.,;:)]+[^\s`'".,;:)]+)*""")
_ONLY_ON_KERNEL_LINES = re.compile(
    r"(?<![\w.-])(?:BOOT_IMAGE=|(?:net)?root=(?:/dev/|(?:PART)?(?:UUID|LABEL)=|ZFS=|iscsi:|nfs)|rd\.[\w.]+="
    r"|ip=(?:(?:(?:\[[\w:.%]*\]|[^\s=:\[])*:){2}|[\w.-]+:(?:dhcp|auto6)))"
)
# What the kernel, kexec and the agent put before a line.
_INTRODUCTION = re.compile(
    r"[Kk]ernel command line: |Unknown kernel command line parameters "
    r"|[Kk]ernel command line parameters (?=(?:(?!\. ).){0,600}=)|--command-line=|This boot is not .{1,600}?: it has "
)
# An import's warning quotes two lines, which would read as one.
_TWO_LINES = re.compile(r"(disagree on the command line: |The command line is listed twice, as ).*")
# Alerts and shifts that an earlier release stored name every argument that changed. An argument may end with a
# semicolon, so one ends the list only where another change follows.
_CHANGE = re.compile(
    r"(kernel arguments (?:gained|lost) )(.+?)"
    r"(?=; (?:[^;=]{0,300}(?:kernel arguments | now | no longer )|[^;]{1,300} → )| under |\.?$)"
)
# Whatever the patterns above match holds one of these.
_SIGNS = ("BOOT_IMAGE=", "root=", "rd.", "ip=", "command line", "command-line=", "This boot is", "kernel arguments")
_ON_MOST_LINES = ("ro", "rw", "quiet", "splash")
_KEY_OF_THIS_PROCESS = secrets.token_hex()


def public_arguments(cmdline: str) -> str:
    """Reduces a command line to its mitigation arguments.

    It keeps FreeBSD's mitigation sysctls too, and the marks that say which arguments came from a host's policy.
    """
    arguments, also = mitigation_arguments(cmdline), {*STATE_KNOBS, EXTRA_MARKER}
    others = (word for word in cmdline.split() if word.partition("=")[0] in also - arguments.keys())
    return " ".join([spell(arguments), *others]).strip()


class Redaction:
    def __init__(self, cmdlines: Iterable[str], settings: Iterable[str] = (), key: str | None = None) -> None:
        """Prepares to reduce these observed `cmdlines`, and any other text that has the form of one.

        The names of `settings` are shown in any case, so their words are spared. `key` is the secret of the digests.
        """
        self._settings, self._key = set(settings), (key or _KEY_OF_THIS_PROCESS).encode()
        self._lines = {line.strip() for each in cmdlines for line in each.split("\n")} - {""}
        words = {word for line in self._lines for word in _WORD.findall(line)}
        spared = {word for name in self._settings for word in _WORD.findall(name)}
        self._private = {word for word in words - spared if not public_arguments(word)}
        self._signs = (*_SIGNS, *self._lines, *(word for word in self._private if "=" in word))

    def text(self, text: str) -> str:
        signs = [each for each in self._signs if each in text]
        if not signs or text in self._settings:
            return text
        lines, may_go_on = [], False
        for line in text.split("\n"):
            if may_go_on and _looks_like_arguments(line):
                lines.append(_reduced(line))
            else:
                lines.append(self._line(line) if any(map(line.__contains__, signs)) else line)
                may_go_on = lines[-1] != line and (line.strip() in self._lines or lines[-1].endswith(LEFT_OUT))
        return "\n".join(lines)

    def document(self, document: Document) -> Document:
        """Returns a copy of nested dataclasses, dictionaries and lists, with every text reduced."""
        return cast(Document, self._part(document, ""))

    def parameter(self, value: Document) -> Document | str:
        """Reduces a parameter's value, and adds a digest if that changed it.

        Values that differ must still differ in an export, or their cases would be pooled when it is read back. The
        digest has a key, so that the value cannot be guessed against it.
        """
        if not isinstance(value, str) or (reduced := self.text(value)) == value:
            return value
        digest = hmac.digest(self._key, f"parameter {value}".encode(), "sha256")
        return f"{reduced} ({digest.hex()[:12]})"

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
        line = _CHANGE.sub(_reduced_change, _TWO_LINES.sub(rf"\1{LEFT_OUT}", line))
        # A chart wraps its texts with <br>. Four spaces in its place keep every position the same.
        flat = line.replace("<br>", "    ")
        words = list(_WORD.finditer(flat))
        assigned = [each for each in words if each[0] in self._private and "=" in each[0]]
        starts = [introduction.end()] if (introduction := _INTRODUCTION.search(flat)) else []
        if self._has_the_form(line) or (assigned and self._has_known_neighbours(flat)):
            starts.append(self._start(words))
        if starts:
            # Nothing shows for sure where it ends, so the rest of the line goes with it.
            return line[: min(starts)] + _reduced(flat[min(starts) :])
        for each in reversed(assigned):
            line = line[: each.start()] + LEFT_OUT + line[each.end() :]
        return line

    def _has_the_form(self, line: str) -> bool:
        """Says whether the line holds an argument that only kernel lines have.

        A setting may be named after such an argument, so its name counts only among arguments that are not shown.
        """
        marked = (word for word in line.replace("<br>", " ").split() if _ONLY_ON_KERNEL_LINES.search(word))
        if not all(self._is_shown(word) for each in marked for word in _WORD.findall(each) if "=" in word):
            return True
        return any(
            any(map(_ONLY_ON_KERNEL_LINES.search, row)) and not all(self._is_shown(word) for word in row if "=" in word)
            for phrase in re.split(r"[,:] | \(|<br>", line)
            for row in self._rows_of_arguments(phrase)
        )

    def _has_known_neighbours(self, text: str) -> bool:
        return any(sum(word in self._private for word in row) > 1 for row in self._rows_of_arguments(text))

    def _rows_of_arguments(self, text: str) -> list[list[str]]:
        """Finds the words that may be arguments, and groups those with no other word between them."""

        def may_be_one(word: str) -> bool:
            return "=" in word or word in self._private or word in _ON_MOST_LINES or self._is_shown(word, whole=True)

        return [list(row) for are, row in groupby(_WORD.findall(text), may_be_one) if are]

    def _is_shown(self, word: str, whole: bool = False) -> bool:
        """Says whether a word is a mitigation argument, or part of a setting's name, of which a chart may show only a
        piece.
        """
        named = (word in name.split() if whole else word.strip("(…") in name for name in self._settings)
        return any(named) or bool(public_arguments(word))

    def _start(self, words: list[re.Match[str]]) -> int:
        """Finds the first assignment, and goes back over the known words before it."""
        first = next(place for place, each in enumerate(words) if "=" in each[0])
        while first and (words[first - 1][0] in self._private or public_arguments(words[first - 1][0])):
            first -= 1
        return words[first].start()


def _looks_like_arguments(line: str) -> bool:
    """Says whether a line may be the rest of a kernel line that a terminal or a mail program has wrapped."""
    words = line.split()
    assignments = sum("=" in word.strip("=") for word in words)
    is_prose = any(word in ("=", "$", "#") or word.startswith("[") or word.endswith(":") for word in words)
    return assignments > 0 and not is_prose and len(words) <= 3 * assignments + 1


def _reduced(text: str) -> str:
    return f"{public_arguments(' '.join(_WORD.findall(text)))} {LEFT_OUT}".strip()


def _reduced_change(found: re.Match[str]) -> str:
    return found[0] if all(map(public_arguments, found[2].split())) else found[1] + _reduced(found[2])
