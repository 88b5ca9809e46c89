"""The command lines that are recorded: every offered setting, every allowed argument, and some that go together."""

from mitigauge_core.settings.allowed import ALLOWED
from mitigauge_core.settings.arguments import spell
from mitigauge_core.settings.arm64 import ARM64
from mitigauge_core.settings.x86 import X86

_NO_VERW = "mds=off tsx_async_abort=off mmio_stale_data=off reg_file_data_sampling=off"
_TOGETHER = {
    "amd64": (
        "mitigations=off tsx=on",
        "mitigations=off nosmt",
        "mitigations=off nopcid",
        "pti=off nopcid",
        f"tsx=on {_NO_VERW}",
        "tsx=on tsx_async_abort=off",
        "tsx=on tsx_async_abort=full,nosmt",
        "mds=off tsx_async_abort=off",
        "spectre_v2=retpoline retbleed=stuff",
        "spectre_v2=retpoline retbleed=off",
        "spectre_v2=retpoline indirect_target_selection=stuff",
        "spectre_v2=retpoline spectre_bhi=off",
        "spectre_v2=retpoline spectre_v2_user=on",
        "spectre_v2=eibrs,retpoline indirect_target_selection=stuff",
        "spectre_v2=ibrs retbleed=off",
        "retbleed=off spec_rstack_overflow=off",
        "retbleed=ibpb spec_rstack_overflow=off",
        "nosmt spectre_v2_user=on",
        "nosmt=force spec_rstack_overflow=off",
        "mitigations=auto,no_user_kernel pti=on",
        "mitigations=auto,no_guest_host,no_guest_guest spectre_bhi=on",
        "mitigations=auto,no_user_kernel,no_guest_host spectre_v2=retpoline",
        "mitigations=auto,no_user_kernel,no_guest_host spec_rstack_overflow=safe-ret",
        "mitigations=auto,nosmt l1tf=off",
        "mitigations=auto,no_cross_thread nosmt",
        "nosmt=force kvm.mitigate_smt_rsb=1",
    ),
    "arm64": ("mitigations=off kpti=0", "nospectre_v2 nospectre_bhb", "kpti=0 ssbd=force-on"),
}
# After " | " comes a value that is written to the SMT control once the kernel has booted.
SMT_SWITCHED = (" | off", "nosmt | on", "mitigations=auto,nosmt | on", "mitigations=off | off")
_PLATFORMS = {"amd64": ("x86", X86), "arm64": ("arm64", ARM64)}


def boot_lines(architecture):
    platform, tables = _PLATFORMS[architecture]
    allowed = (spell({name: value}) for name, argument in ALLOWED[platform].items() for value in argument.values)
    return list(dict.fromkeys(["", *(each.boot for each in tables.offers), *allowed, *_TOGETHER[architecture]]))
