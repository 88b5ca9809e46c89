"""`python -m tests.support.simulated_agent run|restore|uninstall ROOT [--force]`: the agent, on a fake machine."""

import contextlib
import errno
import faulthandler
import hashlib
import json
import logging
import os
import sys
import time
from pathlib import Path

from mitigauge_agent.commands.restore import restore_machine
from mitigauge_agent.commands.uninstall import restore_and_leave
from mitigauge_agent.host import compiler
from mitigauge_agent.host.programs import ask
from mitigauge_agent.runner.loop import Agent
from mitigauge_agent.workloads import registry
from mitigauge_agent.workloads.postgres import installations
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.errors import AgentError, AwaitingBoot
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals
from mitigauge_core.host.system import System

DATA_DIR, WORK_DIR = "/var/lib/mitigauge-agent", "/var/cache/mitigauge-agent"
# If this folder exists, it keeps what the real compiler and PostgreSQL said about themselves.
ANSWERS = "/answers"
# If this folder exists, its file `clock` holds the seconds by which the clock is wrong, and `full` fills the disk.
MISHAPS = "/mishaps"
# Looking for the others' tools, and sending them with each poll, would take most of a simulation's time.
_WORKLOADS = {"pgbench", "tpch", "syscall", "indirect-call"}
_SMT = "/sys/devices/system/cpu/smt"


class _WithLiveSmt(System):
    """A kernel derives smt/active from smt/control, which plain files cannot."""

    def read(self, absolute):
        if absolute == f"{_SMT}/active":
            return "1" if super().read(f"{_SMT}/control") == "on" else "0"
        return super().read(absolute)


def _remember_answers(folder: Path) -> None:
    """Asking takes longer than a whole simulated boot."""

    def ask_once(command, stdin=""):
        kept = folder / hashlib.sha256(repr((command, stdin)).encode()).hexdigest()
        if not kept.exists():
            draft = kept.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(ask(command, stdin)))
            draft.replace(kept)
        return json.loads(kept.read_text())

    compiler.ask = installations.ask = ask_once


def _suffer_mishaps(system: System) -> None:
    real_time, full = time.time, system.path(f"{MISHAPS}/full")
    time.time = lambda: real_time() + float(system.read(f"{MISHAPS}/clock") or 0)
    on_disk = tuple(f"{system.path(folder)}/" for folder in ("/var", "/boot", "/etc"))

    def refuse_room(event, arguments):
        if event in ("open", "os.mkdir") and str(arguments[0]).startswith(on_disk) and full.exists():
            flags = arguments[2] if event == "open" else os.O_CREAT
            if flags & os.O_TRUNC or (flags & os.O_CREAT and not Path(arguments[0]).exists()):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))

    sys.addaudithook(refuse_room)


def main(verb: str, root: str, *options: str) -> None:
    system = _WithLiveSmt(Path(root).resolve())
    if not system.path("/simulated").exists():
        sys.exit(f"{root} is not a simulated machine.")
    if system.path(ANSWERS).exists():
        _remember_answers(system.path(ANSWERS))
    if system.path(MISHAPS).exists():
        _suffer_mishaps(system)
    for name in registry.BUILT_IN.keys() - _WORKLOADS:
        del registry.BUILT_IN[name]
    faulthandler.enable()
    os.sync = lambda: None  # it would flush the real machine's disks
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    data_dir, workspace = system.path(DATA_DIR), Workspace(system.path(WORK_DIR))
    if verb == "run":
        with contextlib.suppress(KeyboardInterrupt):
            interrupt_on_stop_signals()
            Agent(data_dir, workspace, system).run()
        return
    try:
        if verb == "uninstall":  # only as far as the removal, which knows no other root than the real one
            restore_and_leave(system, data_dir, workspace, system_wide=True, force="--force" in options)
        else:
            print(restore_machine(system, data_dir, workspace))
    except AwaitingBoot as boot:
        print(boot)
    except AgentError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
