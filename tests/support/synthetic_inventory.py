"""Synthetic state files of a fleet, made from real captures. Each machine's command line names a disk of its own."""

import random
import re
import uuid

from tests.settings.machines import CAPTURES

_KINDS = {
    "skylake-server--default": 30,
    "cascadelake-server--default": 25,
    "epyc--default": 20,
    "epyc--nosmt": 10,
    "haswell--default": 8,
    "cascadelake-server--nosmt": 3,
    "skylake-server--mitigations-off": 2,
    "haswell--pti-off": 2,
}
LABELS = ("web", "db", "ci", "batch")


def state_file(capture, cpus=8, kernel=None, disk=0):
    """The capture, with the lines of `lscpu` that count its CPUs."""
    text = (CAPTURES / f"{capture}.txt").read_text()
    text = text.replace("## /proc/cmdline\n", f"## /proc/cmdline\nroot=UUID={uuid.UUID(int=disk)} ")
    if kernel:
        text = re.sub(r"(?<=## uname -r\n).*", kernel, text)
    return f"{text}\n## lscpu\nByte Order: Little Endian\nCPU(s): {cpus}\n"


def synthetic_fleet(machines, kernels=10):
    """Yields each machine's name and label, the first arguments of `state_file`, and its disk."""
    chance = random.Random(1)
    for number in range(machines):
        (capture,) = chance.choices(list(_KINDS), list(_KINDS.values()))
        kernel = f"6.1.0-{50 + int(chance.triangular(0, kernels, 0))}-synthetic"
        label = chance.choice(LABELS)
        kind = (capture, chance.choice((16, 32, 64)), kernel)
        yield f"synthetic-{label}-{number}", label, kind, chance.getrandbits(128)
