"""Checks an observed state against the expected one.

An expectation is a text in which … stands for anything, or several joined by "or", or "anything but" such a list.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments
from mitigauge_core.state.differences import argument_key, knob_key, knob_levels, switch_levels
from mitigauge_core.state.evidence import GIVEN, has_tsx, known_switches
from mitigauge_core.state.knobs import MODULE_KNOBS
from mitigauge_core.state.texts import ANYTHING, NOT_LISTED, fits, steady_texts

BUT = "anything but "
TSX, KNOWN = "tsx", "known to the kernel"
# The parts of spectre_v2's line after its head. Each is a key of its own.
SPECTRE_V2_FIELDS = ("IBPB", "IBRS_FW", "STIBP", "RSB filling", "PBRSB-eIBRS", "BHI")

_BEFORE_FIELD = re.compile(rf"[;,] (?={'|'.join(SPECTRE_V2_FIELDS)})")
_OF_OTHERS = ("process.", "binary.", "host.")
_KEY = re.compile(rf"PTI|PCID|SMT|{'|'.join(SPECTRE_V2_FIELDS)}|(knob|argument) [a-z0-9_.]+|[a-z0-9_]+")


def as_found(state: State) -> dict[str, str]:
    """Returns the expectations that the machine meets if it stays exactly as it is now."""
    return {key: seen for key, seen in observations(state).items() if seen != ANYTHING}


def mismatches(expected: Mapping[str, str], state: State) -> list[str]:
    observed = {**_on_request(state), **observations(state)}
    return [
        f"{key} should be {wanted}, and is {observed.get(key, NOT_LISTED)}{_evidence(key, state)}"
        for key, wanted in expected.items()
        if not key.startswith(_OF_OTHERS) and not _may_meet(wanted, observed.get(key, NOT_LISTED))
    ]


def is_observable(key: str) -> bool:
    """Says whether a state can answer for this key. Any name may be a vulnerability's, since kernels add them."""
    return _KEY.fullmatch(key) is not None


def meets(wanted: str, seen: str) -> bool:
    if wanted == seen:
        return True
    listed = any(fits(each, seen) for each in wanted.removeprefix(BUT).split(" or "))
    return not listed if wanted.startswith(BUT) else listed


def observations(state: State) -> dict[str, str]:
    """Returns every key that can be expected of a state, with its text. … marks what the kernel hides at present."""
    # SMT has a key of its own, so its echo in other lines adds nothing.
    texts = {name: text.partition("; SMT ")[0] for name, text in steady_texts(state).items()}
    if "spectre_v2" in texts:
        texts.update(spectre_v2_parts(texts["spectre_v2"]))
    kernel = {"kernel": state.kernel} if state.kernel else {}
    unloaded = dict.fromkeys(map(knob_key, MODULE_KNOBS), ANYTHING)
    return {**kernel, **switch_levels(state), **texts, **unloaded, **knob_levels(state)}


def spectre_v2_parts(text: str) -> dict[str, str]:
    if text.endswith(ANYTHING):
        return {"spectre_v2": text.removesuffix(ANYTHING), **dict.fromkeys(SPECTRE_V2_FIELDS, ANYTHING)}
    head, *fields = _BEFORE_FIELD.split(text)
    named = (field.partition(": ") for field in fields)
    return {"spectre_v2": head, **{name: value or "on" for name, _, value in named if name in SPECTRE_V2_FIELDS}}


def _on_request(state: State) -> dict[str, str]:
    """Returns the further keys of a state that only a setting which depends on them expects."""
    arguments = mitigation_arguments(state.cmdline or "")
    return {
        TSX: "on" if has_tsx(state) else "off",
        **dict.fromkeys(known_switches(state) or (), KNOWN),
        **{argument_key(name): value or GIVEN for name, value in arguments.items()},
    }


def _may_meet(wanted: str, seen: str) -> bool:
    """Says whether `seen` could meet `wanted`. What the kernel hides cannot count against a trial."""
    return meets(wanted, seen) or (
        not wanted.startswith(BUT) and any(fits(seen, each) for each in wanted.split(" or "))
    )


def _evidence(key: str, state: State) -> str:
    meltdown = state.vulnerabilities.get("meltdown")
    return f" ({meltdown.raw})" if key == "PTI" and meltdown and meltdown.status != "not-affected" else ""
