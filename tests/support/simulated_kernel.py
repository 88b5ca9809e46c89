"""The /proc and /sys of a simulated machine, from real captures of a Haswell guest."""

import re
from collections.abc import Collection
from pathlib import Path

from mitigauge_core.host.system import System
from tests.support.grub_root import put

_CAPTURES = Path(__file__).parents[1] / "agent/captures"
# Any other argument has no effect, so a trial that expects one is void.
_CAPTURE_OF = {
    "mds=off": "mds-off",
    "pti=off": "pti-off",
    "nopti": "pti-off",
    "nopcid": "nopcid",
    "nosmt": "nosmt",
    "spectre_v2=off": "spectre_v2-off",
    "nospectre_v2": "spectre_v2-off",
    "mitigations=off": "mitigations-off",
}
SMT_CONTROL = "/sys/devices/system/cpu/smt/control"
L1D_FLUSH = "/sys/module/kvm_intel/parameters/vmentry_l1d_flush"


def show_kernel(system: System, arguments: Collection[str], is_guest: bool) -> None:
    """Each argument changes the files that differ between its capture and the default one."""
    default = _files_in("default")
    files = {**default, L1D_FLUSH: "cond", "/proc/meminfo": "MemTotal:        8388608 kB"}
    for argument, capture in _CAPTURE_OF.items():
        if argument in arguments:
            files |= {path: text for path, text in _files_in(capture).items() if text != default[path]}
    if "mitigations=off" in arguments:
        files[L1D_FLUSH] = "never"
    if not is_guest:
        files["/proc/cpuinfo"] = files["/proc/cpuinfo"].replace(" hypervisor", "")
    files["/proc/cpuinfo"] += "\n\n" + files["/proc/cpuinfo"].replace("processor\t: 0", "processor\t: 1")
    for path, text in files.items():
        put(system, path, f"{text}\n")


def _files_in(capture: str) -> dict[str, str]:
    text = (_CAPTURES / f"haswell--{capture}.txt").read_text()
    cpuinfo = text.partition("## /proc/cpuinfo (first processor)\n")[2]
    return {
        **dict(re.findall(r"^(/sys/\S+?):(.*)$", text, re.MULTILINE)),
        **dict(re.findall(r"^## (/sys/\S+)\n(.*)$", text, re.MULTILINE)),
        "/proc/cpuinfo": re.sub(r"^(cpu MHz|bogomips|siblings).*\n", "", cpuinfo, flags=re.MULTILINE).strip(),
    }
