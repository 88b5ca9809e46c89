"""Strips the kernel's reports of the parts that vary by themselves between boots of one setting."""

from __future__ import annotations

import re

from mitigauge_core.protocol import State

NOT_LISTED = "not listed"
ANYTHING = "…"

# These replace the whole line while the mitigation goes on running.
_MASKS = {
    "Vulnerable: eIBRS with unprivileged eBPF": "Mitigation: Enhanced …IBRS…",
    "Vulnerable: eIBRS+LFENCE with unprivileged eBPF and SMT": "Mitigation: Enhanced …IBRS + LFENCE…",
    "Vulnerable: Unprivileged eBPF enabled": "Mitigation: …, BHB",
}
_FLUSHES = {"vulnerable": "never", "conditional cache flushes": "cond", "cache flushes": "always"}


def steady_texts(state: State) -> dict[str, str]:
    # States that earlier agents stored on arm64 list a process's status as a vulnerability named "thread".
    texts = {name: each.raw for name, each in state.vulnerabilities.items() if name != "thread"}
    if texts.get("itlb_multihit", "").startswith(("KVM: ", "Processor vulnerable")):
        texts["itlb_multihit"] = "Affected"  # the rest says whether a guest is running
    if "l1tf" in texts:
        texts["l1tf"] = texts["l1tf"].partition("; VMX: ")[0]  # there once kvm_intel is loaded
    if "spectre_v2" in texts:
        text = texts["spectre_v2"].removesuffix(" - vulnerable module loaded")
        text = text.replace("Vulnerable: Retpoline with unsafe module(s)", "Mitigation: Full retpoline")
        texts["spectre_v2"] = _MASKS.get(text, text)
        # After retbleed=off, some kernels say Vulnerable although the IBRS that mitigates it still runs.
        ibrs = re.match(r"Mitigation: (Enhanced )?(?:/ Automatic |…)?IBRS", texts["spectre_v2"])
        if ibrs and texts.get("retbleed") == "Vulnerable":
            texts["retbleed"] = f"Mitigation: {ibrs[1] or ''}IBRS"
    return texts


def l1d_flush_in_text(state: State) -> str:
    """Infers vmentry_l1d_flush from l1tf's text, for captures that lack the knob. Gives "" if it cannot."""
    l1tf = state.vulnerabilities.get("l1tf")
    return _FLUSHES.get(l1tf.raw.partition("; VMX: ")[2].partition(",")[0], "") if l1tf else ""


def fits(pattern: str, text: str) -> bool:
    """Says whether the text matches the pattern, in which … stands for anything."""
    first, *others = pattern.split(ANYTHING)
    if not others or not text.startswith(first):
        return pattern == text
    rest = text[len(first) :]
    for part in filter(None, others[:-1]):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(others[-1])
