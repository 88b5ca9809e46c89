"""Holds the allow-list: the only boot arguments, runtime knobs and values that a setting may hold."""

from __future__ import annotations

from typing import NamedTuple

from mitigauge_core.protocol import Facts
from mitigauge_core.settings.attack_vectors import FORMS, FORMS_WITHOUT_SMT


class Argument(NamedTuple):
    """Lists the allowed values of one argument or knob by their effect on protection, and names its factor."""

    factor: str
    # Each of these switches something off.
    weakening: tuple[str, ...] = ()
    # None of these protects less than the kernel's default. weakening.py has the exceptions.
    strengthening: tuple[str, ...] = ()
    # These choose a method, which may be better or worse than the default's.
    methods: tuple[str, ...] = ()

    @property
    def values(self) -> tuple[str, ...]:
        return (*self.weakening, *self.strengthening, *self.methods)


_BARE, _OFF, _ZERO, _ONE = ("",), ("off",), ("0",), ("1",)
_FULL = ("full", "full,nosmt")
_EVERYWHERE = {"mitigations": Argument("mitigations", _OFF, ("auto", "auto,nosmt"))}
# FreeBSD takes these from its loader or at run time.
_SYSCTLS = {
    "hw.ibrs_disable": Argument("ibrs", _ONE, _ZERO),
    "hw.spec_store_bypass_disable": Argument("ssbd", _ZERO, _ONE, ("2",)),
    "machdep.mitigations.taa.enable": Argument("taa", _ZERO, ("3",), ("1", "2")),
    "hw.mds_disable": Argument("mds", _ZERO, ("3",), ("1", "2")),
    "machdep.mitigations.rngds.enable": Argument("srbds", _ZERO, _ONE),
    "machdep.mitigations.zenbleed.enable": Argument("zenbleed", _ZERO, _ONE, ("2",)),
}

ALLOWED: dict[str, dict[str, Argument]] = {
    "x86": {
        "mitigations": Argument("mitigations", ("off", *FORMS), ("auto", "auto,nosmt"), FORMS_WITHOUT_SMT),
        "nosmt": Argument("smt", (), ("", "force")),
        "pti": Argument("pti", _OFF, ("on", "auto")),
        "nopti": Argument("pti", _BARE),
        "nopcid": Argument("pcid", _BARE),
        "nospectre_v1": Argument("spectre-v1", _BARE),
        "nospectre_v2": Argument("spectre-v2", _BARE),
        "spectre_v2": Argument(
            "spectre-v2",
            _OFF,
            ("on", "auto"),
            ("retpoline", "retpoline,generic", "retpoline,lfence", "ibrs", "eibrs", "eibrs,retpoline", "eibrs,lfence"),
        ),
        "spectre_v2_user": Argument("stibp", _OFF, ("on", "auto"), ("prctl", "prctl,ibpb", "seccomp", "seccomp,ibpb")),
        "spectre_bhi": Argument("bhi", ("off", "vmexit"), ("on",)),
        "noibrs": Argument("ibrs", _BARE),
        "noibpb": Argument("ibpb", _BARE),
        "spec_store_bypass_disable": Argument("ssbd", _OFF, ("on", "auto", "seccomp"), ("prctl",)),
        "nospec_store_bypass_disable": Argument("ssbd", _BARE),
        "l1tf": Argument("l1tf", _OFF, ("flush", "flush,nosmt", "flush,nowarn", "full", "full,force")),
        "mds": Argument("mds", _OFF, _FULL),
        "tsx_async_abort": Argument("mds", _OFF, _FULL),
        "mmio_stale_data": Argument("mds", _OFF, _FULL),
        "reg_file_data_sampling": Argument("mds", _OFF, ("on",)),
        "tsx": Argument("tsx-disabled", ("on",), _OFF, ("auto",)),
        "kvm.nx_huge_pages": Argument("itlb-multihit", _OFF, ("force", "auto")),
        "kvm.mitigate_smt_rsb": Argument("smt-rsb", _ZERO, _ONE),
        "l1d_flush": Argument("l1d-flush-prctl", (), ("on",)),
        "srbds": Argument("srbds", _OFF),
        "retbleed": Argument(
            "retbleed", _OFF, ("auto", "auto,nosmt"), ("unret", "unret,nosmt", "ibpb", "ibpb,nosmt", "stuff", "force")
        ),
        "spec_rstack_overflow": Argument("srso", ("off", "microcode", "ibpb-vmexit"), (), ("safe-ret", "ibpb")),
        "gather_data_sampling": Argument("gds", _OFF, ("force",)),
        "indirect_target_selection": Argument("its", ("off", "vmexit"), ("on", "force"), ("stuff",)),
        "tsa": Argument("tsa", ("off", "user", "vm"), ("on",)),
        "vmscape": Argument("vmscape", _OFF, ("ibpb", "force")),
    },
    "arm64": {
        **_EVERYWHERE,
        "kpti": Argument("pti", _ZERO, _ONE),
        "nospectre_v2": Argument("spectre-v2", _BARE),
        "nospectre_bhb": Argument("bhb", _BARE),
        "ssbd": Argument("ssbd", ("force-off",), ("force-on", "kernel")),
    },
    "POWER": {
        **_EVERYWHERE,
        "no_rfi_flush": Argument("rfi-flush", _BARE),
        "nospectre_v1": Argument("spectre-v1", _BARE),
        "nospectre_v2": Argument("spectre-v2", _BARE),
        "no_stf_barrier": Argument("ssbd", _BARE),
    },
    "s390": {**_EVERYWHERE, "nobp": Argument("nobp", _ZERO), "nospectre_v2": Argument("spectre-v2", _BARE)},
    "Linux": _EVERYWHERE,
    "FreeBSD": {
        "vm.pmap.pti": Argument("pti", _ZERO, _ONE),
        "vm.pmap.pcid_enabled": Argument("pcid", _ZERO, _ONE),
        "machdep.hyperthreading_allowed": Argument("smt", _ONE, _ZERO),
        **_SYSCTLS,
    },
}
ALLOWED_KNOBS: dict[str, dict[str, Argument]] = {
    "Linux": {
        "smt": Argument("smt", ("on",), _OFF),
        "vmentry_l1d_flush": Argument("l1d-flush", ("never",), ("always",), ("cond",)),
        "pti_enabled": Argument("pti", _ZERO, _ONE),
        "ibrs_enabled": Argument("ibrs", _ZERO, (), ("1", "2", "3", "4")),
        "retp_enabled": Argument("retpoline", _ZERO, (), _ONE),
        "ibpb_enabled": Argument("ibpb", _ZERO, (), ("1", "2")),
    },
    "FreeBSD": {**_SYSCTLS, "machdep.mitigations.flush_rsb_ctxsw": Argument("rsb-flush", _ZERO, _ONE)},
}
_ARCHITECTURES = {
    "x86": ("x86", "amd64", "i386", "i486", "i586", "i686"),
    "arm64": ("aarch64", "arm64"),
    "POWER": ("ppc", "powerpc"),
    "s390": ("s390",),
}


def architecture_of(facts: Facts) -> str | None:
    return next((name for name, starts in _ARCHITECTURES.items() if facts.architecture.startswith(starts)), None)


def platform_of(facts: Facts) -> str:
    """Returns the machine's key in ALLOWED, or the name of a system for which there are no settings."""
    return (architecture_of(facts) or "Linux") if facts.system == "Linux" else facts.system


def find_argument(name: str) -> Argument | None:
    """Looks an argument up on any platform.

    Platforms that share a name give it the same values, except that x86 may have more, and x86 is searched first.
    """
    return next((arguments[name] for arguments in ALLOWED.values() if name in arguments), None)


def find_knob(name: str) -> Argument | None:
    return next((knobs[name] for knobs in ALLOWED_KNOBS.values() if name in knobs), None)
