"""Splits and joins the names of settings, such as `no-pti+no-pcid`, `off+kernel=newest` and `no-pti+host:no-pti`."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import product

from mitigauge.base.errors import UserError

HOST, KERNEL = "host:", "kernel="
AS_IS, DEFAULT = "as-is", "default"
MAX_SETTINGS = 64
# A kernel's version may itself hold a plus, as in 6.12.9+bpo-amd64, so it runs to the host's part or the end.
_PART = re.compile(rf"(?:{HOST})?{KERNEL}\d.*?(?=\+{HOST}|$)|[^+]+", re.IGNORECASE)


def parts_of(name: str) -> list[str]:
    return [_canonical(part) for part in _PART.findall("".join(name.split()))]


def split_roles(name: str) -> tuple[list[str], list[str]]:
    """Splits a name into the parts for the measured machine and those for its host."""
    parts = parts_of(name)
    of_host = [part.removeprefix(HOST) for part in parts if part.startswith(HOST)]
    return [part for part in parts if not part.startswith(HOST)], of_host


def canonical(name: str) -> str:
    if not parts_of(name):
        raise UserError(f"{name!r} names no setting.")
    return _joined(parts_of(name))


def matrix(factors: Sequence[Sequence[str]], sets_arguments: Callable[[str], bool]) -> list[str]:
    """Names every combination of one level of each factor. A factor of one level is taken without and with it."""
    levels = [["", *factor] if len(factor) == 1 else factor for factor in factors]
    if (count := math.prod(map(len, levels))) > MAX_SETTINGS:
        raise UserError(f"These factors make {count} settings, and a run holds at most {MAX_SETTINGS}.")
    # Leaving out a boot setting must give the kernel's default, not whatever the machine's own arguments are.
    lone = [part for factor in factors if len(factor) == 1 for part in parts_of(factor[0])]
    base = [_default_beside(part) for part in lone if sets_arguments(part.removeprefix(HOST))]
    names = []
    for chosen in product(*levels) if factors else ():
        parts = [*base, *(part for level in chosen for part in parts_of(level) if part != AS_IS)]
        others = [part for part in parts if part != _default_beside(part)]
        replaced = {_default_beside(part) for part in others if sets_arguments(part.removeprefix(HOST))}
        names.append(_joined([part for part in parts if part not in replaced]) or AS_IS)
    return list(dict.fromkeys(names))


def _default_beside(part: str) -> str:
    """Names the setting `default` for the same machine as this part: the measured one, or its host."""
    return HOST + DEFAULT if part.startswith(HOST) else DEFAULT


def _canonical(part: str) -> str:
    head, equals, version = part.partition("=")
    return head.lower() + equals + version


def _joined(parts: list[str]) -> str:
    return "+".join(sorted(dict.fromkeys(parts), key=lambda part: (part.startswith(HOST), KERNEL in part)))
