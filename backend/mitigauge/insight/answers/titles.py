"""Gives settings titles for people, such as "PTI on, PCID off". A name that is not understood stays as it is."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_WHOLE = {
    "as-is": "As is",
    "as-is-again": "As is, again",
    "default": "Default mitigations",
    "off": "Mitigations off",
    "on": "Mitigations on",
    "force-pti": "PTI forced on",
    "l1tf-full": "L1TF fully mitigated",
    "retpoline-build": "Built with retpolines",
    "ssbd-always": "SSBD for every process",
    "stibp-always": "STIBP for every process",
    "l1d-flush-always": "L1D flush always",
    "l1d-flush-never": "L1D flush never",
    "trust-users": "Users trusted",
    "trust-guests": "Guests trusted",
    "trust-threads": "Sibling threads trusted",
}
# Such a word by itself means that the feature is on.
_FEATURES = {name: name.upper() for name in ("pti", "kpti", "pcid", "ibrs", "ibpb", "stibp", "ssbd", "smt")} | {
    "retpoline": "retpoline",
    "rsb-flush": "RSB flush",
}
# Such a word by itself may mean either, so it needs its level.
_OTHERS = {
    **{name: f"{name.upper()} mitigation" for name in ("mds", "taa", "l1tf", "bhi", "bhb", "its", "srso", "srbds")},
    **{name: f"{name.upper()} mitigation" for name in ("gds", "tsa", "vmscape")},
    **{name: f"{name.capitalize()} mitigation" for name in ("retbleed", "zenbleed")},
    "spectre-v1": "Spectre v1 mitigation",
    "spectre-v2": "Spectre v2 mitigation",
    "itlb-multihit": "iTLB multihit mitigation",
    "mitigations": "mitigations",
}
_SUBJECTS = _FEATURES | _OTHERS
_LEVEL = re.compile(rf"(no-?)?({'|'.join(_SUBJECTS)})(?:[-=](on|off))?(?:-|$)")


@lru_cache(maxsize=4096)
def title_of(setting: str) -> str:
    parts = [_part(each) for each in setting.split("+")]
    if not all(parts):
        return setting
    title = ", ".join(parts)
    return title if title.startswith("iTLB") else title[0].upper() + title[1:]


def titles_of(settings: Iterable[str]) -> dict[str, str]:
    """Gives each setting its title. Two that would have the same keep their names, so that they stay apart."""
    titles = {name: title_of(name) for name in settings}
    uses = Counter(titles.values())
    return {name: title if uses[title] == 1 else name for name, title in titles.items()}


def _part(name: str) -> str:
    """Words one part of a combination. It is empty if the part is not understood."""
    if name in _WHOLE:
        return _WHOLE[name]
    for prefix, place in (("host:", "on the host"), ("runtime-", "at run time")):
        if name.startswith(prefix):
            rest = _part(name.removeprefix(prefix))
            return rest and f"{rest} ({place})"
    levels, position = [], 0
    while position < len(name):
        if not (found := _LEVEL.match(name, position)):
            return ""
        negated, subject, level = found.groups()
        if (negated and level) or not (negated or level or subject in _FEATURES):
            return ""
        levels.append(f"{_SUBJECTS[subject]} {level or ('off' if negated else 'on')}")
        position = found.end()
    return ", ".join(levels)
