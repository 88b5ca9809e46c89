"""Records afresh what Debian's kernels decide on each CPU under each command line: `python -m tests.oracle`."""

import json
import lzma
import subprocess
import tempfile
from pathlib import Path

from tests.oracle.build import compile_oracle
from tests.oracle.cpus import CPUS
from tests.oracle.lines import SMT_SWITCHED, boot_lines
from tests.oracle.recording import RECORDING
from tests.oracle.sources import KERNELS, fetch


def record(source, folder):
    """For each CPU: what its plain boot prints, and for each line what is printed otherwise than that."""
    programs = {cpu.architecture: folder / cpu.architecture for cpu in CPUS.values()}
    for architecture, program in programs.items():
        compile_oracle(source, architecture, program)
    machines = {}
    for name, cpu in CPUS.items():
        lines = [*boot_lines(cpu.architecture), *(SMT_SWITCHED if cpu.architecture == "amd64" else ())]
        command = [programs[cpu.architecture], *map(str, cpu.identity), *cpu.features]
        printed = subprocess.run(command, input="\n".join([*lines, ""]), stdout=subprocess.PIPE, text=True, check=True)
        boots = [set(each.splitlines()) for each in printed.stdout.removesuffix("\n\n").split("\n\n")]
        differences = {line: sorted(boot ^ boots[0]) for line, boot in zip(lines, boots, strict=True)}
        machines[name] = {"plain": sorted(boots[0]), "differences": differences}
    return {"version": source.version, "machines": machines}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kernels = {kernel: record(fetch(kernel), Path(scratch)) for kernel in KERNELS}
    RECORDING.write_bytes(lzma.compress(json.dumps(kernels, indent=0).encode()))
    print(f"Recorded {', '.join(each['version'] for each in kernels.values())} in {RECORDING}.")
