"""Reads factor levels from a setting's name, where it plainly says them: off, nopti, mitigations=off, unpatched."""

import re
from functools import cache, lru_cache

ALL = "mitigations"

# The words for each factor. Other words, such as turbo-off, say nothing of protection.
_SUBJECTS = {
    ALL: r"(?:all ?)?(?:mitigations?|patch(?:es)?|protections?)",
    "pti": r"k?pti|kaiser|meltdown",
    "spectre-v1": r"spectre ?v1",
    "spectre-v2": r"spectre(?: ?v2)?(?! ?v1)",
    "retpoline": r"retpolines?",
    "ssbd": r"ssbd|spec ?store ?bypass(?: ?disable)?",
    "smt": r"smt|ht|hyper ?threading",
    "srso": r"srso|spec ?rstack ?overflow",
    "gds": r"gds|downfall|gather ?data ?sampling",
    **{name: name for name in ("pcid", "ibrs", "ibpb", "stibp", "bhi", "mds", "l1tf", "retbleed", "srbds", "vmscape")},
}
_OFF, _ON = "off|disabled?|none|false", "on|enabled?|true"
_END = r"(?![a-z])"
_ANY_SUBJECT = re.compile("|".join(_SUBJECTS.values()))
# These say it by themselves, wherever they stand in a name.
_WORDS = {
    "off": re.compile(rf"(?<![a-z])(?:(?:un|non|not) ?(?:patched|mitigated|protected)|vulnerable){_END}"),
    "on": re.compile(rf"(?<![a-z])(?<!un )(?<!non )(?<!not )(?:patched|mitigated|protected){_END}"),
}
# These say it only if the name holds nothing else, other than a word such as "results" or the workload's name.
_BARE = {"off": re.compile(rf"(?:all ?)?(?:{_OFF})"), "on": re.compile(rf"(?:all ?)?(?:{_ON})|mitigations?")}
# A setting that is called after nothing but a mitigation has it on. One called after a vulnerability may have either.
_MITIGATION = re.compile(r"k?(pti)|(ssbd|stibp|ibrs|retpoline)s?(?: always| build)?")
_FILLERS = {"result", "results", "run", "runs", "log", "logs", "bench", "benchmark", "test", "out", "output"}
_KERNEL = re.compile(
    r"(?:kernel[-_= ]?[a-z0-9]|linux[-_= ]?v?[0-9]|(?<![^-_=+ ])v?[2-9]\.[0-9]+\.[0-9])[a-z0-9.]*(?:-[0-9][a-z0-9.]*)*"
)
# These name the machine as it usually runs.
_USUAL = {"default", "as is", "stock", "auto", "base", "baseline"}
# A machine has none of these protections unless it is asked to.
_EXTRAS = {("smt", "off"), *((name, "on") for name in ("ssbd", "stibp", "ibrs", "ibpb"))}
_PCID = re.compile(rf"(?<![a-z])(?:no|with|without)? ?pcid(?: ?(?:{_OFF}|{_ON}))?{_END}")


def levels_in_names(first: str, second: str, workload: str) -> tuple[dict[str, str], dict[str, str]]:
    """Reads the factor levels from the names of two settings that are compared.

    Both are empty if one name says nothing, and the other leaves open which is the more protected. "nopti" is weaker
    than "final", but "pti" may be weaker or stronger than "full".
    """
    ours, theirs = levels_in_name(first, workload), levels_in_name(second, workload)
    for own, name, other, other_name in ((ours, first, theirs, second), (theirs, second, ours, first)):
        # "web+nosmt" is "web" with something more.
        is_addition = set(_words(other_name)) < set(_words(name))
        if other.keys() <= {"pcid"} and not is_addition and not all(_decides(each, other_name) for each in own.items()):
            return {}, {}
    return ours, theirs


def differ_only_in_pcid(first: str, second: str) -> bool:
    """Says whether the names are the same but for PCID, such as "pti" and "pti+nopcid"."""
    spelled = [" ".join(_words(name)) for name in (first, second)]
    rests = {" ".join(_PCID.sub("", each).split()) for each in spelled}
    return any(map(_PCID.search, spelled)) and (len(rests) == 1 or ("" in rests and bool(rests & _USUAL)))


def _decides(level: tuple[str, str], silent_name: str) -> bool:
    """Says whether a setting with this level can be ranked against one whose name says nothing."""
    name = " ".join(_words(silent_name))
    is_weakening = level[1] == "off" and level[0] != "smt"
    return is_weakening or level[0] == "pcid" or name == "as is" or (name in _USUAL and level in _EXTRAS)


@lru_cache(maxsize=4096)
def levels_in_name(name: str, workload: str = "") -> dict[str, str]:
    """Reads the factor levels from one name. There are none if it says nothing, or contradicts itself."""
    found = {level for part in re.split("[+,]", name) for level in _levels_in_part(_words(part), workload)}
    levels = dict(found)
    return levels if len(levels) == len(found) else {}


@lru_cache(maxsize=256)
def words_in_names(workload: str, first: str, second: str) -> str:
    """Shortens a workload's name to the words that occur in the name of either setting."""
    return " ".join(word for word in _words(workload) if word in _words(first) or word in _words(second))


def kernel_in_name(name: str) -> str | None:
    """Returns the part of a name that names a kernel, such as kernel=newest, linux-6.1 or 4.9.62-21.56."""
    found = _KERNEL.search(name.casefold())
    return found[0] if found else None


@cache
def _patterns() -> dict[tuple[str, str], re.Pattern[str]]:
    """Compiles the pattern of each factor and level. That takes a while, and names such as "off" need none."""
    return {
        (factor, level): re.compile(rf"(?<![a-z])(?:(?:{before}) ?(?:{words}){_END}|(?:{words}) ?(?:{after}){_END})")
        for factor, words in _SUBJECTS.items()
        for level, before, after in (
            ("off", "no|without|pre|disabled?", rf"{_OFF}|no$"),
            ("on", "with|post", rf"{_ON}|yes$"),
        )
    }


def _levels_in_part(words: tuple[str, ...], workload: str) -> set[tuple[str, str]]:
    # "with PTI off" means off, and "without PTI off" does not say what it has instead.
    text = re.sub(r"\bwith (?=\w+ (?:off|disabled)\b)", "", " ".join(words))
    if re.search(r"\bwithout \w+ (?:off|disabled)\b", text):
        return set()
    patterns = _patterns() if _ANY_SUBJECT.search(text) else {}
    found = {key for key, pattern in patterns.items() if pattern.search(text)}
    found |= {(ALL, level) for level, pattern in _WORDS.items() if pattern.search(text)}
    rest = " ".join(word for word in words if word not in _FILLERS and word not in _words(workload))
    found |= {(ALL, level) for level, pattern in _BARE.items() if pattern.fullmatch(rest)}
    if alone := _MITIGATION.fullmatch(rest):
        found.add((alone[1] or alone[2], "on"))
    return found


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """Splits a name into words. "=0" and "=1" become off and on, but elsewhere those digits may only count runs."""
    spelled = re.sub(r"=([01])(?![0-9.])", lambda digit: " on" if digit[1] == "1" else " off", name.casefold())
    return tuple(re.findall(r"[^\W_]+", spelled))
