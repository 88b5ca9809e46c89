"""Checks the arguments beyond the allow-list that root may name in the host's policy. Each counts as weakening."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Mapping

from mitigauge_core.errors import SettingError
from mitigauge_core.settings.allowed import find_argument

# An argument has no spaces, quotes or characters that a boot loader would act on. Its name starts with a small letter,
# since the kernel hands words of capitals and digits on to init.
_WORD = re.compile(r"([a-z][a-z0-9_.-]{0,63})(?:=([A-Za-z0-9_.,:+-]{1,200}))?")
# These choose what is booted, open a shell, or would undo the fall-back from a failed boot.
_NEVER = re.compile(
    r"(rd)?init|(no)?initrd.*|root.*|nfsroot|boot|resume|r[ow]|single|emergency|rescue|break|debug_shell|panic"
    r"|s|bootfs|rpool|zfs.*|crypt(?!omgr).*|fstab|luks.*"
    r"|(rd|systemd|mitigauge|mount|modprobe)\..*"
)


def split_extra(word: str) -> tuple[str, str]:
    """Splits an argument into its name and value. It raises SettingError if no policy may hold it."""
    found = _WORD.fullmatch(word)
    if found is None:
        raise SettingError(f"{word!r} is not one kernel argument made of letters, digits and . , : + - _")
    name = found[1].replace("-", "_")
    if _NEVER.fullmatch(name):
        raise SettingError(f"{found[1]} changes how the machine boots, so no policy can allow it.")
    return name, found[2] or ""


def usable_extras(words: Iterable[str]) -> set[tuple[str, str]]:
    """Returns the name and value of each of these words that a policy may hold."""
    usable = set()
    for word in words:
        with contextlib.suppress(SettingError):
            usable.add(split_extra(word))
    return usable


def is_built_in(name: str, value: str) -> bool:
    argument = find_argument(name)
    return argument is not None and value in argument.values


def could_be_extra(name: str, value: str) -> bool:
    return not is_built_in(name, value) and (name, value) in usable_extras([f"{name}={value}" if value else name])


def extras_among(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if not is_built_in(name, value)}
