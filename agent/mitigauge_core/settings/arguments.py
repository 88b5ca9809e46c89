"""Reads and writes mitigation arguments, on a kernel's command line and as people type them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from mitigauge_core.errors import SettingError, unknown_name
from mitigauge_core.settings.allowed import ALLOWED, find_argument
from mitigauge_core.settings.attack_vectors import in_order, vectors_in
from mitigauge_core.settings.extras import extras_among, usable_extras
from mitigauge_core.state.evidence import EXTRA_MARKER, extra_arguments

# This splits a line as the kernel does: only double quotes group, and one that is never closed runs to the end.
_WORD = re.compile(r'(?:[^\s"]|"[^"]*"?)+', re.ASCII)
# These count as mitigation arguments on a machine's own command line, though no setting may hold them.
_ALSO_MITIGATIONS = re.compile(
    r"kvm_intel\.vmentry_l1d_flush|nokaiser|nospec|spectre_v2_(heuristics|app2app)"
    r"|noinvpcid|no_(entry|uaccess)_flush|machdep\.mitigations\..+"
)
_ADDED_BY_LOADERS = ("BOOT_IMAGE", "initrd")
_QUOTES = re.compile("[\"'`\u2018\u2019\u201c\u201d]")
_SYNONYMS = {
    "nopti": ("pti", "off"),
    "nospectre_v2": ("spectre_v2", "off"),
    "nospec_store_bypass_disable": ("spec_store_bypass_disable", "off"),
}


def mitigation_arguments(cmdline: str) -> dict[str, str]:
    """Picks the mitigation arguments out of a kernel command line.

    They include the extra arguments that a setting took from the host's policy, which the line marks as such.
    """
    named, extras = map(_name_and_value, _split(cmdline)[0]), extra_arguments(cmdline)
    return {name: value for name, value in named if _is_mitigation(name) or name in extras}


def mitigation_names_pattern() -> str:
    """Returns an expression that matches the name of any of Linux's mitigation arguments, in awk and `grep -E`."""
    names = dict.fromkeys(name for platform, each in ALLOWED.items() if platform != "FreeBSD" for name in each)
    return "|".join([*map(re.escape, names), _ALSO_MITIGATIONS.pattern]).replace(r"\.", "[.]")


def command_line(running: str, values: Mapping[str, str] | None, extra: Sequence[str] = ()) -> str:
    """Returns the running command line with `values` in place of its mitigation arguments, and `extra` added.

    If `values` is None, the mitigation arguments stay.
    """
    marks = [f"{EXTRA_MARKER}={name}" for name in extras_among(values or {})]
    replaced = {*_ADDED_BY_LOADERS, *(values or {}), *(_name_and_value(word)[0] for word in extra)}

    def stays(word: str) -> bool:
        name = _name_and_value(word)[0]
        return not (name in replaced or name.startswith("mitigauge.") or (values is not None and _is_mitigation(name)))

    for_kernel, for_init = _split(running)
    kept = list(filter(stays, for_kernel))
    # A word with an unclosed quote goes last, since it would swallow whatever followed.
    unclosed = [kept.pop()] if kept and kept[-1].count('"') % 2 else []
    return " ".join(filter(None, (*kept, spell(values or {}), *marks, *extra, *unclosed, for_init)))


def spell(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" if value else name for name, value in values.items())


def parse_arguments(text: str, extras: Collection[str] = ()) -> dict[str, str]:
    """Parses what a person typed into the spelling of the allow-list, or of a policy's `extras`.

    It raises SettingError for anything else.
    """
    allowed_extras = usable_extras(extras)
    values: dict[str, str] = {}
    for word in "=".join(map(str.strip, _QUOTES.sub("", text).split("="))).split():
        typed_name, _, typed_value = word.rstrip(",;").partition("=")
        if not typed_name and not typed_value:
            continue
        name, value = _fold(typed_name), typed_value
        if (name, value) not in allowed_extras:
            value = _built_in_value(typed_name, typed_value)
        if values.setdefault(name, value) != value:
            raise SettingError(f"{name} is given twice, as {spell({name: values[name]})} and {spell({name: value})}.")
    check_synonyms_agree(values)
    return values


def _built_in_value(typed_name: str, typed_value: str) -> str:
    name = _fold(typed_name)
    argument = find_argument(name)
    if argument is None:
        known = dict.fromkeys(each for arguments in ALLOWED.values() for each in arguments)
        raise SettingError(unknown_name("mitigation argument", typed_name, known))
    folded = in_order(_fold(typed_value)) if name == "mitigations" else _fold(typed_value)
    if name == "mitigations" and {"nosmt", "no_cross_thread"} <= set(folded.split(",")):
        raise SettingError("no_cross_thread would undo nosmt. Give only one of them.")
    value = next((each for each in argument.values if _fold(each) == folded), typed_value)
    check_value(name, value, argument.values)
    return value


def check_value(name: str, value: str, allowed: Iterable[str]) -> None:
    if value in allowed:
        return
    # Of the many attack-vector forms, those with one vector show the pattern.
    worded = [each for each in allowed if each and (not vectors_in(each) or each.count(",") == 1)]
    if not worded:
        raise SettingError(f"{name} takes no value, and was given {value!r}.")
    if not value:
        raise SettingError(f"{name} needs a value, as in {name}={worded[0]}. Known: {', '.join(worded)}.")
    raise SettingError(unknown_name("value", value, worded, f" of {name}"))


def check_synonyms_agree(values: Mapping[str, str]) -> None:
    for word, (name, meaning) in _SYNONYMS.items():
        if word in values and values.get(name, meaning) != meaning:
            raise SettingError(f"{word} and {name}={values[name]} contradict each other.")


def without_synonyms(values: Mapping[str, str]) -> dict[str, str]:
    """Rewrites each synonym in its main spelling, such as `nopti` as `pti=off`."""
    plain = {name: value for name, value in values.items() if name not in _SYNONYMS}
    return {**plain, **dict(_SYNONYMS[name] for name in values if name in _SYNONYMS)}


def _split(cmdline: str) -> tuple[list[str], str]:
    """Splits a command line into the kernel's words and the rest, from `--` on."""
    line = cmdline.strip(" \t\r\n")
    words: list[str] = []
    for word in _WORD.finditer(line):
        if word[0] in ("--", '"--"'):
            return words, line[word.start() :]
        words.append(word[0])
    return words, ""


def _name_and_value(word: str) -> tuple[str, str]:
    name, _, value = word.replace('"', "").partition("=")
    return name.replace("-", "_"), value


def _is_mitigation(name: str) -> bool:
    return find_argument(name) is not None or _ALSO_MITIGATIONS.fullmatch(name) is not None


def _fold(typed: str) -> str:
    return typed.lower().replace("-", "_")
